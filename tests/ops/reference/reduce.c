/* It computes in float64 and rounds by the formats' definitions. For one sum, product or quotient of float32 values,
 * rounding twice in that way is the same as rounding once. */
#include "conformance/reference/reduce.h"

#include <math.h>
#include <string.h>

typedef struct format {
    int exponent_bits, fraction_bits;
} format;

static const format FORMATS[] = {[PTK_F32] = {8, 23}, [PTK_BF16] = {8, 7}, [PTK_F16] = {5, 10}, [PTK_F64] = {11, 52}};

static uint64_t ones(int count)
{
    return (UINT64_C(1) << count) - 1;
}

static double value_of(ptk_dtype type, uint64_t bits)
{
    const format f = FORMATS[type];
    const uint64_t fraction = bits & ones(f.fraction_bits), exponent = bits >> f.fraction_bits & ones(f.exponent_bits);
    const int least = 1 - (int)ones(f.exponent_bits - 1) - f.fraction_bits;
    double size = ldexp((double)fraction, least);
    if (exponent == ones(f.exponent_bits))
        size = fraction ? NAN : INFINITY;
    else if (exponent > 0)
        size = ldexp((double)(fraction + ones(f.fraction_bits) + 1), least + (int)exponent - 1);
    return bits >> (f.exponent_bits + f.fraction_bits) ? -size : size;
}

static uint64_t nearest(ptk_dtype type, double value)
{
    const format f = FORMATS[type];
    const uint64_t infinity = ones(f.exponent_bits) << f.fraction_bits;
    const uint64_t sign = (uint64_t)(signbit(value) != 0) << (f.exponent_bits + f.fraction_bits);
    if (!isfinite(value))
        return sign | infinity | (isnan(value) != 0);
    const int least = 1 - (int)ones(f.exponent_bits - 1), exponent = ilogb(value) > least ? ilogb(value) : least;
    /* A significand that rounds up to 2 carries into the exponent. */
    const uint64_t size = ((uint64_t)(exponent - least) << f.fraction_bits) +
                          (uint64_t)rint(ldexp(fabs(value), f.fraction_bits - exponent));
    return sign | (size < infinity ? size : infinity);
}

static double rounded(ptk_dtype type, double value)
{
    return value_of(type, nearest(type, value));
}

bool is_nan_of(ptk_dtype type, uint64_t bits)
{
    return type != PTK_I32 && type != PTK_I64 && isnan(value_of(type, bits));
}

static uint64_t combine_integers(ptk_combine_args a, uint64_t first, const uint64_t *second)
{
    /* With its sign at the top, an int32 compares and wraps round as an int64 does. */
    const int spare = a.out_type == PTK_I32 ? 32 : 0;
    int64_t x = (int64_t)(first << spare);
    if (second) {
        const int64_t y = (int64_t)(*second << spare), least = x < y ? x : y, most = x < y ? y : x;
        x = a.rule == PTK_COMBINE_ADD       ? (int64_t)((first + *second) << spare)
            : a.rule == PTK_COMBINE_MINIMUM ? least
                                            : most;
    }
    return (uint64_t)((x >> spare) / a.divisor) << spare >> spare;
}

uint64_t combine_exactly(ptk_combine_args a, uint64_t first, const uint64_t *second)
{
    if (a.out_type == PTK_I32 || a.out_type == PTK_I64)
        return combine_integers(a, first, second);
    const ptk_dtype working = a.out_type == PTK_F64 ? PTK_F64 : PTK_F32;
    double x = value_of(a.first_type, first);
    if (second) {
        const double y = value_of(a.second_type, *second);
        if (a.rule == PTK_COMBINE_ADD || isunordered(x, y))
            x = rounded(working, x + y);
        else if (x != y)
            x = a.rule == PTK_COMBINE_MINIMUM ? fmin(x, y) : fmax(x, y);
    }
    return nearest(a.out_type, rounded(working, x / (double)a.divisor));
}

void encode_block_exactly(ptk_dtype type, const uint64_t *plain, int64_t count, uint64_t coded[PTK_SCALED_STRIDE])
{
    double scale = 0x1p-126;
    for (int64_t k = 0; k < count; k++)
        while (isfinite(value_of(type, plain[k])) && fabs(value_of(type, plain[k])) / scale >= 0x1p15)
            scale *= 2;
    memset(coded, 0, PTK_SCALED_BLOCK * sizeof *coded);
    for (int64_t k = 0; k < count; k++)
        coded[k] = nearest(PTK_F16, value_of(type, plain[k]) / scale);
    coded[PTK_SCALED_BLOCK] = nearest(PTK_BF16, scale);
}

uint64_t decode_exactly(ptk_dtype type, uint64_t value, uint64_t scale)
{
    return nearest(type, rounded(PTK_F32, value_of(PTK_F16, value) * value_of(PTK_BF16, scale)));
}
