#include "ops/losses/losses.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { LOGITS = PTK_LOSS_LOGITS, LABELS, SCALE };

static ptk_status infer(ptk_call *call)
{
    const int64_t rows = ptk_call_rows(call).capacity;
    PTK_TRY(ptk_expect(call, LOGITS, "logits", PTK_F32, ptk_shape_count(&call->in[LOGITS].shape)));
    PTK_TRY(ptk_expect(call, LABELS, "labels", PTK_I32, rows));
    PTK_TRY(ptk_expect(call, SCALE, "scale", PTK_F32, 1));
    call->out[0].shape = ptk_matrix(PTK_F32, rows, 1);
    ptk_call_save(call, PTK_BIT(LOGITS) | PTK_BIT(LABELS) | PTK_BIT(SCALE));
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_matrix_args a = ptk_call_matrix_args(call);
    return ptk_launch_cross_entropy_forward(queue, a.rows.capacity, in[0].values, in[LOGITS].values, in[LABELS].values,
                                            in[SCALE].values, call->out[0].values, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_matrix_args a = ptk_call_matrix_args(call);
    return ptk_launch_cross_entropy_backward(queue, a.rows.capacity, in[0].values, in[LOGITS].values, in[LABELS].values,
                                             in[SCALE].values, call->out[0].gradient, in[LOGITS].gradient, a);
}

const ptk_op ptk_op_cross_entropy = {
    .name = "cross_entropy",
    .differentiable = PTK_BIT(LOGITS),
    .infer = infer,
    .forward = forward,
    .backward = backward,
};

enum { CLASS_WEIGHTS = SCALE + 1 };

static ptk_entropy_args make_entropy_args(const ptk_call *call)
{
    const int64_t pixels = ptk_call_cols(call, LABELS);
    return (ptk_entropy_args){ptk_call_rows(call), pixels, ptk_ceil_div(pixels, PTK_ENTROPY_PIXELS),
                              (int32_t)ptk_max(1, ptk_shape_count(&call->in[CLASS_WEIGHTS].shape)),
                              call->in[LOGITS].accumulate};
}

static ptk_status infer_pixels(ptk_call *call)
{
    const ptk_entropy_args a = make_entropy_args(call);
    PTK_TRY(ptk_expect(call, CLASS_WEIGHTS, "weights", PTK_F32, a.classes));
    PTK_TRY(ptk_expect(call, LABELS, "labels", PTK_I32, a.rows.capacity * a.pixels));
    PTK_TRY(ptk_expect(call, LOGITS, "logits", PTK_F32, a.rows.capacity * a.pixels * a.classes));
    PTK_TRY(ptk_expect(call, SCALE, "scale", PTK_F32, 1));
    call->out[0].shape = ptk_matrix(PTK_F32, a.rows.capacity, a.parts);
    call->out[1].shape = ptk_matrix(PTK_I32, a.rows.capacity, a.parts * a.classes * a.classes);
    ptk_call_save(call, PTK_BIT(LOGITS) | PTK_BIT(LABELS) | PTK_BIT(SCALE) | PTK_BIT(CLASS_WEIGHTS));
    return PTK_OK;
}

static ptk_status forward_pixels(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_entropy_args a = make_entropy_args(call);
    return ptk_launch_pixel_entropy_forward(queue, a.rows.capacity * a.parts, in[0].values, in[LOGITS].values,
                                            in[LABELS].values, in[SCALE].values, in[CLASS_WEIGHTS].values,
                                            out[0].values, out[1].values, a);
}

static ptk_status backward_pixels(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_entropy_args a = make_entropy_args(call);
    return ptk_launch_pixel_entropy_backward(queue, a.rows.capacity * a.pixels, in[0].values, in[LOGITS].values,
                                             in[LABELS].values, in[SCALE].values, in[CLASS_WEIGHTS].values,
                                             call->out[0].gradient, in[LOGITS].gradient, a);
}

const ptk_op ptk_op_pixel_entropy = {
    .name = "pixel_entropy",
    .differentiable = PTK_BIT(LOGITS),
    .infer = infer_pixels,
    .forward = forward_pixels,
    .backward = backward_pixels,
};
