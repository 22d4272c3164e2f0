#include "ops/edges/edges.h"

#include "ops/launch.h"

enum { HALVES = PTK_EDGE_HALVES, WEIGHTS, COUNTS };

static ptk_edges_args make_args(const ptk_call *call)
{
    return (ptk_edges_args){ptk_call_rows(call), *(const ptk_edge_layers *)call->attributes,
                            .accumulate = ptk_call_accumulate(call)};
}

static ptk_status check_layers(ptk_edge_layers layers)
{
    if (layers.first < 1 || layers.first > PTK_MOST_FIRST_WIDTH || layers.second < 1 ||
        layers.second > PTK_MOST_SECOND_WIDTH || layers.third < 1 || layers.third > PTK_MOST_THIRD_WIDTH)
        return ptk_fail(PTK_ERR_ARGUMENT, "the widths are %d, %d and %d, expected 1 up to %d, %d and %d", layers.first,
                        layers.second, layers.third, PTK_MOST_FIRST_WIDTH, PTK_MOST_SECOND_WIDTH, PTK_MOST_THIRD_WIDTH);
    if (layers.activation != PTK_RELU && layers.activation != PTK_ELU && layers.activation != PTK_SELU)
        return ptk_fail(PTK_ERR_ARGUMENT, "the activation must be ReLU, ELU or SELU");
    return PTK_OK;
}

static ptk_status infer(ptk_call *call)
{
    const ptk_edges_args a = make_args(call);
    PTK_TRY(check_layers(a.layers));
    PTK_TRY(ptk_expect(call, HALVES, "halves", PTK_F32, a.rows.capacity * 2 * a.layers.first));
    PTK_TRY(ptk_expect(call, WEIGHTS, "weights", PTK_F32, ptk_place_edge_layers(a.layers).end));
    PTK_TRY(ptk_expect_if_present(call, COUNTS, "m", PTK_F32, a.rows.capacity));
    call->out[0].shape = ptk_matrix(PTK_F32, a.rows.capacity, a.layers.third);
    call->backward_workspace = (size_t)ptk_weight_sums(a, a.rows.segments, 0) * sizeof(float);
    ptk_call_save(call, PTK_BIT(HALVES) | PTK_BIT(WEIGHTS) | PTK_BIT(COUNTS));
    return PTK_OK;
}

static double count_flops(const ptk_call *call)
{
    const ptk_edges_args a = make_args(call);
    const double rows = (double)a.rows.capacity, senders = rows / (double)a.rows.segments - 1;
    return 2 * rows * fmax(0, senders) * a.layers.second * (a.layers.first + a.layers.third);
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_edges_args a = make_args(call);
    return ptk_launch_edges_forward(queue, a.rows.capacity, in[0].values, in[HALVES].values, in[WEIGHTS].values,
                                    in[COUNTS].values, call->out[0].values, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_edges_args a = make_args(call);
    PTK_TRY(ptk_launch_edges_backward(queue, a.rows.segments * PTK_EDGE_PARTS, in[0].values, in[HALVES].values,
                                      in[WEIGHTS].values, in[COUNTS].values, call->out[0].gradient, call->workspace,
                                      a));
    return ptk_launch_edges_totals(queue, ptk_place_edge_layers(a.layers).end + a.rows.capacity * a.layers.first,
                                   in[0].values, call->workspace, in[HALVES].gradient, in[WEIGHTS].gradient, a);
}

const ptk_op ptk_op_edges = {
    .name = "edges",
    .attribute_size = sizeof(ptk_edge_layers),
    .differentiable = PTK_BIT(HALVES) | PTK_BIT(WEIGHTS),
    .infer = infer,
    .flops = count_flops,
    .forward = forward,
    .backward = backward,
};
