/* Declaring parameters, and what building a graph refuses. */
#include "graph/plan.h"
#include "ops/gate/gate.h"
#include "ops/linear/linear.h"
#include "test_queue.h"

#include <stdio.h>

static const ptk_linear_attributes PLAIN = {.type = PTK_F32};

typedef struct fixture {
    ptk_queue *queue;
    ptk_parameters parameters;
    ptk_graph graph;
    ptk_tensor *x, *weight;
} fixture;

static ptk_parameter matrix_named(const char *name, int64_t rows, int64_t cols)
{
    ptk_parameter parameter = {.shape = ptk_matrix(PTK_F32, rows, cols)};
    snprintf(parameter.name, sizeof parameter.name, "%s", name);
    return parameter;
}

static ptk_tensor *declare(fixture *f, const char *name, int64_t rows, int64_t cols)
{
    const ptk_parameter parameter = matrix_named(name, rows, cols);
    return ptk_graph_parameter(&f->graph, &parameter);
}

static int start(void **state)
{
    static fixture f;
    f = (fixture){.queue = *state};
    ptk_graph_start(&f.graph, &f.parameters, true);
    f.x = ptk_graph_input(&f.graph, ptk_matrix(PTK_F32, 5, 4), NULL);
    f.weight = declare(&f, "weight", 3, 4);
    *state = &f;
    return 0;
}

static int release(void **state)
{
    fixture *f = *state;
    ptk_graph_release(&f->graph);
    ptk_parameters_release(&f->parameters);
    return 0;
}

static void a_stack_is_numbered_parameters_that_are_declared_once(void **state)
{
    fixture *f = *state;
    const ptk_parameter member = matrix_named("head.#.bias", 2, 5);
    for (int round = 0; round < 2; round++) {
        const ptk_tensor *stack = ptk_graph_stack(&f->graph, &member, 3);
        assert_true(stack->shape.dims[0] == 3 && stack->shape.dims[1] == 10);
        assert_int_equal(stack->parameter, ptk_parameters_find(&f->parameters, "head.0.bias"));
        assert_int_equal(stack->parameter + 2, ptk_parameters_find(&f->parameters, "head.2.bias"));
        assert_int_equal(ptk_parameters_size(&f->parameters), 12 + 30);
    }
}

static void the_first_failure_stands_and_names_its_operator(void **state)
{
    fixture *f = *state;
    ptk_tensor *bad = PTK_APPLY(&f->graph, ptk_op_linear, &PLAIN, NULL, f->x, f->weight, declare(f, "bias", 2, 1));
    const ptk_tensor *later = PTK_APPLY(&f->graph, ptk_op_silu_gate, NULL, NULL, bad, f->x);
    ptk_plan *plan;
    assert_fails(ptk_plan_create(&f->graph, later, f->queue, &plan), PTK_ERR_ARGUMENT, "operator linear: bias");
    assert_null(plan);
}

static void attributes_must_be_given(void **state)
{
    fixture *f = *state;
    PTK_APPLY(&f->graph, ptk_op_linear, NULL, NULL, f->x, f->weight);
    assert_fails(ptk_graph_status(&f->graph), PTK_ERR_ARGUMENT, "attributes are missing");
}

static void one_gradient_cannot_have_two_writers(void **state)
{
    fixture *f = *state;
    PTK_APPLY(&f->graph, ptk_op_silu_gate, NULL, NULL, f->weight, f->weight);
    assert_fails(ptk_graph_status(&f->graph), PTK_ERR_ARGUMENT, "the same tensor");
}

static void a_view_must_lie_within_its_parameter(void **state)
{
    fixture *f = *state;
    const ptk_tensor *last_row = ptk_graph_view(&f->graph, f->weight, 8, 1, 4);
    assert_int_equal(ptk_graph_view(&f->graph, last_row, 1, 1, 3)->skip, 9);
    ptk_graph_view(&f->graph, last_row, 1, 1, 4);
    assert_fails(ptk_graph_status(&f->graph), PTK_ERR_ARGUMENT, "within a parameter");
}

static void a_name_keeps_its_size(void **state)
{
    fixture *f = *state;
    declare(f, "weight", 4, 4);
    assert_fails(ptk_graph_status(&f->graph), PTK_ERR_ARGUMENT, "weight was declared with another size");
}

static void no_parameter_comes_after_placing(void **state)
{
    fixture *f = *state;
    assert_ok(ptk_parameters_place(&f->parameters, ptk_queue_device(f->queue)));
    declare(f, "late", 1, 1);
    assert_fails(ptk_graph_status(&f->graph), PTK_ERR_ARGUMENT, "late comes after");
}

static void an_objective_must_depend_on_a_parameter(void **state)
{
    fixture *f = *state;
    ptk_plan *plan;
    assert_fails(ptk_plan_create(&f->graph, f->x, f->queue, &plan), PTK_ERR_ARGUMENT, "depends on a parameter");
    assert_fails(ptk_plan_create(&f->graph, NULL, f->queue, &plan), PTK_ERR_ARGUMENT, "depends on a parameter");
}

#define GRAPH_TEST(name) cmocka_unit_test_setup_teardown(name, start, release)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_stack_is_numbered_parameters_that_are_declared_once),
        GRAPH_TEST(the_first_failure_stands_and_names_its_operator),
        GRAPH_TEST(attributes_must_be_given),
        GRAPH_TEST(one_gradient_cannot_have_two_writers),
        GRAPH_TEST(a_view_must_lie_within_its_parameter),
        GRAPH_TEST(a_name_keeps_its_size),
        GRAPH_TEST(no_parameter_comes_after_placing),
        GRAPH_TEST(an_objective_must_depend_on_a_parameter),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
