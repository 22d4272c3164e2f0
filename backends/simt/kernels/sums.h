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

/* Adds up the threads of each column. The first of them writes, if the column exists. */
PTK_FUNCTION void put_column(PTK_LOCAL ptk_quad *own_sums, ptk_quad own, PTK_OUT(void, buffer), ptk_destination to,
                             ptk_index at, int part, int exists, ptk_column_args a)
{
    own_sums[ptk_thread()] = own;
    ptk_barrier();
    if (ptk_thread() >= a.threads_across || !exists)
        return;
    kahan_sum total = start_sum();
    for (int thread = ptk_thread(); thread < PTK_GROUP_SIZE; thread += a.threads_across)
        add_term(&total, own_sums[thread]);
    ptk_put_quad(buffer, to.type, part * to.part_step + at, a.width, total.sum, to.accumulate);
}

/* `plain` gets the sums of `terms`. `weighted` gets those of their products with x, normalised by `statistics`. Either
 * may be left out. A group takes some columns of one part of one span. */
PTK_GROUP_KERNEL(column_sums, PTK_IN(int32_t, offsets), PTK_IN(void, terms), PTK_IN(void, x), PTK_IN(float, statistics),
                 PTK_OUT(void, plain), PTK_OUT(void, weighted), ptk_column_args a)
{
    const int group_cols = a.threads_across * a.width, groups_across = ((int)a.cols + group_cols - 1) / group_cols;
    const int col = ptk_group() % groups_across * group_cols + ptk_thread() % a.threads_across * a.width;
    const int part = ptk_group() / groups_across % a.split.parts, block = ptk_group() / groups_across / a.split.parts;
    const ptk_span whole = ptk_group_span(offsets, a.rows, a.by_segment, block);
    if (part >= ptk_count_parts(whole, a.split))
        return;
    const ptk_span span = ptk_part_of(whole, a.split, part);
    kahan_sum plain_sum = start_sum(), weighted_sum = start_sum();
    for (ptk_index row = span.begin + ptk_thread() / a.threads_across; row < span.end && col < a.cols;
         row += PTK_GROUP_SIZE / a.threads_across) {
        const ptk_quad term = ptk_load_quad(terms, a.type, row * a.cols + col, a.width);
        add_term(&plain_sum, term);
        if (weighted) {
            PTK_IN(float, own) = statistics + row * PTK_NORM_STATISTICS;
            ptk_quad product = normalise_quad(ptk_load_quad(x, a.x_type, row * a.cols + col, a.width),
                                              own[PTK_NORM_MEAN], own[PTK_NORM_SCALE]);
            PTK_FOR (k, PTK_QUAD)
                product.at[k] *= term.at[k];
            add_term(&weighted_sum, product);
        }
    }
    PTK_LOCAL ptk_quad *own_sums = (PTK_LOCAL ptk_quad *)shared;
    const ptk_index at = block * a.cols + col;
    if (plain)
        put_column(own_sums, plain_sum.sum, plain, a.plain, at, part, col < a.cols, a);
    if (weighted)
        put_column(own_sums + PTK_GROUP_SIZE, weighted_sum.sum, weighted, a.weighted, at, part, col < a.cols, a);
}

/* A thread takes one value of the first result or of the second. */
PTK_GROUP_KERNEL(add_parts, PTK_IN(int32_t, offsets), PTK_IN(float, first_parts), PTK_OUT(void, first),
                 PTK_IN(float, second_parts), PTK_OUT(void, second), ptk_totals_args a)
{
    (void)shared;
    const int is_first = ptk_group() < a.first_groups;
    const ptk_total total = is_first ? a.first : a.second;
    PTK_IN(float, parts) = is_first ? first_parts : second_parts;
    const ptk_index at = ptk_global_thread() - (is_first ? 0 : (ptk_index)a.first_groups * PTK_GROUP_SIZE);
    if (at >= total.to.part_step)
        return;
    const int count = ptk_count_parts(
        ptk_group_span(offsets, a.rows, a.by_segment, a.by_segment ? at / total.block_size : 0), total.split);
    kahan_sum sum = start_sum();
    for (int part = 0; part < count; part++)
        add_term(&sum, ptk_load_quad(parts, PTK_F32, part * total.to.part_step + at, 1));
    ptk_put(is_first ? first : second, total.to.type, at, sum.sum.at[0], total.to.accumulate);
}
