/* Linear layers as products. */
#include "backends/simt/launch/product.h"

enum { OFFSETS, MOST_WEIGHT_PARTS = 64 };

static ptk_factor x_like(ptk_view values, const ptk_linear_args *a)
{
    return ptk_rows_factor(values, a->x_type, a->x_cols / a->inputs, a->inputs);
}

static ptk_factor y_like(ptk_view values, const ptk_linear_args *a)
{
    return ptk_rows_factor(values, a->y_type, a->y_cols / a->outputs, a->outputs);
}

static ptk_factor weight_like(ptk_view values, ptk_view rounded, const ptk_linear_args *a)
{
    return ptk_stacked_factor(rounded.buffer ? rounded : values, rounded.buffer ? a->x_type : PTK_F32, a->groups,
                              a->transposed ? a->inputs : a->outputs, a->transposed ? a->outputs : a->inputs);
}

static ptk_spans row_spans(ptk_view offsets, const ptk_linear_args *a)
{
    return (ptk_spans){offsets, a->rows, a->by_segment, a->by_segment ? a->rows.segments : a->groups};
}

PTK_PLAN(linear_forward)
{
    enum { X = 1, WEIGHT, BIAS, RESIDUAL, Y, SLOPE, ROUNDED };
    const ptk_view *views = launch->buffers;
    const ptk_linear_args *a = launch->args;
    if (!ptk_has_tiles(simt, a->x_type))
        return ptk_start_items(simt, launch);
    const ptk_factor weight = weight_like(views[WEIGHT], views[ROUNDED], a);
    return ptk_multiply_rows(simt, (ptk_product){
                                       .spans = row_spans(views[OFFSETS], a),
                                       .type = a->x_type,
                                       .left = x_like(views[X], a),
                                       .right = a->transposed ? ptk_across(weight) : weight,
                                       .out = y_like(views[Y], a),
                                       .bias = views[BIAS],
                                       .residual = views[RESIDUAL],
                                       .slope = views[SLOPE],
                                       .activation = a->activation,
                                   });
}

PTK_PLAN(activation_backward)
{
    enum { SAVED = 1, DY, DZ };
    const ptk_view *views = launch->buffers;
    const ptk_activation_args *a = launch->args;
    const int width = PTK_WIDTH(a->cols, views[SAVED], views[DY], views[DZ]);
    return ptk_start_activation_backward(simt, ptk_groups_for_threads(simt, launch->items / width), 0, views[OFFSETS],
                                         views[SAVED], views[DY], views[DZ], (ptk_slope_args){*a, width});
}

PTK_PLAN(linear_backward_input)
{
    enum { DZ = 1, WEIGHT, DX, ROUNDED };
    const ptk_view *views = launch->buffers;
    const ptk_linear_args *a = launch->args;
    if (!ptk_has_tiles(simt, a->x_type))
        return ptk_start_items(simt, launch);
    const ptk_factor weight = weight_like(views[WEIGHT], views[ROUNDED], a);
    return ptk_multiply_rows(simt, (ptk_product){
                                       .spans = row_spans(views[OFFSETS], a),
                                       .type = a->x_type,
                                       .left = y_like(views[DZ], a),
                                       .right = a->transposed ? weight : ptk_across(weight),
                                       .out = x_like(views[DX], a),
                                       .accumulate = PTK_ACCUMULATES(*a, PTK_LINEAR_X),
                                   });
}

PTK_PLAN(linear_backward_weight)
{
    enum { X = 1, DZ, DWEIGHT, DBIAS };
    const ptk_view *views = launch->buffers;
    const ptk_linear_args *a = launch->args;
    if (!ptk_has_tiles(simt, a->x_type))
        return ptk_start_items(simt, launch);
    const ptk_factor x = ptk_across(x_like(views[X], a)), dz = ptk_across(y_like(views[DZ], a));
    const ptk_product product = {
        .spans = {views[OFFSETS], a->rows, a->by_segment, a->groups},
        .type = a->x_type,
        .left = a->transposed ? x : dz,
        .right = a->transposed ? dz : x,
        .out = weight_like(views[DWEIGHT], PTK_NO_VIEW, a),
        .accumulate = PTK_ACCUMULATES(*a, PTK_LINEAR_WEIGHT),
    };
    const ptk_spans bias_spans = {views[OFFSETS], a->rows, a->by_segment, a->by_segment ? a->groups : 1};
    ptk_sum dweight, dbias = {.result = views[DBIAS], .accumulate = PTK_ACCUMULATES(*a, PTK_LINEAR_BIAS)};
    /* The product sums dz on the way, if that is its left operand and is not rounded for it. */
    const bool sums_dz = views[DWEIGHT].buffer && !a->transposed && a->x_type == a->y_type;
    PTK_TRY(ptk_multiply_over_rows(simt, product, ptk_count_filling_parts(simt, product.out, MOST_WEIGHT_PARTS),
                                   &dweight, sums_dz ? &dbias : NULL));
    if (!sums_dz)
        PTK_TRY(ptk_sum_columns(simt, bias_spans,
                                (ptk_columns){.terms = views[DZ], .type = a->y_type, .cols = a->y_cols}, &dbias, NULL));
    return ptk_finish_sums(simt, bias_spans, &dweight, &dbias);
}
