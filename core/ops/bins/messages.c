/* The graph within each bin, and messages along it. */
#include "ops/bins/bins.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { X = PTK_BIN_X, ADJACENCY };
enum { Y, SLOPES };

static ptk_bin_args make_args(const ptk_call *call, int64_t bin_size, int64_t heads)
{
    return (ptk_bin_args){
        .rows = ptk_call_rows(call),
        .cols = ptk_call_cols(call, X) / heads,
        .bin_size = bin_size,
        .heads = heads,
        .type = call->in[X].shape.type,
        .accumulate = ptk_call_accumulate(call),
    };
}

static double count_flops(ptk_bin_args a)
{
    return 2.0 * (double)(a.rows.capacity * a.heads * a.cols) * (double)a.bin_size;
}

static ptk_bin_args adjacency_args(const ptk_call *call)
{
    const ptk_bin_attributes *attributes = call->attributes;
    return make_args(call, attributes->bin_size, 1);
}

static double count_adjacency_flops(const ptk_call *call)
{
    return count_flops(adjacency_args(call));
}

static ptk_status infer_adjacency(ptk_call *call)
{
    const ptk_bin_args a = adjacency_args(call);
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, a.rows.capacity * a.cols));
    if (a.bin_size < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "bin_size must be at least 1");
    call->out[Y].shape = ptk_matrix(PTK_F32, a.rows.capacity, a.bin_size);
    call->row_use = (ptk_row_use){PTK_BIT(X), .longest_segment = a.bin_size};
    if (call->training)
        call->out[SLOPES] = (ptk_operand){.shape = call->out[Y].shape, .saved = true};
    ptk_call_save(call, PTK_BIT(X));
    return PTK_OK;
}

static ptk_status forward_adjacency(ptk_queue *queue, const ptk_call *call)
{
    const ptk_bin_args a = adjacency_args(call);
    return ptk_launch_bin_adjacency_forward(queue, a.rows.capacity * a.bin_size, call->in[0].values, call->in[X].values,
                                            call->out[Y].values, call->out[SLOPES].values, a);
}

static ptk_status backward_adjacency(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    return ptk_launch_bin_adjacency_backward(queue, ptk_shape_count(&in[X].shape), in[0].values, in[X].values,
                                             out[SLOPES].values, out[Y].gradient, in[X].gradient, adjacency_args(call));
}

const ptk_op ptk_op_bin_adjacency = {
    .name = "bin_adjacency",
    .attribute_size = sizeof(ptk_bin_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_adjacency,
    .flops = count_adjacency_flops,
    .forward = forward_adjacency,
    .backward = backward_adjacency,
};

static ptk_bin_args product_args(const ptk_call *call)
{
    const ptk_bin_product_attributes *attributes = call->attributes;
    const int64_t heads = ptk_max(1, attributes->heads);
    return make_args(call, ptk_call_cols(call, ADJACENCY) / heads, heads);
}

static double count_product_flops(const ptk_call *call)
{
    return count_flops(product_args(call));
}

static ptk_status infer_product(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    const ptk_bin_args a = product_args(call);
    PTK_TRY(ptk_expect(call, X, "x", a.type, a.rows.capacity * a.heads * a.cols));
    PTK_TRY(ptk_expect(call, ADJACENCY, "adjacency", PTK_F32, a.rows.capacity * a.heads * a.bin_size));
    call->out[Y].shape = call->in[X].shape;
    call->row_use = (ptk_row_use){PTK_BIT(X) | PTK_BIT(ADJACENCY), .longest_segment = a.bin_size};
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(ADJACENCY));
    return PTK_OK;
}

static ptk_status forward_product(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    return ptk_launch_bin_product_forward(queue, ptk_shape_count(&in[X].shape), in[0].values, in[X].values,
                                          in[ADJACENCY].values, call->out[Y].values, product_args(call));
}

static ptk_status backward_product(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_bin_args a = product_args(call);
    return ptk_launch_bin_product_backward(queue, a.rows.capacity * a.heads * (a.cols + a.bin_size), in[0].values,
                                           in[X].values, in[ADJACENCY].values, call->out[Y].gradient, in[X].gradient,
                                           in[ADJACENCY].gradient, a);
}

const ptk_op ptk_op_bin_product = {
    .name = "bin_product",
    .attribute_size = sizeof(ptk_bin_product_attributes),
    .differentiable = PTK_BIT(X) | PTK_BIT(ADJACENCY),
    .infer = infer_product,
    .flops = count_product_flops,
    .forward = forward_product,
    .backward = backward_product,
};
