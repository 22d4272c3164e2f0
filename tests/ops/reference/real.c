#include "conformance/reference/real.h"

#include <limits.h>
#include <stdbool.h>

real over(real a, real b)
{
    const double quotient = a.value / b.value, least_divisor = fmax(0.0, fabs(b.value) - b.error);
    return inexact(quotient, (a.error + fabs(quotient) * b.error) / least_divisor, 1.0);
}

/* For a monotonic function, the ends of the argument's interval bound the result. */
static real apply(double (*function)(double), real x, double lowest_argument, double ulps)
{
    const double value = function(x.value);
    const double low = function(fmax(lowest_argument, x.value - x.error)), high = function(x.value + x.error);
    return inexact(value, fmax(value - low, high - value), ulps);
}

real root(real x)
{
    return apply(sqrt, x, 0.0, 1.0);
}

/* A kernel may turn it into a power of 2, which rounds the argument once more. */
real exponential(real x)
{
    return apply(exp, inexact(x.value, x.error, 1.0), -INFINITY, FUNCTION_ULPS);
}

real logarithm(real x)
{
    return apply(log, x, 0.0, FUNCTION_ULPS);
}

real hyperbolic_sine(real x)
{
    return apply(sinh, x, -INFINITY, FUNCTION_ULPS);
}

static double phi(double x)
{
    return 0.5 * erfc(-x / sqrt(2.0));
}

/* As (1 + erf) / 2 its error is absolute. OpenCL allows erf 16 units of ULP / 2, and the halving leaves 4 ULP. */
real normal_cdf(real x)
{
    const real cdf = apply(phi, inexact(x.value, x.error, 1.0), -INFINITY, 1.0);
    return (real){cdf.value, cdf.error + 4.0 * ULP};
}

static double clamp(double x, double low, double high)
{
    return x < low ? low : (x > high ? high : x);
}

real clamped(real x, double low, double high)
{
    const double value = clamp(x.value, low, high);
    return (real){value,
                  fmax(value - clamp(x.value - x.error, low, high), clamp(x.value + x.error, low, high) - value)};
}

real above(real x, double threshold)
{
    const bool undecided = (x.value - x.error > threshold) != (x.value + x.error > threshold);
    return (real){x.value > threshold, undecided};
}

/* To so many bits, of which the last is worth at least 2^`least_exponent`. */
static double round_significand(double x, int bits, int least_exponent)
{
    if (!isfinite(x))
        return x;
    int exponent;
    frexp(x, &exponent);
    const int last = exponent - bits > least_exponent ? exponent - bits : least_exponent;
    return ldexp(nearbyint(ldexp(x, -last)), last);
}

static double round_to_bf16(double x)
{
    return round_significand(x, 8, INT_MIN);
}

static double round_to_f16(double x)
{
    const double rounded = round_significand(x, 11, -24);
    return fabs(rounded) > 65504.0 ? copysign(INFINITY, x) : rounded;
}

static real between(double low, double high)
{
    return (real){0.5 * (low + high), 0.5 * (high - low)};
}

real stored_as(ptk_dtype type, real x)
{
    double (*rounded)(double) = type == PTK_BF16 ? round_to_bf16 : round_to_f16;
    return ptk_is_16_bit(type) ? between(rounded(x.value - x.error), rounded(x.value + x.error)) : x;
}

real perhaps_stored_as(ptk_dtype type, real x)
{
    const real stored = stored_as(type, x);
    return (real){x.value, fmax(x.error, fabs(stored.value - x.value) + stored.error)};
}

/* n additions lose at most n roundings of the terms' magnitude. For long sums we take the roundings as independent:
 * they then exceed 8 sqrt(n) half units with a probability below 2n exp(-32). */
real total(sum terms)
{
    const double additions = terms.count > 0 ? (double)terms.count - 1.0 : 0.0;
    return (real){terms.value, terms.error + fmin(additions, 4.0 * sqrt(additions)) * ULP * terms.magnitude};
}

real compensated_total(sum terms)
{
    return (real){terms.value, terms.error + 2.0 * ULP * terms.magnitude};
}
