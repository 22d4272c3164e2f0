/* The operators of a model, each at every shape that a step gives it. */
#pragma once

#include "cli/suite/examination.h"
#include "cli/suite/workloads.h"

/* Appends a row for each. `only` is an operator's name, or NULL. */
ptk_status time_operators(const context *c, const examiner *e, const suite_model *model, const char *only,
                          json_t **rows);
