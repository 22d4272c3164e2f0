/* Ragged rows. A tensor has room for `capacity` rows; an offsets buffer on the device cuts the live ones into
 * segments, such as events, bins or element types. Segments may be empty. Rows past the last offset are dead: no kernel
 * reads or writes them. Without offsets, all rows form one segment. */
#pragma once

#include "ops/language.h"

typedef struct ptk_rows {
    int64_t capacity, segments;
} ptk_rows;

PTK_FUNCTION ptk_index ptk_segment_start(PTK_IN(int32_t, offsets), ptk_rows rows, ptk_index segment)
{
    return offsets ? offsets[segment] : segment * rows.capacity;
}

PTK_FUNCTION ptk_index ptk_live_rows(PTK_IN(int32_t, offsets), ptk_rows rows)
{
    return ptk_segment_start(offsets, rows, rows.segments);
}

/* The segment that holds a live row. */
PTK_FUNCTION ptk_index ptk_segment_of(PTK_IN(int32_t, offsets), ptk_rows rows, ptk_index row)
{
    ptk_index low = 0, high = rows.segments;
    while (high - low > 1) {
        const ptk_index middle = (low + high) / 2;
        if (ptk_segment_start(offsets, rows, middle) <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

typedef struct ptk_span {
    ptk_index begin, end;
} ptk_span;

PTK_FUNCTION ptk_span ptk_segment_span(PTK_IN(int32_t, offsets), ptk_rows rows, ptk_index segment)
{
    const ptk_span span = {ptk_segment_start(offsets, rows, segment), ptk_segment_start(offsets, rows, segment + 1)};
    return span;
}

/* The rows that share a segment with `row`. */
PTK_FUNCTION ptk_span ptk_span_around(PTK_IN(int32_t, offsets), ptk_rows rows, ptk_index row)
{
    return ptk_segment_span(offsets, rows, ptk_segment_of(offsets, rows, row));
}

/* The rows that use parameter set `group`: its segment if each has a set of its own, else all. */
PTK_FUNCTION ptk_span ptk_group_span(PTK_IN(int32_t, offsets), ptk_rows rows, int32_t by_segment, ptk_index group)
{
    const ptk_span all = {0, ptk_live_rows(offsets, rows)};
    return by_segment ? ptk_segment_span(offsets, rows, group) : all;
}

/* Arguments of the many kernels that need no more than a tensor's shape. */
typedef struct ptk_matrix_args {
    ptk_rows rows;
    int64_t cols;
    int32_t type, accumulate;
} ptk_matrix_args;
