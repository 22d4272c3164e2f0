#pragma once

#include "cli/suite/workloads.h"

/* Appends a row for each calorimeter fit, on this rank alone. */
ptk_status time_fits(const context *c, const suite_size *size, json_t **rows);
