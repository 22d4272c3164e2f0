#include "serial/reduction.h"

#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Random values stay below this, times the case's scale. */
static const double random_limit = 4.0;

uint64_t serial_bits(const serial_case *c, int rank, int64_t position)
{
    return ptk_mix(c->seed, (uint64_t)(rank + 1) * SERIAL_PERIOD + (uint64_t)position % SERIAL_PERIOD);
}

static double scale_of(const serial_case *c)
{
    return c->scale != 0.0 ? c->scale : 1.0;
}

static double exact_term(ptk_type type, uint64_t bits)
{
    const int width = type == PTK_FLOAT64 ? 40 : type == PTK_FLOAT32 ? 14 : type_precision(type);
    return ldexp((double)(bits >> (64 - width)), (int)(bits >> 1 & 3) - 7);
}

/* All ranks have the same kind of value at one position, so that no sum depends on its order. */
static double special_term(const serial_case *c, int rank, int64_t position)
{
    const uint64_t choice = serial_bits(c, -1, position), bits = serial_bits(c, rank, position);
    const bool is_chosen = (choice >> 8) % (uint64_t)c->size == (uint64_t)rank;
    switch (choice % 6) {
    case 0:
        return is_chosen ? NAN : 1.0;
    case 1:
        return is_chosen ? INFINITY : 1.0;
    case 2:
        return INFINITY;
    case 3:
        return is_chosen ? type_largest(c->type) : 0.0;
    case 4:
        return type_smallest(c->type) * (double)(bits >> 62);
    default:
        return 0.0;
    }
}

static double float_term(const serial_case *c, int rank, int64_t position)
{
    const uint64_t bits = serial_bits(c, rank, position);
    double size = exact_term(c->type, bits);
    if (c->values == SERIAL_RANDOM)
        size = round_to_type(c->type,
                             ldexp((double)(bits >> 11), -53 - (int)(bits >> 1 & 7)) * random_limit * scale_of(c));
    else if (c->values == SERIAL_SPECIAL)
        size = special_term(c, rank, position);
    return bits & 1 ? -size : size;
}

/* The terms of a mean are small enough that their sum does not wrap round. */
static int64_t integer_term(const serial_case *c, int rank, int64_t position)
{
    const uint64_t bits = serial_bits(c, rank, position);
    const int64_t whole = c->type == PTK_INT32 ? (int32_t)bits : (int64_t)bits;
    return c->reduction == PTK_MEAN ? whole / c->size : whole;
}

void serial_store_term(const serial_case *c, int rank, void *input, int64_t position)
{
    if (c->type == PTK_INT32)
        ((int32_t *)input)[position] = (int32_t)integer_term(c, rank, position);
    else if (c->type == PTK_INT64)
        ((int64_t *)input)[position] = integer_term(c, rank, position);
    else
        store_float(c->type, input, position, float_term(c, rank, position));
}

static int64_t integer_result(const serial_case *c, int64_t position)
{
    int64_t result = integer_term(c, 0, position);
    for (int rank = 1; rank < c->size; rank++) {
        const int64_t term = integer_term(c, rank, position);
        if (c->reduction == PTK_SUM || c->reduction == PTK_MEAN)
            result = (int64_t)((uint64_t)result + (uint64_t)term);
        else if (c->reduction == PTK_MINIMUM ? term < result : term > result)
            result = term;
    }
    if (c->reduction == PTK_MEAN)
        result /= c->size;
    return c->type == PTK_INT32 ? (int32_t)result : result;
}

/* What one encoding can do to a partial sum whose terms have `magnitude` in all. */
static double codec_error(const serial_case *c, double magnitude)
{
    const double largest = random_limit * scale_of(c) * c->size;
    if (!c->compression || strcmp(c->compression, "none") == 0)
        return 0.0;
    if (strcmp(c->compression, "bf16") == 0)
        return 0x1p-8 * magnitude;
    /* Its neighbours set the scale, so a small value may become subnormal. */
    if (strcmp(c->compression, "fp16") == 0)
        return 0x1p-11 * magnitude + 0x1p-24 * largest;
    /* In a cube of 64 values, ZFP may spend 3 bits a value on its exponent and flags. It loses 3 to the rounding of
     * that exponent and to guard bits, and 6 to the gain of its inverse transform, which is (15/4)^3. */
    const long bits = c->compression[3] == ':' ? strtol(c->compression + 4, NULL, 10) : 16;
    return ldexp(largest, 12 - (int)bits);
}

/* The interval in which the result lies before it is rounded to its type. */
static void bound_float_result(const serial_case *c, int64_t position, double *low, double *high)
{
    long double sum = 0.0L;
    double magnitude = 0.0, extreme = float_term(c, 0, position);
    for (int rank = 0; rank < c->size; rank++) {
        const double term = float_term(c, rank, position);
        sum += term;
        magnitude += fabs(term);
        if (isnan(term) || (c->reduction == PTK_MINIMUM ? term < extreme : term > extreme))
            extreme = term;
    }
    const ptk_type adder = c->type == PTK_FLOAT64 ? PTK_FLOAT64 : PTK_FLOAT32;
    const double roundoff = ldexp(1.0, -type_precision(adder));
    double value = c->reduction == PTK_SUM || c->reduction == PTK_MEAN ? (double)sum : extreme, error = 0.0;
    /* Each of the size - 1 partial sums is rounded and may be encoded, as may the terms and the result. The last
     * share covers the errors of the errors. */
    if (c->values == SERIAL_RANDOM && (c->reduction == PTK_SUM || c->reduction == PTK_MEAN))
        error = (c->size + 2) * (roundoff * magnitude + codec_error(c, magnitude));
    if (c->reduction == PTK_MEAN && isfinite(value)) {
        value /= c->size;
        /* It may multiply by a rounded reciprocal. */
        error = error / c->size + (c->size > 1 ? 3.0 * roundoff * fabs(value) + type_smallest(adder) : 0.0);
    }
    *low = value - error;
    *high = value + error;
}

bool serial_result_fits(const serial_case *c, int64_t position, const void *element, char *complaint, size_t room)
{
    if (!type_is_float(c->type)) {
        const int64_t got = c->type == PTK_INT32 ? *(const int32_t *)element : *(const int64_t *)element;
        const int64_t want = integer_result(c, position);
        if (got != want)
            snprintf(complaint, room, "%" PRId64 ", not %" PRId64, got, want);
        return got == want;
    }
    double low = 0.0, high = 0.0;
    bound_float_result(c, position, &low, &high);
    low = round_to_type(c->type, low);
    high = round_to_type(c->type, high);
    const double got = load_float(c->type, element, 0);
    const bool fits = isnan(low) ? isnan(got) : low <= got && got <= high;
    if (!fits)
        snprintf(complaint, room, "%.17g, not from %.17g to %.17g", got, low, high);
    return fits;
}
