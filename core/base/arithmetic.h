#pragma once

#include <stdint.h>

#define PTK_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PTK_PI 3.14159265358979323846

static inline int64_t ptk_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ptk_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ptk_ceil_div(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t ptk_round_up(int64_t value, int64_t multiple)
{
    return ptk_ceil_div(value, multiple) * multiple;
}
