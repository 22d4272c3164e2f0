#include "ops/linear/linear.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { X = PTK_LINEAR_X, WEIGHT, BIAS, RESIDUAL, GAINS };
enum { Y, SLOPE };

static ptk_linear_args make_args(const ptk_call *call)
{
    const ptk_linear_attributes *attributes = call->attributes;
    const int64_t groups = ptk_max(1, attributes->groups), blocks = attributes->by_segment ? 1 : groups;
    const int64_t inputs = ptk_max(1, ptk_call_cols(call, X) / blocks);
    const int64_t outputs = ptk_max(1, ptk_shape_count(&call->in[WEIGHT].shape) / (groups * inputs));
    return (ptk_linear_args){
        .rows = ptk_call_rows(call),
        .inputs = inputs,
        .outputs = outputs,
        .groups = groups,
        .x_cols = blocks * inputs,
        .y_cols = blocks * outputs,
        .by_segment = attributes->by_segment,
        .transposed = attributes->transposed,
        .activation = attributes->activation,
        .x_type = call->in[X].shape.type,
        .y_type = attributes->type,
        .accumulate = ptk_call_accumulate(call),
    };
}

static ptk_status infer(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    const ptk_linear_args a = make_args(call);
    const ptk_shape y = ptk_matrix(a.y_type, a.rows.capacity, a.y_cols);
    PTK_TRY(ptk_expect(call, X, "x", a.x_type, a.rows.capacity * a.x_cols));
    PTK_TRY(ptk_expect(call, WEIGHT, "weight", PTK_F32, a.groups * a.outputs * a.inputs));
    PTK_TRY(ptk_expect_if_present(call, BIAS, "bias", PTK_F32, a.groups * a.outputs));
    PTK_TRY(ptk_expect_if_present(call, RESIDUAL, "residual", y.type, ptk_shape_count(&y)));
    if (a.by_segment && a.groups > a.rows.segments)
        return ptk_fail(PTK_ERR_ARGUMENT, "there are more weight groups than segments");

    call->out[Y].shape = y;
    call->row_use = (ptk_row_use){PTK_BIT(X) | PTK_BIT(RESIDUAL), .counts_segments = a.by_segment};
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(WEIGHT));
    if (a.activation != PTK_IDENTITY && call->training) {
        const bool output_tells_slope = a.activation != PTK_GELU && !ptk_present(&call->in[RESIDUAL]);
        call->out[output_tells_slope ? Y : SLOPE] = (ptk_operand){.shape = y, .saved = true};
        call->backward_workspace = ptk_shape_bytes(&y);
    }
    return PTK_OK;
}

static double count_flops(const ptk_call *call)
{
    const ptk_linear_args a = make_args(call);
    return 2.0 * (double)(a.rows.capacity * a.y_cols) * (double)a.inputs;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_linear_args a = make_args(call);
    return ptk_launch_linear_forward(queue, a.rows.capacity * a.y_cols, in[0].values, in[X].values, in[WEIGHT].values,
                                     in[BIAS].values, in[RESIDUAL].values, out[Y].values, out[SLOPE].values,
                                     in[WEIGHT].rounded, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_linear_args a = make_args(call);
    const ptk_view dz = a.activation == PTK_IDENTITY ? out[Y].gradient : call->workspace;
    if (a.activation != PTK_IDENTITY && !call->resumes) {
        const bool has_slope = ptk_present(&out[SLOPE]);
        const ptk_activation_args args = {a.rows, a.y_cols, a.y_type, has_slope ? PTK_IDENTITY : a.activation};
        PTK_TRY(ptk_launch_activation_backward(queue, a.rows.capacity * a.y_cols, in[0].values,
                                               out[has_slope ? SLOPE : Y].values, out[Y].gradient, dz, args));
    }
    if (in[X].gradient.buffer)
        PTK_TRY(ptk_launch_linear_backward_input(queue, a.rows.capacity * a.x_cols, in[0].values, dz, in[WEIGHT].values,
                                                 in[X].gradient, in[WEIGHT].rounded, a));
    if (!in[WEIGHT].gradient.buffer && !in[BIAS].gradient.buffer)
        return PTK_OK;
    return ptk_launch_linear_backward_weight(queue, a.groups * a.outputs * (a.inputs + 1), in[0].values, in[X].values,
                                             dz, in[WEIGHT].gradient, in[BIAS].gradient, a);
}

const ptk_op ptk_op_linear = {
    .name = "linear",
    .attribute_size = sizeof(ptk_linear_attributes),
    .differentiable = PTK_BIT(X) | PTK_BIT(WEIGHT) | PTK_BIT(BIAS),
    .addend = RESIDUAL,
    .overwritable = RESIDUAL,
    .splits_backward = true,
    .infer = infer,
    .flops = count_flops,
    .forward = forward,
    .backward = backward,
};

static ptk_status infer_int8(ptk_call *call)
{
    PTK_TRY(infer(call));
    const ptk_linear_args a = make_args(call);
    if (a.x_type != PTK_BF16 || a.x_cols != a.inputs)
        return ptk_fail(PTK_ERR_ARGUMENT, "x must be bf16, without blocks of columns");
    return ptk_expect(call, GAINS, "gains", PTK_F32, a.inputs);
}

static ptk_status forward_int8(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_linear_args a = make_args(call);
    return ptk_launch_linear_int8(queue, a.rows.capacity * a.outputs, in[0].values, in[X].values, in[WEIGHT].values,
                                  in[BIAS].values, in[RESIDUAL].values, in[GAINS].values, call->out[Y].values, a);
}

const ptk_op ptk_op_linear_int8 = {
    .name = "linear_int8",
    .attribute_size = sizeof(ptk_linear_attributes),
    .overwritable = RESIDUAL,
    .infer = infer_int8,
    .flops = count_flops,
    .forward = forward_int8,
};
