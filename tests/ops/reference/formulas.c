#include "conformance/reference/formulas.h"

#include "base/arithmetic.h"

#define LEAKY_SLOPE 0.01
#define SELU_SCALE 1.0507009873554805
#define SELU_ALPHA 1.6732632423543772

static real selu_below_zero(real z)
{
    return z.value > z.error ? exact(0.0) : times(constant(SELU_SCALE * SELU_ALPHA), elu(clamped(z, -INFINITY, 0.0)));
}

real activated(ptk_activation activation, real z)
{
    switch (activation) {
    case PTK_IDENTITY:
        return z;
    case PTK_ELU:
        return elu(z);
    case PTK_RELU:
        return relu(z);
    case PTK_RELU6:
        return clamped(z, 0.0, 6.0);
    case PTK_LEAKY_RELU:
        return plus(relu(z), times(constant(LEAKY_SLOPE), clamped(z, -INFINITY, 0.0)));
    case PTK_GELU:
        return times(z, normal_cdf(z));
    case PTK_SELU:
        return plus(times(constant(SELU_SCALE), relu(z)), selu_below_zero(z));
    }
    return exact(NAN);
}

real slope_at(ptk_activation activation, real z, ptk_dtype y_type)
{
    switch (activation) {
    case PTK_IDENTITY:
        return exact(1.0);
    case PTK_ELU:
        return elu_slope(z, y_type);
    case PTK_RELU:
        return above(z, 0.0);
    case PTK_RELU6:
        return times(above(z, 0.0), above(negative(perhaps_stored_as(y_type, z)), -6.0));
    case PTK_LEAKY_RELU:
        return plus(above(z, 0.0), times(constant(LEAKY_SLOPE), one_minus(above(z, 0.0))));
    case PTK_GELU: {
        const real density = over(exponential(times(exact(-0.5), square(z))), constant(sqrt(2.0 * PTK_PI)));
        return plus(normal_cdf(z), times(z, density));
    }
    case PTK_SELU: {
        const real below = plus(perhaps_stored_as(y_type, selu_below_zero(z)), constant(SELU_SCALE * SELU_ALPHA));
        return plus(times(above(z, 0.0), constant(SELU_SCALE)), times(one_minus(above(z, 0.0)), below));
    }
    }
    return exact(NAN);
}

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
