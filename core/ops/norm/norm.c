#include "ops/norm/norm.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { X = PTK_NORM_X, GAIN, BIAS };
enum { Y, STATISTICS };

static ptk_norm_args make_args(const ptk_call *call)
{
    const ptk_norm_attributes *attributes = call->attributes;
    const int64_t heads = ptk_max(1, attributes->heads), cols = ptk_max(1, ptk_call_cols(call, X) / heads);
    const ptk_rows rows = ptk_call_rows(call);
    return (ptk_norm_args){
        .rows = {rows.capacity * heads, rows.segments},
        .cols = cols,
        .groups = attributes->by_segment ? ptk_max(1, ptk_shape_count(&call->in[GAIN].shape) / cols) : 1,
        .heads = heads,
        .epsilon = attributes->epsilon,
        .centred = attributes->centred,
        .by_segment = attributes->by_segment,
        .x_type = call->in[X].shape.type,
        .y_type = attributes->type,
        .accumulate = ptk_call_accumulate(call),
    };
}

static ptk_status infer(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    const ptk_norm_args a = make_args(call);
    const int64_t rows = ptk_call_rows(call).capacity;
    PTK_TRY(ptk_expect(call, X, "x", a.x_type, a.rows.capacity * a.cols));
    PTK_TRY(ptk_expect(call, GAIN, "gain", PTK_F32, a.groups * a.cols));
    PTK_TRY(ptk_expect_if_present(call, BIAS, "bias", PTK_F32, a.groups * a.cols));
    if (a.groups > a.rows.segments)
        return ptk_fail(PTK_ERR_ARGUMENT, "there are more rows of gains than segments");
    if (a.rows.capacity > INT32_MAX)
        return ptk_fail(PTK_ERR_ARGUMENT, "int32 offsets cannot count the heads of all rows");
    if (a.heads > 1)
        call->forward_workspace = call->backward_workspace = ptk_shape_bytes(&call->in[0].shape);
    call->out[Y].shape = ptk_matrix(a.y_type, rows, a.heads * a.cols);
    call->out[STATISTICS].shape = ptk_matrix(PTK_F32, rows, a.heads * PTK_NORM_STATISTICS);
    call->out[STATISTICS].saved = true;
    call->row_use = (ptk_row_use){PTK_BIT(X), .counts_segments = a.by_segment};
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(GAIN));
    return PTK_OK;
}

/* The kernels take each head for a row, and need offsets that count so. */
static ptk_status find_offsets(ptk_queue *queue, const ptk_call *call, ptk_norm_args a, ptk_view *offsets)
{
    *offsets = call->in[0].values;
    if (a.heads == 1 || !offsets->buffer)
        return PTK_OK;
    *offsets = call->workspace;
    return ptk_launch_offsets_of_heads(queue, a.rows.segments + 1, call->in[0].values, *offsets, a);
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_norm_args a = make_args(call);
    ptk_view offsets;
    PTK_TRY(find_offsets(queue, call, a, &offsets));
    return ptk_launch_norm_forward(queue, a.rows.capacity, offsets, in[X].values, in[GAIN].values, in[BIAS].values,
                                   out[Y].values, out[STATISTICS].values, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_norm_args a = make_args(call);
    ptk_view offsets;
    PTK_TRY(find_offsets(queue, call, a, &offsets));
    return ptk_launch_norm_backward(queue, a.groups * a.cols + a.rows.capacity, offsets, in[X].values, in[GAIN].values,
                                    out[STATISTICS].values, out[Y].gradient, in[X].gradient, in[GAIN].gradient,
                                    in[BIAS].gradient, a);
}

const ptk_op ptk_op_norm = {
    .name = "norm",
    .attribute_size = sizeof(ptk_norm_attributes),
    .differentiable = PTK_BIT(X) | PTK_BIT(GAIN) | PTK_BIT(BIAS),
    .overwritable = X,
    .infer = infer,
    .forward = forward,
    .backward = backward,
};
