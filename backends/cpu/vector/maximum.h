/* The largest of some values in each lane, and which it was. The first wins a tie, and NaN always wins. */
#pragma once

#include "backends/cpu/vector/vector.h"

typedef struct vec_maximum {
    vec top, place;
} vec_maximum;

VECTOR_INLINE vec vec_choose(vec_bits mask, vec then, vec otherwise)
{
    return (vec)((mask & (vec_bits)then) | (~mask & (vec_bits)otherwise));
}

VECTOR_INLINE vec_maximum vec_challenge(vec_maximum so_far, vec value, int place)
{
    /* NOLINTNEXTLINE(misc-redundant-expression): it finds NaN */
    const vec_bits wins = (vec_bits)((value > so_far.top) | (value != value));
    return (vec_maximum){vec_choose(wins, value, so_far.top), vec_choose(wins, vec_set((float)place), so_far.place)};
}
