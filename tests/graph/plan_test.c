/* Reverse mode and the memory plan, on random graphs of smooth operators. */
#include "backends/cpu/backend.h"
#include "base/random.h"
#include "deferred_backend.h"
#include "graph/plan.h"
#include "hal/backend.h"
#include "ops/gate/gate.h"
#include "ops/linear/linear.h"
#include "ops/norm/norm.h"
#include "test_queue.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 5, COLS = 4, MAX_NODES = 40, WEIGHT_NAMES = 4, MAX_BUCKETS = 256 };

typedef struct network {
    ptk_queue *queue;
    ptk_random random;
    ptk_parameters parameters;
    ptk_graph graph;
    ptk_tensor *tensors[MAX_NODES + 1]; /* the input, then each node's output */
    int count;
    ptk_plan *plan;
    int64_t bucket_floats, bucket_ends[MAX_BUCKETS];
} network;

static int draw_below(network *n, int bound)
{
    return (int)ptk_random_below(&n->random, (uint64_t)bound);
}

/* Few names, so that nodes share weights, and a row of one may be the gain of another. */
static ptk_tensor *any_weight(network *n, int64_t rows)
{
    ptk_parameter weight = {.shape = ptk_matrix(PTK_F32, COLS + 1, COLS), .initialiser = {PTK_INIT_UNIFORM, 0.6}};
    snprintf(weight.name, sizeof weight.name, "w%d", draw_below(n, WEIGHT_NAMES));
    const ptk_tensor *whole = ptk_graph_parameter(&n->graph, &weight);
    return ptk_graph_view(&n->graph, whole, (int64_t)COLS * draw_below(n, 2), rows, COLS);
}

static ptk_tensor *add_linear(network *n, ptk_tensor *x, ptk_tensor *residual)
{
    const ptk_linear_attributes attributes = {.activation = draw_below(n, 2) ? PTK_GELU : PTK_IDENTITY};
    return PTK_APPLY(&n->graph, ptk_op_linear, &attributes, NULL, x, any_weight(n, COLS), NULL, residual);
}

/* Any earlier tensor may be an input, which gives fan-out, chains of residuals and branches that lead nowhere. */
static ptk_tensor *add_any_node(network *n)
{
    const int first = draw_below(n, n->count), second = (first + 1 + draw_below(n, n->count - 1)) % n->count;
    ptk_tensor *x = n->tensors[first], *other = n->tensors[second], *last = n->tensors[n->count - 1];
    const ptk_norm_attributes norm = {.epsilon = 1, .centred = true};
    switch (draw_below(n, 5)) {
    case 0:
        return PTK_APPLY(&n->graph, ptk_op_silu_gate, NULL, NULL, x, other);
    case 1:
        return PTK_APPLY(&n->graph, ptk_op_norm, &norm, NULL, last, any_weight(n, 1));
    case 2:
        return add_linear(n, x, other);
    default:
        return add_linear(n, x == last ? other : x, last);
    }
}

static ptk_tensor *add_next_in_chain(network *n)
{
    return add_linear(n, n->tensors[n->count - 1], NULL);
}

static void cut_buckets(network *n)
{
    const int count = (int)ptk_ceil_div(n->parameters.trainable_floats, n->bucket_floats);
    assert_in_range(count, 1, MAX_BUCKETS);
    for (int bucket = 0; bucket < count; bucket++)
        n->bucket_ends[bucket] = (bucket + 1) * n->bucket_floats;
    n->parameters.buckets = (ptk_buckets){count, n->bucket_ends};
}

/* The objective is the sum of the last tensor. */
static void build(network *n, uint64_t seed, int nodes, ptk_tensor *add_node(network *), bool training)
{
    n->random = ptk_random_stream(seed, 0);
    ptk_graph_start(&n->graph, &n->parameters, training);
    n->tensors[n->count++] = ptk_graph_input(&n->graph, ptk_matrix(PTK_F32, ROWS, COLS), NULL);
    for (; n->count <= nodes; n->count++)
        n->tensors[n->count] = n->count == 1 ? add_next_in_chain(n) : add_node(n);
    assert_ok(ptk_parameters_place(&n->parameters, ptk_queue_device(n->queue)));
    assert_ok(ptk_parameters_initialise(&n->parameters, n->queue, seed));
    if (n->bucket_floats)
        cut_buckets(n);
    assert_ok(ptk_plan_create(&n->graph, ptk_tensor_keep(n->tensors[nodes], "objective"), n->queue, &n->plan));
    float *x = ptk_plan_input(n->plan, n->tensors[0]);
    for (int i = 0; i < ROWS * COLS; i++)
        x[i] = (float)(2 * ptk_random_uniform(&n->random) - 1);
}

static void release(network *n)
{
    ptk_plan_destroy(n->plan);
    ptk_graph_release(&n->graph);
    ptk_parameters_release(&n->parameters);
}

static double run(const network *n)
{
    float y[ROWS * COLS];
    assert_ok(ptk_plan_run(n->plan, NULL));
    assert_ok(ptk_plan_read(n->plan, n->tensors[n->count - 1], ROWS, y));
    double sum = 0;
    for (int i = 0; i < ROWS * COLS; i++)
        sum += y[i];
    return sum;
}

static double run_with(const network *n, int64_t place, float value)
{
    assert_ok(
        ptk_upload(n->queue, (ptk_view){n->parameters.values, (size_t)place * sizeof value}, &value, sizeof value));
    return run(n);
}

/* Of fourth order, so that the step can be large against float32's rounding. It leaves the weight as it was. */
static double finite_difference(const network *n, int64_t place, float value)
{
    const float h = 1.0f / 64;
    const double near = run_with(n, place, value + h) - run_with(n, place, value - h);
    const double far = run_with(n, place, value + 2 * h) - run_with(n, place, value - 2 * h);
    run_with(n, place, value);
    return (8 * near - far) / (12 * h);
}

static void gradients_match_finite_differences_and_repeat(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        network n = {.queue = *state};
        build(&n, seed, 1 + (int)(seed % 10), add_any_node, true);
        run(&n);
        const int64_t count = n.parameters.trainable_floats;
        float *weights = test_download(n.queue, n.parameters.values, count);
        float *gradients = test_download(n.queue, n.parameters.gradients, count);
        double scale = 1;
        for (int64_t i = 0; i < count; i++)
            scale = fmax(scale, fabsf(gradients[i]));
        for (int64_t i = 0; i < count; i++)
            assert_near(gradients[i], finite_difference(&n, i, weights[i]), 5e-4 * scale);

        float *again = test_download(n.queue, n.parameters.gradients, count);
        assert_memory_equal(again, gradients, (size_t)count * sizeof(float));
        free(again);
        free(gradients);
        free(weights);
        release(&n);
    }
}

static size_t measure(const network *n)
{
    size_t bytes;
    assert_ok(ptk_plan_measure(&n->graph, n->tensors[n->count - 1], ptk_queue_device(n->queue), &bytes));
    return bytes;
}

static size_t measure_chain(ptk_queue *queue, int nodes, bool training)
{
    network n = {.queue = queue};
    build(&n, 0, nodes, add_next_in_chain, training);
    const size_t bytes = measure(&n);
    release(&n);
    return bytes;
}

static void only_training_needs_memory_that_grows_with_depth(void **state)
{
    assert_int_equal(measure_chain(*state, MAX_NODES, false), measure_chain(*state, 4, false));
    assert_true(measure_chain(*state, MAX_NODES, true) > measure_chain(*state, 4, true));
}

static void only_the_rows_of_a_kept_tensor_can_be_read(void **state)
{
    network n = {.queue = *state};
    float got[ROWS * COLS];
    build(&n, 0, 3, add_next_in_chain, false);
    assert_fails(ptk_plan_read(n.plan, n.tensors[2], ROWS, got), PTK_ERR_ARGUMENT, "not kept");
    assert_fails(ptk_plan_read(n.plan, n.tensors[3], ROWS + 1, got), PTK_ERR_ARGUMENT, "fewer rows");
    release(&n);
}

static void a_run_fails_if_an_input_was_forgotten(void **state)
{
    network n = {.queue = *state};
    build(&n, 0, 3, add_next_in_chain, false);
    assert_ok(ptk_plan_open_inputs(n.plan));
    assert_fails(ptk_plan_run(n.plan, NULL), PTK_ERR_ARGUMENT, "tensor 0 is an input, but nothing has written it");

    const ptk_run_options on_device = {.has_inputs = true};
    assert_ok(ptk_plan_clear_inputs(n.plan));
    assert_non_null(ptk_plan_view(n.plan, n.tensors[0]).buffer);
    assert_ok(ptk_plan_run(n.plan, &on_device));
    assert_ok(ptk_plan_clear_inputs(n.plan));
    assert_fails(ptk_plan_run(n.plan, &on_device), PTK_ERR_ARGUMENT, "nothing has written it");
    release(&n);
}

static void enqueue_with_input(const network *n, int value, ptk_staging *result)
{
    assert_ok(ptk_plan_open_inputs(n->plan));
    float *x = ptk_plan_input(n->plan, n->tensors[0]);
    for (int i = 0; i < ROWS * COLS; i++)
        x[i] = (float)(value + i);
    assert_ok(ptk_plan_run(n->plan, NULL));
    assert_ok(ptk_plan_fetch(n->plan, n->tensors[n->count - 1], ROWS, result));
}

/* The fourth run's inputs wait for the second's upload, which must neither wait for the first run nor spoil it. */
static void uploads_overlap_the_run_before_and_each_run_gets_its_own_inputs(void **state)
{
    enum { RUNS = 6 };
    const deferred_controls *controls = deferred_controls_of(ptk_queue_device(*state));
    network n = {.queue = *state};
    ptk_staging results[RUNS] = {0}, alone = {0};
    build(&n, 0, 3, add_next_in_chain, false);
    const int64_t launches = controls->launches;
    for (int r = 0; r < RUNS; r++) {
        enqueue_with_input(&n, r, &results[r]);
        assert_int_equal(controls->launches > launches, r >= 4);
    }
    for (int r = 0; r < RUNS; r++) {
        enqueue_with_input(&n, r, &alone);
        assert_ok(ptk_staging_await(&alone));
        assert_memory_equal(ptk_staging_host(&results[r]), ptk_staging_host(&alone), sizeof(float[ROWS * COLS]));
        ptk_staging_release(&results[r]);
    }
    ptk_staging_release(&alone);
    release(&n);
}

static void later_runs_replay_unless_they_are_profiled(void **state)
{
    const deferred_controls *controls = deferred_controls_of(ptk_queue_device(*state)), before = *controls;
    network n = {.queue = *state};
    build(&n, 1, 9, add_any_node, true);
    const double eager = run(&n);
    assert_int_equal(controls->recordings, before.recordings);
    assert_true(run(&n) == eager && run(&n) == eager);
    ptk_profile profile = {0};
    assert_ok(ptk_plan_run(n.plan, &(ptk_run_options){.profile = &profile}));
    assert_true(profile.count > 0);
    assert_int_equal(controls->recordings, before.recordings + 1);
    assert_int_equal(controls->replays, before.replays + 2);
    release(&n);
}

static void a_plan_takes_the_memory_that_was_measured(void **state)
{
    const deferred_controls *controls = deferred_controls_of(ptk_queue_device(*state));
    network n = {.queue = *state};
    build(&n, 1, 9, add_any_node, true);
    const uint64_t with_plan = controls->used_bytes;
    ptk_plan_destroy(n.plan);
    n.plan = NULL;
    assert_int_equal(with_plan - controls->used_bytes, measure(&n));
    release(&n);
}

static int allocations;

static ptk_status count_allocation(ptk_buffer *buffer)
{
    allocations++;
    return ptk_backend_cpu.allocate(buffer);
}

static void a_step_allocates_no_device_memory(void **state)
{
    (void)state;
    ptk_backend counting = ptk_backend_cpu;
    counting.allocate = count_allocation;
    network n = {.queue = test_queue_open(&counting)};
    build(&n, 1, MAX_NODES, add_any_node, true);
    const int before = allocations;
    run(&n);
    run(&n);
    assert_true(before > 0);
    assert_int_equal(allocations, before);
    release(&n);
    test_queue_close(n.queue);
}

typedef struct receiver {
    const network *n;
    const float *once; /* the gradients of one whole run */
    int runs, next_bucket, early_buckets;
} receiver;

static ptk_status check_bucket(void *context, int bucket)
{
    receiver *r = context;
    assert_int_equal(bucket, r->next_bucket++);
    const int64_t count = r->n->parameters.trainable_floats, size = r->n->bucket_floats;
    float *now = test_download(r->n->queue, r->n->parameters.gradients, count);
    bool is_early = false;
    for (int64_t i = bucket * size; i < count; i++) {
        const double want = (double)r->runs * r->once[i], tolerance = 1e-5 * (1 + fabs(want));
        if (i < (bucket + 1) * size)
            assert_near(now[i], want, tolerance);
        is_early |= fabs(now[i] - want) > tolerance;
    }
    r->early_buckets += is_early;
    free(now);
    return PTK_OK;
}

static void buckets_are_handed_on_when_finished_and_runs_accumulate(void **state)
{
    int early_buckets = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        network n = {.queue = *state, .bucket_floats = 7 + (int64_t)seed};
        build(&n, seed, 1 + (int)(seed % 10), add_any_node, true);
        run(&n);
        float *once = test_download(n.queue, n.parameters.gradients, n.parameters.trainable_floats);
        for (int runs = 1; runs <= 3; runs++) {
            receiver r = {&n, once, .runs = runs};
            assert_ok(ptk_plan_run(n.plan, &(ptk_run_options){runs > 1, check_bucket, .context = &r}));
            assert_int_equal(r.next_bucket, n.parameters.buckets.count);
            early_buckets += r.early_buckets;
        }
        free(once);
        release(&n);
    }
    assert_true(early_buckets > 0);
}

/* The objective, and the gradients in *gradients. */
static double run_on_tracks(int tracks, uint64_t seed, float **gradients, int64_t *count)
{
    network n = {.queue = test_queue_open(&ptk_backend_deferred), .bucket_floats = seed % 2 ? 30 : 0};
    ptk_device_info *info = deferred_controls_of(ptk_queue_device(n.queue))->info;
    info->tracks = tracks;
    info->memory_bytes = 1 << 30;
    info->lacks_recordings = true; /* its own are of one queue */
    build(&n, seed, 1 + (int)(seed % MAX_NODES), add_any_node, true);
    const double objective = run(&n);
    *count = n.parameters.trainable_floats;
    *gradients = test_download(n.queue, n.parameters.gradients, *count);
    release(&n);
    test_queue_close(n.queue);
    return objective;
}

static uint64_t measure_use(ptk_queue *queue, uint64_t memory_bytes, size_t *measured)
{
    deferred_controls *controls = deferred_controls_of(ptk_queue_device(queue));
    network n = {.queue = queue};
    controls->info->memory_bytes = memory_bytes;
    build(&n, 0, 30, add_next_in_chain, false);
    *measured = measure(&n);
    const uint64_t with_plan = controls->used_bytes;
    ptk_plan_destroy(n.plan);
    n.plan = NULL;
    const uint64_t used = with_plan - controls->used_bytes;
    release(&n);
    return used;
}

static void tracks_take_more_memory_only_where_much_is_free(void **state)
{
    (void)state;
    ptk_queue *queue = test_queue_open(&ptk_backend_deferred);
    deferred_controls_of(ptk_queue_device(queue))->info->tracks = 4;
    size_t least;
    const uint64_t spread = measure_use(queue, 1 << 30, &least);
    assert_true(spread > least);
    const uint64_t tight = measure_use(queue, 8 * spread, &least);
    assert_int_equal(tight, least);
    test_queue_close(queue);
}

static void several_tracks_change_no_bit(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 120; seed++) {
        float *alone, *spread;
        int64_t count;
        const double objective = run_on_tracks(1, seed, &alone, &count);
        assert_true(run_on_tracks(2 + (int)(seed % 7), seed, &spread, &count) == objective);
        assert_memory_equal(spread, alone, (size_t)count * sizeof(float));
        free(alone);
        free(spread);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences_and_repeat),
        cmocka_unit_test(only_training_needs_memory_that_grows_with_depth),
        cmocka_unit_test(only_the_rows_of_a_kept_tensor_can_be_read),
        cmocka_unit_test(a_run_fails_if_an_input_was_forgotten),
        cmocka_unit_test(uploads_overlap_the_run_before_and_each_run_gets_its_own_inputs),
        cmocka_unit_test(later_runs_replay_unless_they_are_profiled),
        cmocka_unit_test(a_plan_takes_the_memory_that_was_measured),
        cmocka_unit_test(a_step_allocates_no_device_memory),
        cmocka_unit_test(buckets_are_handed_on_when_finished_and_runs_accumulate),
        cmocka_unit_test(tracks_take_more_memory_only_where_much_is_free),
        cmocka_unit_test(several_tracks_change_no_bit),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
