/* Finds which of many directions lie near a given one, in a time that depends on their density alone. */
#pragma once

#include "base/arithmetic.h"
#include "base/status.h"

#include <math.h>

/* A direction, either on the cylinder as (rapidity, azimuth in [-pi, pi], 0) or on the sphere as a unit vector.
 * `around` has the period 2 pi. Components of unit vectors differ by less than pi, so one metric serves both. */
typedef struct ptk_place {
    double along, around, across;
} ptk_place;

static inline double ptk_place_distance2(ptk_place a, ptk_place b)
{
    const double along = a.along - b.along, across = a.across - b.across;
    const double direct = fabs(a.around - b.around), wrapped = 2 * PTK_PI - direct;
    const double around = direct < wrapped ? direct : wrapped;
    return along * along + around * around + across * across;
}

typedef struct ptk_neighbour {
    int32_t id;
    double distance2;
} ptk_neighbour;

typedef struct ptk_tiling ptk_tiling;

/* An empty tiling for the ids 0 .. capacity - 1, whose searches extend to `reach` > 0. On failure *out is NULL. */
ptk_status ptk_tiling_create(int32_t capacity, double reach, ptk_tiling **out);
/* Accepts NULL. */
void ptk_tiling_destroy(ptk_tiling *tiling);

/* `id` must be absent and `place` finite. */
void ptk_tiling_insert(ptk_tiling *tiling, int32_t id, ptk_place place);
/* `id` must be present. */
void ptk_tiling_remove(ptk_tiling *tiling, int32_t id);
/* Counts the entries within reach of `place`, and points *found at them until the next search. */
int32_t ptk_tiling_search(ptk_tiling *tiling, ptk_place place, const ptk_neighbour **found);
