#include "ops/losses/losses.h"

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
