/* A rule with divisors falls into phases: sets of evenly spaced results that have the same taps. Each is a plain
 * convolution, so a strided transpose multiplies no zeros. A rule without them is one phase. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "ops/convolution/kernels.h"

enum { AXES = 3, MAX_PHASE_TAPS = PTK_MAX_TAPS * PTK_MAX_TAPS * PTK_MAX_TAPS };

/* Its result i is number first + i * spacing of all, and takes the sources at i * scale plus the taps' shifts. */
typedef struct phase_axis {
    int32_t count, first, spacing, results;
    int32_t scale, sources;
    int32_t least_shift, most_shift;
} phase_axis;

typedef struct phase_tap {
    int32_t shifts[AXES];
    int32_t number;   /* among the weights' */
    int64_t distance; /* the shifts, in pixels of memory */
} phase_tap;

typedef struct phase {
    phase_axis axes[AXES];
    int64_t pixels; /* of all live samples */
    int tap_count;
    phase_tap taps[MAX_PHASE_TAPS]; /* by rising distance */
} phase;

static inline int count_phases(ptk_tap_rule rule)
{
    return rule.depth.divisor * rule.height.divisor * rule.width.divisor;
}

#define find_phase VECTOR_SYMBOL(find_phase)
void find_phase(ptk_tap_rule rule, int64_t samples, int number, phase *out);

/* One of a phase's pixels. */
typedef struct cursor {
    int64_t sample;
    int32_t at[AXES];
} cursor;

VECTOR_INLINE cursor place_cursor(const phase *p, int64_t pixel)
{
    cursor c;
    for (int axis = AXES - 1; axis >= 0; pixel /= p->axes[axis--].count)
        c.at[axis] = (int32_t)(pixel % p->axes[axis].count);
    c.sample = pixel;
    return c;
}

VECTOR_INLINE void move_cursor(const phase *p, cursor *c)
{
    PTK_UNROLL
    for (int axis = AXES - 1; axis >= 0; axis--) {
        if (++c->at[axis] < p->axes[axis].count)
            return;
        c->at[axis] = 0;
    }
    c->sample++;
}

VECTOR_INLINE int64_t result_at(const phase *p, cursor c)
{
    int64_t pixel = c.sample;
    PTK_UNROLL
    for (int axis = 0; axis < AXES; axis++)
        pixel = pixel * p->axes[axis].results + p->axes[axis].first + c.at[axis] * p->axes[axis].spacing;
    return pixel;
}

/* Add a tap's distance. */
VECTOR_INLINE int64_t source_at(const phase *p, cursor c)
{
    int64_t pixel = c.sample;
    PTK_UNROLL
    for (int axis = 0; axis < AXES; axis++)
        pixel = pixel * p->axes[axis].sources + c.at[axis] * p->axes[axis].scale;
    return pixel;
}

VECTOR_INLINE bool lies_within(phase_axis axis, int32_t at, int32_t shift)
{
    return (uint32_t)(at * axis.scale + shift) < (uint32_t)axis.sources;
}

/* Whether it falls on a source, and not on padding. */
VECTOR_INLINE bool has_tap(const phase *p, cursor c, int tap)
{
    bool has = true;
    PTK_UNROLL
    for (int axis = 0; axis < AXES; axis++)
        has &= lies_within(p->axes[axis], c.at[axis], p->taps[tap].shifts[axis]);
    return has;
}

VECTOR_INLINE bool has_all_taps(const phase *p, cursor c)
{
    bool has = true;
    PTK_UNROLL
    for (int axis = 0; axis < AXES; axis++) {
        const phase_axis own = p->axes[axis];
        has = has && lies_within(own, c.at[axis], own.least_shift) && lies_within(own, c.at[axis], own.most_shift);
    }
    return has;
}
