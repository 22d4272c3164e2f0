/* Float64 numbers that know how far a float32 computation of them may stray. Every tolerance of the suite comes from
 * here: each operation passes on its operands' errors and adds its own rounding (a running error analysis). */
#pragma once

#include "ops/storage.h"

/* An operation may be off by a whole unit in the last place, twice what IEEE 754 allows. That leaves a kernel free to
 * multiply by a reciprocal, or to regroup a product. */
#define ULP 0x1p-23
/* exp, log and sinh may be off by this many: what OpenCL asks of sinh, the least accurate of them. */
#define FUNCTION_ULPS 4.0
/* Kernels may flush what is below 2^-126 to zero, and a regrouped product may multiply that loss by its other factors.
 */
#define UNDERFLOW_ERROR 0x1p-100

typedef struct real {
    double value, error;
} real;

static inline real exact(double value)
{
    return (real){value, 0.0};
}

/* The result of an operation. */
static inline real inexact(double value, double inherited_error, double ulps)
{
    return (real){value, inherited_error + ulps * ULP * (fabs(value) + inherited_error) + UNDERFLOW_ERROR};
}

/* A number that float32 does not hold exactly. */
static inline real constant(double value)
{
    return inexact(value, 0.0, 0.5);
}

static inline real negative(real x)
{
    return (real){-x.value, x.error};
}

static inline real plus(real a, real b)
{
    return inexact(a.value + b.value, a.error + b.error, 1.0);
}

static inline real minus(real a, real b)
{
    return plus(a, negative(b));
}

static inline real times(real a, real b)
{
    return inexact(a.value * b.value, fabs(a.value) * b.error + (fabs(b.value) + b.error) * a.error, 1.0);
}

static inline real square(real x)
{
    return times(x, x);
}

real over(real a, real b);
real root(real x);
real exponential(real x);
real logarithm(real x);
real hyperbolic_sine(real x);
real normal_cdf(real x);

real clamped(real x, double low, double high);
/* 1 if x > threshold, else 0. Where rounding decides, the error admits both. */
real above(real x, double threshold);

/* x in a tensor of that type. Where the error decides no rounding, a 16-bit result must match to the bit. */
real stored_as(ptk_dtype type, real x);
/* x, or x in a tensor of that type: the kernel may choose. */
real perhaps_stored_as(ptk_dtype type, real x);

/* Terms that a kernel may add in any order. Start from {0}. */
typedef struct sum {
    double value, error, magnitude;
    int64_t count;
} sum;

static inline void add(sum *to, real term)
{
    to->value += term.value;
    to->error += term.error;
    to->magnitude += fabs(term.value) + term.error;
    to->count++;
}

real total(sum terms);
/* For a kernel that promises a compensated sum, whose error does not grow with the count. */
real compensated_total(sum terms);
