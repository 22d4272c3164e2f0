#include "backends/simt/launch/sums.h"

/* Segments can be many, and each has groups for all of its parts. */
enum { MOST_COLUMN_PARTS = 256, MOST_SEGMENT_PARTS = 16, LEAST_ROWS_FOR_THREAD = 4 };
/* Many parts of a small result are shared out among threads, as its values alone would keep few of them busy.
 */
enum { FEW_PARTS = 64, SMALL_RESULT = 4096, THREADS_ACROSS_SMALL_RESULT = 2 };

ptk_split ptk_choose_split(ptk_rows rows, int64_t most_parts, int32_t least_rows)
{
    return (ptk_split){(int16_t)ptk_max(1, ptk_min(most_parts, ptk_ceil_div(rows.capacity, least_rows))),
                       (int16_t)most_parts, least_rows};
}

ptk_status ptk_prepare_sum(ptk_simt *simt, ptk_sum *sum, ptk_split split, int64_t blocks, int64_t block_size)
{
    const int64_t values = blocks * block_size;
    const int across = split.most_parts > FEW_PARTS && block_size <= SMALL_RESULT
                           ? (int)ptk_min(THREADS_ACROSS_SMALL_RESULT, simt->device->lanes)
                           : ptk_group_size(simt);
    sum->total = (ptk_total){
        split, {values, sum->type, sum->accumulate}, block_size, PTK_WIDTH(block_size, sum->result), across};
    sum->written = sum->result;
    sum->to = sum->total.to;
    if (split.parts == 1 || !sum->result.buffer)
        return PTK_OK;
    sum->to = (ptk_destination){values, PTK_F32, false};
    return ptk_take_scratch(simt, split.parts * values, PTK_F32, &sum->written);
}

static const ptk_sum NO_SUM;

static const ptk_sum *if_split(const ptk_sum *sum)
{
    return sum && sum->result.buffer && sum->total.split.parts > 1 ? sum : &NO_SUM;
}

static int64_t count_adding_groups(const ptk_sum *sum)
{
    return sum->result.buffer ? ptk_ceil_div(sum->total.to.part_step, sum->total.threads_across * sum->total.width) : 0;
}

ptk_status ptk_finish_sums(ptk_simt *simt, ptk_spans spans, const ptk_sum *first, const ptk_sum *second)
{
    first = if_split(first);
    second = if_split(second);
    const int64_t first_groups = count_adding_groups(first), groups = first_groups + count_adding_groups(second);
    if (groups == 0)
        return PTK_OK;
    const ptk_totals_args a = {spans.rows, first->total, second->total, spans.by_segment, (int32_t)first_groups};
    return ptk_start_add_parts(simt, groups, sizeof(float[PTK_SUBGROUPS][THREADS_ACROSS_SMALL_RESULT][PTK_QUAD]),
                               spans.offsets, first->written, first->result, second->written, second->result, a);
}

ptk_status ptk_sum_columns(ptk_simt *simt, ptk_spans spans, ptk_columns columns, ptk_sum *plain, ptk_sum *weighted)
{
    ptk_sum left_out = NO_SUM;
    weighted = weighted ? weighted : &left_out;
    if (!plain->result.buffer && !weighted->result.buffer)
        return PTK_OK;
    const int width = PTK_WIDTH(columns.cols, columns.terms, columns.x, plain->result, weighted->result);
    int across = 1;
    while (across * width < columns.cols && 2 * across < simt->device->lanes)
        across *= 2;
    const ptk_split split = ptk_choose_split(spans.rows, spans.by_segment ? MOST_SEGMENT_PARTS : MOST_COLUMN_PARTS,
                                             LEAST_ROWS_FOR_THREAD * ptk_group_size(simt) / across);
    PTK_TRY(ptk_prepare_sum(simt, plain, split, spans.count, columns.cols));
    PTK_TRY(ptk_prepare_sum(simt, weighted, split, spans.count, columns.cols));
    const ptk_column_args a = {spans.rows,       columns.cols, split,          plain->to, weighted->to,
                               spans.by_segment, columns.type, columns.x_type, width,     across};
    return ptk_start_column_sums(simt, ptk_ceil_div(columns.cols, across * width) * split.parts * spans.count,
                                 sizeof(float[2][PTK_QUAD]) * (size_t)ptk_group_size(simt), spans.offsets,
                                 columns.terms, columns.x, columns.statistics, plain->written, weighted->written, a);
}
