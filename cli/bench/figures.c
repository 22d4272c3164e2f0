#include "cli/bench/figures.h"

#include "cli/output.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

json_t *rounded(double value)
{
    const double steps = value > 0 ? fmax(100, pow(10, 3 - floor(log10(value)))) : 1;
    return json_number_or_null(round(steps * value) / steps);
}
