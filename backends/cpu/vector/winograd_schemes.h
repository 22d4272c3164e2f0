/* Winograd's way with 3 x 3 taps. Linear maps take a square of sources and the taps to as many points each, and a third
 * takes the points' products to a square of results. Each map is applied along both axes. */
#pragma once

#include "backends/cpu/vector/vector.h"

enum { WINOGRAD_TAPS = 3, WEIGHT_POINTS = 6, MOST_POINTS = 9 }; /* along an axis, like all sizes here */

/* Entry (r, c) is a run of channels, r * row_step + c * col_step floats after `data`. */
typedef struct square {
    float *data;
    int64_t row_step, col_step;
} square;

/* It takes whole vectors, so `channels` is rounded up. */
typedef void square_map(square from, square to, int64_t channels);

typedef struct winograd_scheme {
    int sources, points, results;
    int advance; /* from one square of sources to the next */
    square_map *from_sources, *from_taps, *to_results;
    square_map *from_results, *to_taps; /* their transposes, for the weights' gradient */
} winograd_scheme;

/* 36 products in the place of 144, or with a stride of 2, 81. No gradient of weights takes the last. */
#define same_size_scheme VECTOR_SYMBOL(same_size_scheme)
#define halving_scheme VECTOR_SYMBOL(halving_scheme)
#define doubling_scheme VECTOR_SYMBOL(doubling_scheme)
extern const winograd_scheme same_size_scheme, halving_scheme, doubling_scheme;

/* Points are numbered through the square. With a stride, the first few along an axis have the same weights. */
static inline int64_t find_weight_point(const winograd_scheme *s, int64_t point)
{
    const int64_t repeats = s->points - WEIGHT_POINTS;
    return ptk_max(0, point / s->points - repeats) * WEIGHT_POINTS + ptk_max(0, point % s->points - repeats);
}
