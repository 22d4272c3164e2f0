/* Hashing and sorting. */
#pragma once

#include "backends/simt/language.h"

/* The first column with the largest value. */
typedef struct leader {
    float value;
    int32_t col;
} leader;

PTK_FUNCTION leader challenge(leader best, float value, int32_t col)
{
    const leader other = {value, col};
    return value > best.value || (value == best.value && col < best.col) ? other : best;
}

PTK_FUNCTION leader lead_subgroup(leader best)
{
    PTK_UNROLLED
    for (int bit = 1; bit < PTK_LANES; bit *= 2) {
        const float value = ptk_shuffle(best.value, ptk_lane() ^ bit);
        best = challenge(best, value, ptk_shuffle_integer(best.col, ptk_lane() ^ bit));
    }
    return best;
}

PTK_FUNCTION int32_t find_digit(PTK_IN(float, projections), ptk_hash_columns columns)
{
    leader positive = {-PTK_FLOAT_MAX, 0}, negative = positive;
    for (int32_t c = ptk_lane(); c < columns.candidates; c += PTK_LANES) {
        const float value = c < columns.used ? projections[c] : PTK_UNUSED_PROJECTION;
        positive = challenge(positive, value, c);
        negative = challenge(negative, -value, c);
    }
    positive = lead_subgroup(positive);
    negative = lead_subgroup(negative);
    return positive.value >= negative.value ? positive.col : (int32_t)columns.first_negative + negative.col;
}

/* A subgroup takes a row. */
PTK_GROUP_KERNEL(signed_argmax, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(int32_t, used_counts),
                 PTK_OUT(int32_t, hashes), ptk_hash_args a)
{
    (void)shared;
    const ptk_index row = ptk_global_subgroup();
    const int is_live = row < ptk_live_rows(offsets, a.rows);
    ptk_hash_columns columns = {0, 0, 0};
    if (is_live)
        columns = ptk_find_hash_columns(offsets, used_counts, a, row);
    int32_t hash = 0;
    for (int32_t digit = a.digits - 1; digit >= 0; digit--)
        hash = hash * a.base + find_digit(x + (row * a.digits + digit) * a.cols, columns);
    if (ptk_lane() == 0 && is_live)
        hashes[row] = hash;
}

/* A subgroup places the rows of one segment that have one key, after all those with smaller keys. Each lane takes a run
 * of rows, so the sort is stable. That reads the keys many times, but from the cache, and needs no atomic counter. */
PTK_GROUP_KERNEL(segment_sort, PTK_IN(int32_t, offsets), PTK_IN(int32_t, keys), PTK_IN(int32_t, earlier),
                 PTK_OUT(int32_t, order), ptk_sort_args a)
{
    (void)shared;
    const ptk_index segment = ptk_global_subgroup() / a.base;
    const int32_t key = (int32_t)(ptk_global_subgroup() % a.base);
    const ptk_span span = ptk_span_if_any(offsets, a.rows, segment);
    const int run = ((int)(span.end - span.begin) + PTK_LANES - 1) / PTK_LANES;
    const int begin = (int)span.begin + ptk_lane() * run, end = ptk_least(begin + run, (int)span.end);
    int32_t smaller = 0, equal = 0, equal_before = 0;
    for (int row = begin; row < end; row++) {
        smaller += keys[row] < key;
        equal += keys[row] == key;
    }
    PTK_UNROLLED
    for (int bit = 1; bit < PTK_LANES; bit *= 2) {
        const int32_t others = ptk_shuffle_integer(equal, ptk_lane() ^ bit);
        equal_before += ptk_lane() & bit ? others : 0;
        equal += others;
        smaller += ptk_shuffle_integer(smaller, ptk_lane() ^ bit);
    }
    ptk_index place = span.begin + smaller + equal_before;
    for (int row = begin; row < end && equal > 0; row++)
        if (keys[row] == key)
            order[place++] = ptk_row_in_place(earlier, row);
}
