/* Kernels in which a subgroup takes a row or a chunk: norms, copies and LAMB. */
#include "backends/simt/launch/sums.h"

enum { OFFSETS };
enum { MOST_NORM_PARTS = 1024, LEAST_NORM_ROWS = 2 * PTK_SUBGROUPS };

static ptk_row_norm_args describe_rows(const ptk_simt *simt, const ptk_norm_args *a, int width)
{
    const bool fits = width == PTK_QUAD && a->cols <= (int64_t)PTK_HELD_QUADS * PTK_QUAD * simt->device->lanes;
    return (ptk_row_norm_args){*a, width, fits && (a->x_type == PTK_F32 || a->x_type == a->y_type)};
}

PTK_PLAN(norm_forward)
{
    enum { X = 1, GAIN, BIAS, Y, STATISTICS };
    const ptk_view *views = launch->buffers;
    const ptk_norm_args *a = launch->args;
    const ptk_row_norm_args args =
        describe_rows(simt, a, PTK_WIDTH(a->cols, views[X], views[GAIN], views[BIAS], views[Y]));
    return ptk_start_norm_forward(simt, ptk_groups_for_subgroups(a->rows.capacity), 0, views[OFFSETS], views[X],
                                  views[GAIN], views[BIAS], views[Y], views[STATISTICS], args);
}

PTK_PLAN(norm_backward)
{
    enum { X = 1, GAIN, STATISTICS, DY, DX, DGAIN, DBIAS };
    const ptk_view *views = launch->buffers;
    const ptk_norm_args *a = launch->args;
    const ptk_row_norm_args args = describe_rows(
        simt, a, PTK_WIDTH(a->cols, views[X], views[GAIN], views[DY], views[DX], views[DGAIN], views[DBIAS]));
    const ptk_spans spans = {views[OFFSETS], a->rows, a->by_segment, a->groups};
    ptk_sum dgain = {.result = views[DGAIN], .accumulate = PTK_ACCUMULATES(*a, PTK_NORM_GAIN)};
    ptk_sum dbias = {.result = views[DBIAS], .accumulate = PTK_ACCUMULATES(*a, PTK_NORM_BIAS)};
    if (args.is_held) {
        const ptk_split split = ptk_choose_split(a->rows, MOST_NORM_PARTS, LEAST_NORM_ROWS);
        PTK_TRY(ptk_prepare_sum(simt, &dgain, split, spans.count, a->cols));
        PTK_TRY(ptk_prepare_sum(simt, &dbias, split, spans.count, a->cols));
        PTK_TRY(ptk_start_held_norm_backward(simt, split.parts * (a->by_segment ? a->rows.segments : 1),
                                             sizeof(float[2][PTK_HELD_QUADS][PTK_QUAD]) * (size_t)ptk_group_size(simt),
                                             views[OFFSETS], views[X], views[GAIN], views[STATISTICS], views[DY],
                                             views[DX], dgain.written, dbias.written,
                                             (ptk_norm_gradient_args){*a, split, dgain.to, dbias.to}));
    } else {
        if (views[DX].buffer)
            PTK_TRY(ptk_start_norm_backward(simt, ptk_groups_for_subgroups(a->rows.capacity), 0, views[OFFSETS],
                                            views[X], views[GAIN], views[STATISTICS], views[DY], views[DX], args));
        const ptk_columns columns = {views[DY], a->y_type, a->cols, views[X], views[STATISTICS], a->x_type};
        PTK_TRY(ptk_sum_columns(simt, spans, columns, &dbias, &dgain));
    }
    return ptk_finish_sums(simt, spans, &dbias, &dgain);
}

ptk_status ptk_move_rows(ptk_simt *simt, ptk_view offsets, ptk_view order, ptk_view from, ptk_view segment_rows,
                         ptk_view to, ptk_copy_args a)
{
    const ptk_move_args move = {a, PTK_WIDTH(a.cols, from, segment_rows, to),
                                (int32_t)ptk_ceil_div(a.cols, PTK_PIECE_COLS)};
    return ptk_start_move_rows(simt, ptk_groups_for_subgroups(a.rows.capacity * move.pieces), 0, offsets, order, from,
                               segment_rows, to, move);
}

PTK_PLAN(copy_rows)
{
    enum { ORDER = 1, FROM, TO };
    const ptk_view *views = launch->buffers;
    ptk_copy_args a = *(const ptk_copy_args *)launch->args;
    if (!views[OFFSETS].buffer && !views[ORDER].buffer) {
        a.cols *= a.rows.capacity;
        a.rows.capacity = 1;
    }
    if (a.cols < simt->device->lanes) /* most of a subgroup would idle */
        return ptk_start_items(simt, launch);
    return ptk_move_rows(simt, views[OFFSETS], views[ORDER], views[FROM], PTK_NO_VIEW, views[TO], a);
}

PTK_PLAN(chunk_squares)
{
    enum { CHUNKS, X, SUMS };
    const ptk_view *views = launch->buffers;
    return ptk_start_chunk_squares(simt, ptk_groups_for_subgroups(launch->items), 0, views[CHUNKS], views[X],
                                   views[SUMS], *(const ptk_rows *)launch->args);
}

PTK_PLAN(lamb_step)
{
    enum { CHUNKS, TENSORS, HYPER, DIRECTIONS, WEIGHT_SQUARES, DIRECTION_SQUARES, WEIGHTS };
    const ptk_view *views = launch->buffers;
    return ptk_start_lamb_step(simt, ptk_groups_for_subgroups(launch->items), 0, views[CHUNKS], views[TENSORS],
                               views[HYPER], views[DIRECTIONS], views[WEIGHT_SQUARES], views[DIRECTION_SQUARES],
                               views[WEIGHTS], *(const ptk_rows *)launch->args);
}
