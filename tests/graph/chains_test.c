/* Chained plans against plain ones, on random graphs that mix what may share a chain with what may not. */
#include "backends/cpu/backend.h"
#include "base/random.h"
#include "graph/layout.h"
#include "graph/plan.h"
#include "ops/bins/bins.h"
#include "ops/gate/gate.h"
#include "ops/linear/linear.h"
#include "ops/norm/norm.h"
#include "ops/permute/permute.h"
#include "ops/segment/segment.h"
#include "test_queue.h"

#include <math.h>
#include <stdio.h>

enum { ROWS = 500, COLS = 20, BIN = 50, SEGMENTS = ROWS / BIN, NODES = 24 };

typedef struct network {
    ptk_random random;
    ptk_parameters parameters;
    ptk_graph graph;
    ptk_tensor *offsets[2], *order, *tensors[NODES + 1];
    int count;
} network;

static int draw_below(network *n, int bound)
{
    return (int)ptk_random_below(&n->random, (uint64_t)bound);
}

static ptk_tensor *new_weight(network *n, int64_t rows)
{
    ptk_parameter weight = {.shape = ptk_matrix(PTK_F32, rows, COLS), .initialiser = {PTK_INIT_UNIFORM, 0.3}};
    snprintf(weight.name, sizeof weight.name, "w%d", n->parameters.count);
    return ptk_graph_parameter(&n->graph, &weight);
}

static ptk_tensor *add_linear(network *n, ptk_tensor *x, ptk_tensor *residual, int groups)
{
    const ptk_linear_attributes attributes = {.groups = groups, .by_segment = groups > 1, .activation = PTK_ELU};
    ptk_tensor *weight = new_weight(n, (int64_t)groups * COLS);
    return PTK_APPLY(&n->graph, ptk_op_linear, &attributes, x->offsets, x, weight, NULL, residual);
}

static ptk_tensor *add_any_node(network *n)
{
    ptk_graph *graph = &n->graph;
    ptk_tensor *x = n->tensors[n->count - 1], *other = n->tensors[draw_below(n, n->count)];
    const ptk_permute_attributes permute = {.inverse = draw_below(n, 2)};
    const ptk_norm_attributes norm = {.epsilon = 1, .centred = true};
    ptk_tensor *part;
    switch (draw_below(n, 9)) {
    case 0:
        return PTK_APPLY(graph, ptk_op_permute, &permute, n->offsets[draw_below(n, 2)], other, n->order);
    case 1:
        return PTK_APPLY(graph, ptk_op_norm, &norm, x->offsets, x, new_weight(n, 1));
    case 2:
        return PTK_APPLY(graph, ptk_op_silu_gate, NULL, x->offsets, other, x);
    case 3:
        return add_linear(n, x, other, SEGMENTS - 1);
    case 4:
        part = PTK_APPLY(graph, ptk_op_segment_sum, NULL, x->offsets, other);
        return PTK_APPLY(graph, ptk_op_segment_add, NULL, x->offsets, x, part);
    case 5:
        part = PTK_APPLY(graph, ptk_op_bin_adjacency, &(ptk_bin_attributes){BIN}, x->offsets, other);
        return PTK_APPLY(graph, ptk_op_bin_product, &(ptk_bin_product_attributes){1}, x->offsets, x, part);
    case 6: /* of parameters alone */
        part = add_linear(n, new_weight(n, SEGMENTS), NULL, 1);
        return PTK_APPLY(graph, ptk_op_segment_add, NULL, x->offsets, x, part);
    default:
        return add_linear(n, x, permute.inverse ? other : NULL, 1);
    }
}

static ptk_tensor *add_plain_layer(network *n)
{
    return add_linear(n, n->tensors[n->count - 1], NULL, 1);
}

static void build(network *n, ptk_queue *queue, uint64_t seed, ptk_tensor *add_node(network *))
{
    *n = (network){.random = ptk_random_stream(seed, 0), .count = 1};
    ptk_graph_start(&n->graph, &n->parameters, false);
    for (int o = 0; o < 2; o++)
        n->offsets[o] = ptk_graph_input(&n->graph, ptk_matrix(PTK_I32, SEGMENTS + 1, 1), NULL);
    n->order = ptk_graph_input(&n->graph, ptk_matrix(PTK_I32, ROWS, 1), NULL);
    n->tensors[0] = ptk_graph_input(&n->graph, ptk_matrix(PTK_F32, ROWS, COLS), n->offsets[0]);
    for (; n->count <= NODES; n->count++)
        n->tensors[n->count] = add_node(n);
    ptk_tensor_keep(n->tensors[NODES], "last");
    assert_ok(ptk_parameters_place(&n->parameters, ptk_queue_device(queue)));
    assert_ok(ptk_parameters_initialise(&n->parameters, queue, seed));
}

static void release(network *n)
{
    ptk_graph_release(&n->graph);
    ptk_parameters_release(&n->parameters);
}

/* The second offsets have the same lengths as the first, in reverse. Returns the live rows. */
static int32_t write_inputs(const network *n, const ptk_plan *plan)
{
    ptk_random random = n->random;
    int32_t *first = ptk_plan_input(plan, n->offsets[0]), *second = ptk_plan_input(plan, n->offsets[1]);
    first[0] = 0;
    for (int s = 0; s < SEGMENTS; s++)
        first[s + 1] = first[s] + (int32_t)ptk_random_below(&random, BIN + 1);
    const int32_t live = first[SEGMENTS];
    for (int s = 0; s <= SEGMENTS; s++)
        second[s] = live - first[SEGMENTS - s];
    int32_t *order = ptk_plan_input(plan, n->order);
    for (int32_t row = 0; row < live; row++)
        order[row] = live - 1 - row;
    float *x = ptk_plan_input(plan, n->tensors[0]);
    for (int i = 0; i < live * COLS; i++)
        x[i] = (float)ptk_random_normal(&random);
    return live;
}

static void compute(network *n, ptk_queue *queue, bool may_chain, float *y)
{
    ptk_plan *plan;
    n->graph.may_chain = may_chain;
    assert_ok(ptk_plan_create(&n->graph, NULL, queue, &plan));
    const int32_t live = write_inputs(n, plan);
    assert_ok(ptk_plan_run(plan, NULL));
    assert_ok(ptk_plan_read(plan, n->tensors[NODES], live, y));
    ptk_plan_destroy(plan);
}

static void chains_change_no_bit(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        ptk_queue *queue = test_queue_open(&ptk_backend_cpu);
        assert_ok(ptk_queue_give_threads(queue, &(ptk_host_threads){.count = 1 + (int)(seed % 4)}));
        network n;
        float plain[ROWS * COLS] = {0}, chained[ROWS * COLS] = {0};
        build(&n, queue, seed, add_any_node);
        compute(&n, queue, false, plain);
        compute(&n, queue, true, chained);
        for (int i = 0; i < ROWS * COLS; i++)
            assert_true(isfinite(plain[i]));
        assert_memory_equal(chained, plain, sizeof plain);
        release(&n);
        test_queue_close(queue);
    }
}

static void what_stays_within_a_chain_takes_no_room_and_cannot_be_timed(void **state)
{
    (void)state;
    ptk_queue *queue = test_queue_open(&ptk_backend_cpu);
    network n;
    size_t plain, chained;
    build(&n, queue, 0, add_plain_layer);
    assert_ok(ptk_plan_measure(&n.graph, NULL, ptk_queue_device(queue), &plain));
    n.graph.may_chain = true;
    assert_ok(ptk_plan_measure(&n.graph, NULL, ptk_queue_device(queue), &chained));
    assert_true(chained + sizeof(float[ROWS][COLS]) <= plain);

    ptk_plan *plan;
    assert_ok(ptk_plan_create(&n.graph, NULL, queue, &plan));
    write_inputs(&n, plan);
    assert_fails(ptk_plan_run(plan, &(ptk_run_options){.profile = &(ptk_profile){0}}), PTK_ERR_ARGUMENT, "chains");
    ptk_plan_destroy(plan);
    release(&n);
    test_queue_close(queue);
}

enum { HUGE_BIN = 65536 };

static ptk_tensor *add_huge_bin(network *n)
{
    ptk_tensor *x = n->tensors[n->count - 1];
    ptk_tensor *links = PTK_APPLY(&n->graph, ptk_op_bin_adjacency, &(ptk_bin_attributes){HUGE_BIN}, x->offsets, x);
    return PTK_APPLY(&n->graph, ptk_op_bin_product, &(ptk_bin_product_attributes){1}, x->offsets, x, links);
}

static void a_window_has_no_more_rows_than_the_graph(void **state)
{
    (void)state;
    ptk_queue *queue = test_queue_open(&ptk_backend_cpu);
    network n;
    ptk_layout layout;
    build(&n, queue, 0, add_huge_bin);
    n.graph.may_chain = true;
    assert_ok(ptk_layout_build(&layout, &n.graph, NULL, ptk_queue_device(queue)));
    assert_int_equal(layout.window_bytes / sizeof(float[ROWS][HUGE_BIN]), 1);
    ptk_layout_release(&layout);
    release(&n);
    test_queue_close(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_change_no_bit),
        cmocka_unit_test(what_stays_within_a_chain_takes_no_room_and_cannot_be_timed),
        cmocka_unit_test(a_window_has_no_more_rows_than_the_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
