/* What every set of kernels must do with every problem. */
#pragma once

#include "conformance/harness/problem.h"
#include "conformance/harness/target.h"

/* The problem has been solved. With `every_variant`, each gradient in turn is also accumulated and left out. */
void check_conformance(const problem *p, const test_target *t, bool every_variant);
/* One run against the reference, for targets that are too slow for more. */
void check_once(const problem *p, const test_target *t);
