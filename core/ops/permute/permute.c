#include "ops/permute/permute.h"

#include "ops/launch.h"

enum { X = 1, ORDER };

static ptk_status infer(ptk_call *call)
{
    const ptk_permute_attributes *attributes = call->attributes;
    const int64_t rows = ptk_call_rows(call).capacity;
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    PTK_TRY(ptk_expect_if_present(call, ORDER, "order", PTK_I32, rows));
    call->out[0].shape = ptk_matrix(attributes->type, rows, ptk_call_cols(call, X));
    const bool has_order = ptk_present(&call->in[ORDER]), gathers = has_order && !attributes->inverse;
    call->row_use = (ptk_row_use){PTK_BIT(ORDER) | (gathers ? 0 : PTK_BIT(X)), .scatters = has_order && !gathers};
    ptk_call_save(call, PTK_BIT(ORDER));
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_permute_attributes *attributes = call->attributes;
    const ptk_operand *in = call->in, *y = call->out;
    const ptk_copy_args a = {ptk_call_rows(call), ptk_call_cols(call, X), in[X].shape.type,
                             y->shape.type,       attributes->inverse,    false};
    return ptk_launch_copy_rows(queue, ptk_shape_count(&y->shape), in[0].values, in[ORDER].values, in[X].values,
                                y->values, a);
}

static ptk_status copy_gradient(ptk_queue *queue, const ptk_call *call, int input, ptk_view order, bool scatter)
{
    const ptk_operand *x = &call->in[input], *y = call->out;
    const ptk_copy_args a = {ptk_call_rows(call), ptk_shape_cols(&y->shape), y->shape.type, x->shape.type, scatter,
                             x->accumulate};
    return ptk_launch_copy_rows(queue, ptk_shape_count(&y->shape), call->in[0].values, order, y->gradient, x->gradient,
                                a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_permute_attributes *attributes = call->attributes;
    return copy_gradient(queue, call, X, call->in[ORDER].values, !attributes->inverse);
}

ptk_status ptk_pass_gradient(ptk_queue *queue, const ptk_op *op, const ptk_call *call)
{
    if (!op->addend || !call->in[op->addend].gradient.buffer)
        return PTK_OK;
    return copy_gradient(queue, call, op->addend, PTK_NO_VIEW, false);
}

const ptk_op ptk_op_permute = {
    .name = "permute",
    .attribute_size = sizeof(ptk_permute_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer,
    .forward = forward,
    .backward = backward,
};
