#include "serial/numbers.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
    int precision, top_exponent;
} types[] = {
    [PTK_FLOAT32] = {"fp32", 4, 24, 127}, [PTK_BFLOAT16] = {"bf16", 2, 8, 127},  [PTK_FLOAT16] = {"fp16", 2, 11, 15},
    [PTK_INT32] = {"int32", 4, 0, 0},     [PTK_FLOAT64] = {"fp64", 8, 53, 1023}, [PTK_INT64] = {"int64", 8, 0, 0},
    [PTK_BYTE] = {"byte", 1, 0, 0},
};

size_t type_size(ptk_type type)
{
    return types[type].size;
}

const char *type_name(ptk_type type)
{
    return types[type].name;
}

bool type_is_float(ptk_type type)
{
    return types[type].precision > 0;
}

int type_precision(ptk_type type)
{
    return types[type].precision;
}

double type_smallest(ptk_type type)
{
    return ldexp(1.0, 2 - types[type].top_exponent - types[type].precision);
}

double type_largest(ptk_type type)
{
    return ldexp(2.0 - ldexp(1.0, 1 - types[type].precision), types[type].top_exponent);
}

double round_to_type(ptk_type type, double value)
{
    if (type == PTK_FLOAT64 || !isfinite(value) || value == 0.0)
        return value;
    const double step = fmax(ldexp(1.0, ilogb(value) + 1 - types[type].precision), type_smallest(type));
    const double rounded = rint(value / step) * step;
    return fabs(rounded) > type_largest(type) ? copysign(INFINITY, value) : rounded;
}

static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static uint16_t to_half(double value)
{
    const double size = fabs(value);
    int bits = isnan(value) ? 0x7e00 : 0x7c00;
    if (size < 0x1p-14)
        bits = (int)ldexp(size, 24);
    else if (isfinite(size))
        bits = (ilogb(size) + 14) * 1024 + (int)ldexp(size, 10 - ilogb(size));
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}

double load_float(ptk_type type, const void *array, int64_t index)
{
    if (type == PTK_FLOAT64)
        return ((const double *)array)[index];
    if (type == PTK_FLOAT32)
        return ((const float *)array)[index];
    const uint16_t bits = ((const uint16_t *)array)[index];
    if (type == PTK_FLOAT16)
        return from_half(bits);
    const uint32_t widened = (uint32_t)bits << 16;
    float value = 0.0f;
    memcpy(&value, &widened, sizeof value);
    return value;
}

void store_float(ptk_type type, void *array, int64_t index, double value)
{
    value = round_to_type(type, value);
    if (type == PTK_FLOAT64) {
        ((double *)array)[index] = value;
    } else if (type == PTK_FLOAT32) {
        ((float *)array)[index] = (float)value;
    } else {
        const float single = (float)value;
        uint32_t bits = 0;
        memcpy(&bits, &single, sizeof bits);
        ((uint16_t *)array)[index] = type == PTK_FLOAT16 ? to_half(value) : (uint16_t)(bits >> 16);
    }
}
