/* How far whole networks on a device lie from their results in float64. */
#pragma once

#include "cli/context.h"

/* An array with an entry for each group of tensors of two cases that the program carries. It fails if one is beyond its
 * limit. */
ptk_status measure_accuracy(const context *c, json_t **out);
/* Only fails if they are wrong. */
ptk_status check_carried_case(const context *c, const char *workload);
