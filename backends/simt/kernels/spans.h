/* How groups share out ragged rows, whose lengths only the device knows. */
#pragma once

#include "backends/simt/language.h"

/* Returns `*number` modulo `base`, and leaves the quotient. A division takes a short kernel's time, so it is spared
 * where it can be. */
PTK_FUNCTION int ptk_take_digit(uint32_t *number, uint32_t base)
{
    const uint32_t whole = *number;
    if (base > 1)
        *number /= base;
    return (int)(whole - *number * base);
}

typedef struct ptk_slot {
    int segment, begin, length;
    int first; /* the slot's first row within the segment. At or past `length`, the slot is spare. */
} ptk_slot;

/* Cuts each segment into slots of `size` rows, with no table. Segment s owns those from start / size + s on, which is
 * enough for its rows and one more. A grid has capacity / size + segments of them. */
PTK_FUNCTION ptk_slot ptk_find_slot(PTK_IN(int32_t, offsets), ptk_rows rows, int number, int size)
{
    int low = 0, high = (int)rows.segments;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (offsets[middle] / size + middle <= number)
            low = middle;
        else
            high = middle;
    }
    ptk_slot slot;
    slot.segment = low;
    slot.begin = (int)ptk_segment_start(offsets, rows, low);
    slot.length = (int)ptk_segment_start(offsets, rows, low + 1) - slot.begin;
    slot.first = (number - slot.begin / size - low) * size;
    return slot;
}

PTK_FUNCTION int ptk_part_length(ptk_span span, ptk_split split)
{
    const int even = ((int)(span.end - span.begin) + split.parts - 1) / split.parts;
    const int grain = ptk_least(split.least_rows, 64);
    return even > split.least_rows ? (even + grain - 1) & -grain : split.least_rows;
}

/* The first part counts even if it is empty, so that every sum is written. */
PTK_FUNCTION int ptk_count_parts(ptk_span span, ptk_split split)
{
    return 1 + ((int)(span.end - span.begin) - 1) / ptk_part_length(span, split);
}

PTK_FUNCTION ptk_span ptk_part_of(ptk_span span, ptk_split split, int part)
{
    const int length = ptk_part_length(span, split);
    span.begin += (ptk_index)part * length;
    span.end = span.end - span.begin > length ? span.begin + length : span.end;
    return span;
}

/* Whether that is one of the parts that count. */
PTK_FUNCTION int ptk_is_part(ptk_span span_of_part, int part)
{
    return part == 0 || span_of_part.begin < span_of_part.end;
}
