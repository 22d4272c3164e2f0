#include "cli/bench/figures.h"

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

double error_of_median(const double *sorted, int64_t count)
{
    /* For normal noise, the quartiles lie 1.349 deviations apart, and a median is 1.253 times as unsure as a mean. */
    const double deviation = (sorted[count - 1 - count / 4] - sorted[count / 4]) / 1.349;
    return count < 3 ? NAN : 1.253 * deviation / sqrt((double)count);
}

json_t *rounded(double value)
{
    const double steps = value != 0 ? fmax(100, pow(10, 3 - floor(log10(fabs(value))))) : 1;
    return ptk_json_number(round(steps * value) / steps);
}

bool is_clearly_less(measurement rival, measurement before, measurement after)
{
    const measurement least = before.value < after.value ? before : after;
    const double lead = least.value - rival.value;
    return lead > fabs(before.value - after.value) && lead > 2 * hypot(least.error, rival.error);
}
