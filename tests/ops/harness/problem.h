/* A case with its data drawn, and on request the reference's results. */
#pragma once

#include "conformance/cases/case.h"
#include "conformance/reference/reference.h"

typedef struct problem {
    op_case spec;
    int64_t live_rows;
    bool trains;
    unsigned gradients;            /* a PTK_BIT for each input that gets one */
    reference_call call;           /* the inputs and dy; once solved, the outputs and gradients too */
    tensor state[PTK_MAX_OUTPUTS]; /* what the outputs of an optimiser hold before */
    tensor prior[PTK_MAX_INPUTS];  /* what a gradient holds before, if backward is to add to it */
} problem;

/* The same case and seed give the same data. */
problem *draw_problem(const op_case *spec, uint64_t seed);
problem *draw_listed_problem(const ptk_op *op, int index);
void free_problem(problem *p);

/* Small enough to be run many times over. */
bool is_small(const problem *p);
int64_t count_values(const tensor *t);

void solve_forward(problem *p);
/* Forward, and backward if the problem trains. Call it once. */
void solve(problem *p);
real expected_gradient(const problem *p, int input, int64_t place, bool accumulate);

/* The capacity that leaves `dead_rows`, or the nearest that the case allows. */
int64_t capacity_with(const op_case *spec, int64_t dead_rows);
/* The call after op->infer, without buffers. */
ptk_call infer_call(const op_case *spec, int64_t capacity, bool training);
