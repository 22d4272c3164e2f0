#include "ops/gate/gate.h"

#include "ops/launch.h"

enum { GATE = PTK_GATE, OPEN, SHUT };

static int64_t count_entries(const ptk_call *call)
{
    return ptk_shape_count(&call->in[GATE].shape);
}

static ptk_status infer_silu(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, GATE, "gate"));
    PTK_TRY(ptk_expect(call, OPEN, "open", call->in[GATE].shape.type, count_entries(call)));
    call->out[0].shape = call->in[GATE].shape;
    call->row_use.inputs = PTK_BIT(GATE) | PTK_BIT(OPEN) | PTK_BIT(SHUT);
    ptk_call_save(call, PTK_BIT(GATE) | PTK_BIT(OPEN));
    return PTK_OK;
}

static ptk_status forward_silu(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    return ptk_launch_silu_gate_forward(queue, count_entries(call), in[0].values, in[GATE].values, in[OPEN].values,
                                        call->out[0].values, ptk_call_matrix_args(call));
}

static ptk_status backward_silu(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    return ptk_launch_silu_gate_backward(queue, count_entries(call), in[0].values, in[GATE].values, in[OPEN].values,
                                         call->out[0].gradient, in[GATE].gradient, in[OPEN].gradient,
                                         ptk_call_matrix_args(call));
}

const ptk_op ptk_op_silu_gate = {
    .name = "silu_gate",
    .differentiable = PTK_BIT(GATE) | PTK_BIT(OPEN),
    .overwritable = GATE,
    .infer = infer_silu,
    .forward = forward_silu,
    .backward = backward_silu,
};

static ptk_status infer_highway(ptk_call *call)
{
    PTK_TRY(infer_silu(call));
    PTK_TRY(ptk_expect(call, SHUT, "shut", call->in[GATE].shape.type, count_entries(call)));
    call->in[SHUT].saved = call->out[0].saved = true;
    return PTK_OK;
}

static ptk_status forward_highway(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    return ptk_launch_highway_forward(queue, count_entries(call), in[0].values, in[GATE].values, in[OPEN].values,
                                      in[SHUT].values, call->out[0].values, ptk_call_matrix_args(call));
}

static ptk_status backward_highway(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *y = call->out;
    return ptk_launch_highway_backward(queue, count_entries(call), in[0].values, in[GATE].values, in[OPEN].values,
                                       in[SHUT].values, y->values, y->gradient, in[GATE].gradient, in[OPEN].gradient,
                                       in[SHUT].gradient, ptk_call_matrix_args(call));
}

const ptk_op ptk_op_highway = {
    .name = "highway",
    .differentiable = PTK_BIT(GATE) | PTK_BIT(OPEN) | PTK_BIT(SHUT),
    .overwritable = GATE,
    .infer = infer_highway,
    .forward = forward_highway,
    .backward = backward_highway,
};
