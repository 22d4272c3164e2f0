/* Kernels in which a subgroup takes a row or a chunk: norms, copies and LAMB. */
#include "backends/simt/launch/sums.h"

enum { OFFSETS };

PTK_PLAN(norm_forward)
{
    enum { X = 1, GAIN, BIAS, Y, STATISTICS };
    const ptk_view *views = launch->buffers;
    const ptk_norm_args *a = launch->args;
    const ptk_row_norm_args args = {*a, PTK_WIDTH(a->cols, views[X], views[GAIN], views[BIAS], views[Y])};
    return ptk_start_norm_forward(simt, ptk_groups_for_subgroups(a->rows.capacity), 0, views[OFFSETS], views[X],
                                  views[GAIN], views[BIAS], views[Y], views[STATISTICS], args);
}

PTK_PLAN(norm_backward)
{
    enum { X = 1, GAIN, STATISTICS, DY, DX, DGAIN, DBIAS };
    const ptk_view *views = launch->buffers;
    const ptk_norm_args *a = launch->args;
    const ptk_row_norm_args args = {*a, PTK_WIDTH(a->cols, views[X], views[GAIN], views[DY], views[DX])};
    if (views[DX].buffer)
        PTK_TRY(ptk_start_norm_backward(simt, ptk_groups_for_subgroups(a->rows.capacity), 0, views[OFFSETS], views[X],
                                        views[GAIN], views[STATISTICS], views[DY], views[DX], args));
    const ptk_spans spans = {views[OFFSETS], a->rows, a->by_segment, a->groups};
    const ptk_columns columns = {views[DY], a->y_type, a->cols, views[X], views[STATISTICS], a->x_type};
    ptk_sum dgain = {.result = views[DGAIN], .accumulate = PTK_ACCUMULATES(*a, PTK_NORM_GAIN)};
    ptk_sum dbias = {.result = views[DBIAS], .accumulate = PTK_ACCUMULATES(*a, PTK_NORM_BIAS)};
    PTK_TRY(ptk_sum_columns(simt, spans, columns, &dbias, &dgain));
    return ptk_finish_sums(simt, spans, &dbias, &dgain);
}

PTK_PLAN(copy_rows)
{
    enum { ORDER = 1, FROM, TO };
    const ptk_view *views = launch->buffers;
    const ptk_copy_args *a = launch->args;
    if (a->cols < simt->device->lanes) /* most of a subgroup would idle */
        return ptk_start_items(simt, launch);
    return ptk_start_move_rows(simt, ptk_groups_for_subgroups(a->rows.capacity), 0, views[OFFSETS], views[ORDER],
                               views[FROM], PTK_NO_VIEW, views[TO],
                               (ptk_move_args){*a, PTK_WIDTH(a->cols, views[FROM], views[TO])});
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
