/* From timings to the figures of a report. */
#pragma once

#include "io/json.h"

#include <stdint.h>

/* Also sorts the values. */
double median(double *values, int64_t count);
/* To hundredths, or to four digits where that is finer. */
json_t *rounded(double value);
