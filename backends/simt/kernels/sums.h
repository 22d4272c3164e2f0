/* Sums down columns, and the last step of every sum that was split. Losses and gradient norms pass through here, so
 * both are compensated. */
#pragma once

#include "backends/simt/kernels/norm.h"
#include "backends/simt/kernels/spans.h"

typedef struct kahan_sum {
    ptk_quad sum, excess;
} kahan_sum;

PTK_FUNCTION kahan_sum start_sum(void)
{
    const kahan_sum zero = {ptk_zero_quad(), ptk_zero_quad()};
    return zero;
}

PTK_FUNCTION void add_term(kahan_sum *to, ptk_quad term)
{
    PTK_FOR (k, PTK_QUAD) {
        const float corrected = term.at[k] - to->excess.at[k], next = to->sum.at[k] + corrected;
        to->excess.at[k] = (next - to->sum.at[k]) - corrected;
        to->sum.at[k] = next;
    }
}

/* Loads that a thread has in flight. */
enum { SUM_BATCH = 4, PART_BATCH = 8 };

/* `plain` gets the sums of `terms`. `weighted` gets those of their products with x, normalised by `statistics`. Either
 * may be left out. A group takes some columns of one part of one span. */
PTK_GROUP_KERNEL(column_sums, PTK_IN(int32_t, offsets), PTK_IN(void, terms), PTK_IN(void, x), PTK_IN(float, statistics),
                 PTK_OUT(void, plain), PTK_OUT(void, weighted), ptk_column_args a)
{
    const int group_cols = a.threads_across * a.width, down = PTK_GROUP_SIZE / a.threads_across;
    uint32_t block = (uint32_t)ptk_group();
    const int col = ptk_take_digit(&block, (uint32_t)(((int)a.cols + group_cols - 1) / group_cols)) * group_cols +
                    (ptk_thread() & (a.threads_across - 1)) * a.width;
    const int part = ptk_take_digit(&block, (uint32_t)a.split.parts);
    const ptk_span span = ptk_part_of(ptk_group_span(offsets, a.rows, a.by_segment, block), a.split, part);
    if (!ptk_is_part(span, part))
        return;
    kahan_sum plain_sum = start_sum(), weighted_sum = start_sum();
    PTK_ROLLED
    for (ptk_index first = span.begin + ptk_thread() / a.threads_across; first < span.end && col < a.cols;
         first += SUM_BATCH * down) {
        ptk_sealed_quad own_terms[SUM_BATCH], own_x[SUM_BATCH];
        PTK_FOR (b, SUM_BATCH) {
            const ptk_index row = first + b * down;
            own_terms[b] = ptk_fetch_quad(terms, a.type, row * a.cols + col, a.width, row < span.end);
            own_x[b] = ptk_fetch_quad(x, a.x_type, row * a.cols + col, a.width, weighted && row < span.end);
        }
        PTK_FOR (b, SUM_BATCH) {
            const ptk_quad term = ptk_open_quad(own_terms[b], a.type);
            add_term(&plain_sum, term);
            if (weighted && first + b * down < span.end) {
                PTK_IN(float, own) = statistics + (first + b * down) * PTK_NORM_STATISTICS;
                const ptk_quad normalised =
                    normalise_quad(ptk_open_quad(own_x[b], a.x_type), own[PTK_NORM_MEAN], own[PTK_NORM_SCALE]);
                add_term(&weighted_sum, ptk_multiply_quads(normalised, term));
            }
        }
    }
    PTK_LOCAL ptk_quad *room = (PTK_LOCAL ptk_quad *)shared;
    const ptk_index at = block * a.cols + col;
    const int writes = ptk_thread() < a.threads_across && col < a.cols;
    if (plain)
        put_sum(ptk_group_sum(room, plain_sum.sum, a.threads_across), writes ? plain : 0, a.plain, part, at, a.width);
    if (weighted)
        put_sum(ptk_group_sum(room + PTK_GROUP_SIZE, weighted_sum.sum, a.threads_across), writes ? weighted : 0,
                a.weighted, part, at, a.width);
}

/* A group takes some values of the first result or of the second. */
PTK_GROUP_KERNEL(add_parts, PTK_IN(int32_t, offsets), PTK_IN(float, first_parts), PTK_OUT(void, first),
                 PTK_IN(float, second_parts), PTK_OUT(void, second), ptk_totals_args a)
{
    const int is_first = ptk_group() < a.first_groups;
    const ptk_total total = is_first ? a.first : a.second;
    PTK_IN(float, parts) = is_first ? first_parts : second_parts;
    const int across = total.threads_across, down = PTK_GROUP_SIZE / across;
    const ptk_index at =
        ((ptk_index)(ptk_group() - (is_first ? 0 : a.first_groups)) * across + (ptk_thread() & (across - 1))) *
        total.width;
    const int exists = at < total.to.part_step;
    const ptk_index block = a.by_segment && exists ? at / total.block_size : 0;
    const int count = exists ? ptk_count_parts(ptk_group_span(offsets, a.rows, a.by_segment, block), total.split) : 0;
    kahan_sum sum = start_sum();
    PTK_ROLLED
    for (int part = ptk_thread() / across; part < count; part += PART_BATCH * down) {
        ptk_sealed_quad terms[PART_BATCH];
        PTK_FOR (b, PART_BATCH)
            terms[b] = ptk_fetch_quad(parts, PTK_F32, (part + b * down) * total.to.part_step + at, total.width,
                                      part + b * down < count);
        PTK_FOR (pair, PART_BATCH / 2)
            add_term(&sum, ptk_add_quads(terms[2 * pair].floats, terms[2 * pair + 1].floats));
    }
    if (down > 1)
        sum.sum = ptk_group_sum((PTK_LOCAL ptk_quad *)shared, sum.sum, across);
    if (exists && ptk_thread() < across)
        put_sum(sum.sum, is_first ? first : second, total.to, 0, at, total.width);
}
