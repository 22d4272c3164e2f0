/* One forward and backward pass of a problem, through the HAL alone. */
#pragma once

#include "conformance/harness/problem.h"

typedef struct run_options {
    bool training;
    unsigned accumulate, left_out; /* a PTK_BIT for each such gradient */
    int64_t dead_rows;
    bool unguarded; /* each buffer ends with its tensor, where a sanitiser sees even a read */
    bool in_place;  /* output 0 starts as the overwritable input, and stands for it */
    bool diverged;  /* dy and every input with a gradient are NaN */
} run_options;

/* The live values, in their own types. What the run did not have is NULL. */
typedef struct run_result {
    run_options options;
    char label[256]; /* says which run this was */
    void *out[PTK_MAX_OUTPUTS], *gradients[PTK_MAX_INPUTS];
} run_result;

/* Fails the test if the operator writes to an input, a dead row or a guard band. Before backward, every operand that is
 * not marked as saved is poisoned. */
run_result run_problem(const problem *p, ptk_queue *queue, run_options options);
void free_result(run_result *result);
