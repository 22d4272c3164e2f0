/* Attention's weights within each bin. The products are those of ptk_op_bin_product, whose gradient by the adjacency is
 * a table of dot products: with keys for x and queries for dy, the scores. */
#include "ops/bins/bins.h"

#include "ops/launch.h"

enum { Q = 1, K };

static ptk_bin_args make_args(const ptk_call *call)
{
    const ptk_bin_attention_attributes *attributes = call->attributes;
    const int64_t head_size = ptk_call_cols(call, Q) / attributes->heads;
    return (ptk_bin_args){
        .rows = ptk_call_rows(call),
        .cols = head_size,
        .bin_size = attributes->bin_size,
        .heads = attributes->heads,
        .scale = 1.0f / sqrtf((float)head_size),
        .type = PTK_F32,
    };
}

static int64_t count_pair_items(ptk_bin_args a)
{
    return a.rows.capacity * a.heads * (a.cols + a.bin_size);
}

static ptk_status infer(ptk_call *call)
{
    const ptk_bin_attention_attributes *attributes = call->attributes;
    PTK_TRY(ptk_expect_floats(call, Q, "q"));
    if (attributes->bin_size < 1 || attributes->heads < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "bin_size and heads must be at least 1");
    const ptk_bin_args a = make_args(call);
    PTK_TRY(ptk_expect(call, Q, "q", PTK_F32, a.rows.capacity * a.heads * a.cols));
    PTK_TRY(ptk_expect(call, K, "k", PTK_F32, a.rows.capacity * a.heads * a.cols));
    call->out[0] = (ptk_operand){.shape = ptk_matrix(PTK_F32, a.rows.capacity, a.heads * a.bin_size), .saved = true};
    call->backward_workspace = ptk_shape_bytes(&call->out[0].shape);
    call->row_use = (ptk_row_use){PTK_BIT(Q) | PTK_BIT(K), .longest_segment = a.bin_size};
    ptk_call_save(call, PTK_BIT(Q) | PTK_BIT(K));
    return PTK_OK;
}

static double count_flops(const ptk_call *call)
{
    const ptk_bin_args a = make_args(call);
    return 2.0 * (double)(a.rows.capacity * a.heads * a.cols) * (double)a.bin_size;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_view weights = call->out[0].values;
    const ptk_bin_args a = make_args(call);
    PTK_TRY(ptk_launch_bin_product_backward(queue, count_pair_items(a), in[0].values, in[K].values, PTK_NO_VIEW,
                                            in[Q].values, PTK_NO_VIEW, weights, a));
    return ptk_launch_bin_softmax_forward(queue, a.rows.capacity * a.heads, in[0].values, weights, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *weights = call->out;
    const ptk_view dscores = call->workspace;
    ptk_bin_args a = make_args(call);
    a.add = in[Q].accumulate;
    a.accumulate = in[K].accumulate << PTK_BIN_X;
    PTK_TRY(ptk_launch_bin_softmax_backward(queue, a.rows.capacity * a.heads, in[0].values, weights->values,
                                            weights->gradient, dscores, a));
    if (in[Q].gradient.buffer)
        PTK_TRY(ptk_launch_bin_product_forward(queue, ptk_shape_count(&in[Q].shape), in[0].values, in[K].values,
                                               dscores, in[Q].gradient, a));
    return ptk_launch_bin_product_backward(queue, count_pair_items(a), in[0].values, in[K].values, dscores,
                                           in[Q].values, in[K].gradient, PTK_NO_VIEW, a);
}

const ptk_op ptk_op_bin_attention = {
    .name = "bin_attention",
    .attribute_size = sizeof(ptk_bin_attention_attributes),
    .differentiable = PTK_BIT(Q) | PTK_BIT(K),
    .infer = infer,
    .flops = count_flops,
    .forward = forward,
    .backward = backward,
};
