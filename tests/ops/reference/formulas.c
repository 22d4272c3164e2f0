#include "conformance/reference/formulas.h"

real log_sum_exp(const real *scores, int64_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, scores[i].value);
        high = fmax(high, scores[i].value);
    }
    /* A kernel may shift by any of the scores, so each difference may be rounded at the size of their range. */
    const real shift = {high, ULP * (high - low)};
    sum weights = {0};
    for (int64_t i = 0; i < count; i++)
        add(&weights, exponential(minus(scores[i], shift)));
    return plus(exact(high), logarithm(total(weights)));
}
