/* Cuts ragged rows into tasks, and adds up what the tasks summed, in an order that no thread count changes. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "ops/rows.h"

/* Slabs of at most `size` rows, numbered group by group. Some numbers stand for empty slabs. */
typedef struct slabs {
    const int32_t *offsets;
    ptk_rows rows;
    bool by_segment; /* each segment is a group; otherwise each of the `groups` covers all live rows */
    int64_t groups, size;
} slabs;

typedef struct slab {
    int64_t group, begin, rows;
} slab;

static inline slabs slabs_of_segments(const int32_t *offsets, ptk_rows rows, int64_t size)
{
    return (slabs){offsets, rows, true, rows.segments, size};
}

static inline int64_t first_slab(const slabs *s, int64_t group)
{
    if (s->by_segment)
        return ptk_segment_start(s->offsets, s->rows, group) / s->size + group;
    return group * ptk_ceil_div(ptk_live_rows(s->offsets, s->rows), s->size);
}

static inline int64_t count_slabs(const slabs *s)
{
    return first_slab(s, s->by_segment ? s->rows.segments : s->groups);
}

#define find_slab VECTOR_SYMBOL(find_slab)
slab find_slab(const slabs *s, int64_t index);

/* Slab i has left `stride` floats at parts + i * stride. Puts the sum of the first `count`, over a group's slabs. */
#define add_up_slabs VECTOR_SYMBOL(add_up_slabs)
void add_up_slabs(const slabs *s, int64_t group, const float *parts, int64_t stride, int64_t count, float *sums,
                  bool accumulate);

#define longest_segment VECTOR_SYMBOL(longest_segment)
int64_t longest_segment(const int32_t *offsets, ptk_rows rows);
