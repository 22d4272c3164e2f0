/* Turns the list of cases into cmocka tests. */
#pragma once

#include "conformance/harness/target.h"

/* Runs every case on every open target, and reports the others as skipped. Returns an exit status.
 * `pattern`, unless NULL, picks tests by name, as in "linear*". PTK_TEST_FULL=1 adds the slow variants. */
int run_conformance_suite(const test_target *targets, int target_count, const char *pattern);
/* Runs each small listed case once, without its reference, to see which kernels they reach. */
void run_small_cases(ptk_queue *queue);
