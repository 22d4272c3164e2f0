/* What the tests under Oclgrind share. It exits with 0 whatever it has found, so they read its log. */
#pragma once

#include "backend.h"
#include "conformance/harness/problem.h"
#include "conformance/harness/target.h"
#include "support/testing.h"

/* A program has one target, because each would write the log from its start. These two set up and end a group. */
int open_oclgrind(void **state);
int close_oclgrind(void **state);
const test_target *oclgrind_target(void);
ptk_queue *oclgrind_queue(void);

/* The start of what it has logged since the last call: empty if all is well. */
const char *take_oclgrind_reports(void);

/* Fails the test if the results are wrong, or if Oclgrind has anything to say. It frees the problem. */
void check_under_oclgrind(problem *p, ptk_kernel_set set);

struct CMUnitTest oclgrind_test(const char *name, CMUnitTestFunction function, const void *state);

/* The case of tests/ops/cases with that purpose. */
problem *draw_named_problem(const char *op, const char *purpose);
