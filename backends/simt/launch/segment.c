/* Between the rows of a segment and the segment as a whole. Pooling is a float32 product. */
#include "backends/simt/launch/product.h"

enum { OFFSETS, X };
/* Not fitted to the number of segments, so that an event's result does not depend on its batch. */
enum { MOST_POOL_PARTS = 8 };

static ptk_spans each_segment(const ptk_kernel_launch *launch, ptk_rows rows)
{
    return (ptk_spans){launch->buffers[OFFSETS], rows, true, rows.segments};
}

PTK_PLAN(segment_sum)
{
    enum { SUMS = 2 };
    const ptk_segment_args *a = launch->args;
    const ptk_spans spans = each_segment(launch, a->rows);
    const ptk_columns columns = {.terms = launch->buffers[X], .type = a->type, .cols = a->cols};
    ptk_sum sums = {.result = launch->buffers[SUMS], .accumulate = a->add};
    PTK_TRY(ptk_sum_columns(simt, spans, columns, &sums, NULL));
    return ptk_finish_sums(simt, spans, &sums, NULL);
}

PTK_PLAN(segment_broadcast)
{
    enum { SHARED = 2, Y };
    const ptk_view *views = launch->buffers;
    const ptk_segment_args *a = launch->args;
    return ptk_move_rows(simt, views[OFFSETS], PTK_NO_VIEW, views[X], views[SHARED], views[Y],
                         (ptk_copy_args){a->rows, a->cols, a->type, a->type, false, a->add});
}

PTK_PLAN(segment_softmax_forward)
{
    enum { Y = 2 };
    const ptk_view *views = launch->buffers;
    return ptk_start_softmax_forward(simt, launch->items, sizeof(float[2][PTK_SUBGROUPS]), views[OFFSETS], views[X],
                                     views[Y], *(const ptk_softmax_args *)launch->args);
}

PTK_PLAN(segment_softmax_backward)
{
    enum { Y = 1, DY, DX };
    const ptk_view *views = launch->buffers;
    return ptk_start_softmax_backward(simt, launch->items, sizeof(float[PTK_SUBGROUPS]), views[OFFSETS], views[Y],
                                      views[DY], views[DX], *(const ptk_softmax_args *)launch->args);
}

static ptk_factor x_like(ptk_view values, const ptk_pool_args *a)
{
    return ptk_rows_factor(values, a->type, 1, a->cols);
}

static ptk_factor weights_like(ptk_view values, const ptk_pool_args *a)
{
    return ptk_rows_factor(values, PTK_F32, 1, a->heads);
}

static ptk_factor pooled_like(ptk_view values, const ptk_pool_args *a)
{
    return ptk_stacked_factor(values, PTK_F32, a->rows.segments, a->heads, a->cols);
}

static ptk_product pool_product(const ptk_kernel_launch *launch, ptk_factor left, ptk_factor right, ptk_factor out,
                                int32_t accumulate)
{
    const ptk_spans spans = each_segment(launch, ((const ptk_pool_args *)launch->args)->rows);
    return (ptk_product){
        .spans = spans, .type = PTK_F32, .left = left, .right = right, .out = out, .accumulate = accumulate};
}

PTK_PLAN(segment_pool_forward)
{
    enum { WEIGHTS = 2, Y };
    const ptk_view *views = launch->buffers;
    const ptk_pool_args *a = launch->args;
    const ptk_product product = pool_product(launch, ptk_across(weights_like(views[WEIGHTS], a)),
                                             ptk_across(x_like(views[X], a)), pooled_like(views[Y], a), false);
    ptk_sum y;
    PTK_TRY(ptk_multiply_over_rows(simt, product, MOST_POOL_PARTS, &y, NULL));
    return ptk_finish_sums(simt, product.spans, &y, NULL);
}

PTK_PLAN(segment_pool_backward)
{
    enum { WEIGHTS = 2, DY, DX, DWEIGHTS };
    const ptk_view *views = launch->buffers;
    const ptk_pool_args *a = launch->args;
    const ptk_factor dy = pooled_like(views[DY], a);
    PTK_TRY(ptk_multiply_rows(simt, pool_product(launch, weights_like(views[WEIGHTS], a), ptk_across(dy),
                                                 x_like(views[DX], a), PTK_ACCUMULATES(*a, PTK_POOL_X))));
    return ptk_multiply_rows(simt, pool_product(launch, x_like(views[X], a), dy, weights_like(views[DWEIGHTS], a),
                                                PTK_ACCUMULATES(*a, PTK_POOL_WEIGHTS)));
}
