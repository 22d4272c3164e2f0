/* Makespans that are known in closed form, and the bounds on any other. Times are whole seconds, so all is exact. */
#include "base/random.h"
#include "workflows.h"

#include <math.h>
#include <stdlib.h>

enum { TRIALS = 300, MOST_ALGORITHMS = 14, MOST_EVENTS = 14 };

typedef struct trial {
    ptk_random random;
    ptk_workflow workflow;
    ptk_scenario on;
} trial;

static int64_t draw(trial *t, int64_t least, int64_t most)
{
    return least + (int64_t)ptk_random_below(&t->random, (uint64_t)(most - least + 1));
}

static void run_trials(void (*check)(trial *t))
{
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        trial t = {.random = ptk_random_stream(seed, 0), .on = ptk_default_scenario};
        t.on.threads = draw(&t, 1, 5);
        t.on.slots = draw(&t, 1, 7);
        t.on.events = draw(&t, 1, MOST_EVENTS);
        check(&t);
        ptk_workflow_release(&t.workflow);
    }
}

static void expect(trial *t, int64_t makespan)
{
    assert_near(test_makespan(&t->workflow, t->on), (double)makespan, 0);
}

/* Gives the work, and the critical path. Producers may have higher numbers than their consumers. */
static int64_t draw_graph(trial *t, int64_t *critical)
{
    const int count = (int)draw(t, 1, MOST_ALGORITHMS);
    const uint64_t key = ptk_random_bits(&t->random);
    int64_t finishes[MOST_ALGORITHMS], work = 0;
    *critical = 0;
    for (int v = 0; v < count; v++)
        test_add_algorithm(&t->workflow, (double)draw(t, 0, 9));
    for (int place = 0; place < count; place++) {
        const int v = (int)ptk_permute(key, (uint64_t)count, (uint64_t)place);
        finishes[place] = 0;
        for (int earlier = 0; earlier < place; earlier++) {
            if (draw(t, 0, 3) > 0)
                continue;
            test_add_dependency(&t->workflow, (int)ptk_permute(key, (uint64_t)count, (uint64_t)earlier), v);
            finishes[place] = ptk_max(finishes[place], finishes[earlier]);
        }
        finishes[place] += (int64_t)t->workflow.vertices[v].seconds;
        work += (int64_t)t->workflow.vertices[v].seconds;
        *critical = ptk_max(*critical, finishes[place]);
    }
    return work;
}

static void check_any_graph(trial *t)
{
    int64_t critical;
    const int64_t work = draw_graph(t, &critical), threads = t->on.threads;
    t->on.threads = 1;
    expect(t, t->on.events * work);
    t->on.threads = 1000;
    expect(t, ptk_ceil_div(t->on.events, t->on.slots) * critical);
    const int64_t one = (int64_t)test_makespan(&t->workflow, test_machine(threads, 1, 1));
    assert_in_range(one * threads, ptk_max(work, critical * threads), work + (threads - 1) * critical);
}

static void one_thread_takes_the_work_and_many_the_critical_path(void **state)
{
    (void)state;
    run_trials(check_any_graph);
}

static void check_chain(trial *t)
{
    int64_t work = 0;
    for (int64_t left = draw(t, 1, 6); left > 0; left--) {
        const int64_t seconds = draw(t, 1, 9);
        const int v = test_add_algorithm(&t->workflow, (double)seconds);
        if (v > 0)
            test_add_dependency(&t->workflow, v - 1, v);
        work += seconds;
    }
    expect(t, ptk_ceil_div(t->on.events, ptk_min(t->on.threads, t->on.slots)) * work);
}

static void check_fork_and_join(trial *t)
{
    const int64_t first = draw(t, 1, 5), each = draw(t, 1, 5), last = draw(t, 1, 5), width = draw(t, 1, 9);
    const int fork = test_add_algorithm(&t->workflow, (double)first),
              join = test_add_algorithm(&t->workflow, (double)last);
    for (int64_t n = 0; n < width; n++) {
        const int v = test_add_algorithm(&t->workflow, (double)each);
        test_add_dependency(&t->workflow, fork, v);
        test_add_dependency(&t->workflow, v, join);
    }
    t->on.slots = 1;
    expect(t, t->on.events * (first + ptk_ceil_div(width, t->on.threads) * each + last));
}

static void a_chain_and_a_fork_go_in_waves(void **state)
{
    (void)state;
    run_trials(check_chain);
    run_trials(check_fork_and_join);
}

static void check_one_offloaded(trial *t)
{
    const int64_t c = draw(t, 1, 4), d = draw(t, 1, 9), slots = t->on.slots, events = t->on.events;
    test_add_algorithm(&t->workflow, (double)c);
    t->on.fraction = 0;
    t->on.latency = (double)d;
    t->on.mode = PTK_BLOCKING_OFFLOAD;
    expect(t, ptk_ceil_div(events, ptk_min(t->on.threads, slots)) * (c + d));
    t->on.mode = PTK_ASYNC_OFFLOAD;
    t->on.lanes = 1;
    if (slots >= 2 && d >= c)
        expect(t, c + events * d);
    t->on.lanes = 0;
    t->on.threads = 1;
    expect(t, slots * c >= c + d ? events * c + d : ptk_ceil_div(events, slots) * (c + d) + (events - 1) % slots * c);
}

static void check_instances(trial *t)
{
    const int64_t seconds = draw(t, 1, 9), instances = draw(t, 1, 6);
    test_add_algorithm(&t->workflow, (double)seconds);
    t->workflow.vertices->instances = (int)instances;
    expect(t, ptk_ceil_div(t->on.events, ptk_min(instances, ptk_min(t->on.threads, t->on.slots))) * seconds);
}

static void one_algorithm_blocking_asynchronous_or_with_few_instances(void **state)
{
    (void)state;
    run_trials(check_one_offloaded);
    run_trials(check_instances);
}

typedef struct record {
    ptk_occupation spans[MOST_EVENTS * (2 * MOST_ALGORITHMS + 1)];
    int count;
} record;

static ptk_status note_span(void *self, const ptk_occupation *span)
{
    record *own = self;
    own->spans[own->count++] = *span;
    return PTK_OK;
}

static bool depends(const ptk_workflow *w, int consumer, int producer)
{
    for (size_t a = 0; a < w->data.count; a++)
        if (w->data.list[a].from == producer && w->data.list[a].to == consumer)
            return true;
    return false;
}

static void check_spans(const trial *t, const record *seen)
{
    const int64_t limits[] = {t->on.threads, t->on.lanes ? t->on.lanes : INT32_MAX, t->on.slots};
    for (const ptk_occupation *a = seen->spans; a < seen->spans + seen->count; a++) {
        int beside = 0, alike = 0;
        for (const ptk_occupation *b = seen->spans; b < seen->spans + seen->count; b++) {
            const bool overlaps = b->begin <= a->begin && a->begin < b->end;
            beside += overlaps && a->place == b->place;
            alike += overlaps && a->algorithm == b->algorithm && a->place == b->place;
            if (a->event == b->event && depends(&t->workflow, a->algorithm, b->algorithm))
                assert_true(a->begin >= b->end);
        }
        assert_in_range(beside, 0, limits[a->place]);
        if (a->algorithm >= 0 && t->workflow.vertices[a->algorithm].instances)
            assert_in_range(alike, 0, t->workflow.vertices[a->algorithm].instances);
    }
}

static void check_any_run(trial *t)
{
    draw_graph(t, &(int64_t){0});
    t->workflow.vertices[0].instances = (int)draw(t, 0, 2);
    t->on.mode = (int)draw(t, PTK_NO_OFFLOAD, PTK_ASYNC_OFFLOAD);
    t->on.lanes = draw(t, 0, 3);
    t->on.random_count = draw(t, 1, t->workflow.count);
    t->on.fraction = (double)draw(t, 0, 4) / 4;
    t->on.speedup = (double)draw(t, 1, 8) / 2;
    t->on.latency = (double)draw(t, 0, 2);
    static record seen;
    seen.count = 0;
    ptk_study study;
    assert_ok(test_study(&t->workflow, t->on, &(ptk_watcher){note_span, &seen}, &study));
    assert_int_equal(study.outcome.total.runs, t->on.events * t->workflow.count);
    assert_int_equal(study.offloaded_count, t->on.mode ? t->on.random_count : 0);
    check_spans(t, &seen);
    for (int b = 0; b < PTK_BOUNDS; b++) {
        assert_true(study.bounds[b] >= study.bounds[study.binding] * (1 - 1e-9));
        assert_true(1e9 * (double)t->on.events / (double)study.outcome.makespan <= study.bounds[b] * (1 + 1e-12));
    }
    ptk_study_release(&study);
}

static void every_run_keeps_its_limits_its_order_and_its_bounds(void **state)
{
    (void)state;
    run_trials(check_any_run);
}

/* One algorithm with 1 s on the host and 3 on the device. */
static void expect_bound(int mode, int64_t threads, int64_t slots, int64_t lanes, int instances, int binding,
                         double rate)
{
    ptk_workflow w = {0};
    test_add_algorithm(&w, 10);
    w.vertices->instances = instances;
    ptk_scenario s = test_machine(threads, slots, 1000);
    s.mode = mode, s.lanes = lanes, s.fraction = 0.9, s.speedup = 3;
    ptk_study study;
    assert_ok(test_study(&w, s, NULL, &study));
    assert_int_equal(study.binding, binding);
    assert_near(study.bounds[binding], rate, 1e-12);
    assert_near(1e12 / (double)study.outcome.makespan, rate, 0.01 * rate);
    ptk_study_release(&study);
    ptk_workflow_release(&w);
}

static void each_bound_can_be_the_one_that_is_reached(void **state)
{
    (void)state;
    expect_bound(PTK_ASYNC_OFFLOAD, 2, 20, 0, 0, PTK_BOUND_THREADS, 2);
    expect_bound(PTK_BLOCKING_OFFLOAD, 2, 20, 0, 0, PTK_BOUND_THREADS, 0.5);
    expect_bound(PTK_ASYNC_OFFLOAD, 2, 20, 3, 0, PTK_BOUND_LANES, 1);
    expect_bound(PTK_ASYNC_OFFLOAD, 8, 5, 0, 0, PTK_BOUND_SLOTS, 1.25);
    expect_bound(PTK_ASYNC_OFFLOAD, 8, 20, 0, 2, PTK_BOUND_INSTANCES, 0.5);
}

static void costs_round_as_decimals_do(void **state)
{
    (void)state;
    ptk_scenario s = {
        .fraction = 0.29, .speedup = 0.1, .latency = 1e-6, .bytes = 1e3, .conversion_rate = 1e9, .bandwidth = 4e9};
    assert_int_equal(ptk_offloaded_cost(&s, 100).host, 71 + 1000);
    assert_int_equal(ptk_offloaded_cost(&s, 100).device, 1000 + 250 + 290);
}

/* a0 and a1 are a chain of 5 s, and a2 takes 4 s beside it. */
static void the_ranking_and_the_choice_follow_what_binds(void **state)
{
    (void)state;
    ptk_workflow w = {0};
    for (const double *seconds = (const double[]){3, 2, 4, 0}; *seconds; seconds++)
        test_add_algorithm(&w, *seconds);
    test_add_dependency(&w, 0, 1);
    ptk_candidate ranking[PTK_MAX_CANDIDATES];
    ptk_study study;
    int count;
    for (int threads = 1; threads <= 8; threads += 7) {
        assert_ok(test_study(&w, test_machine(threads, 1, 1), NULL, &study));
        assert_ok(ptk_study_rank(&study, ranking, &count));
        assert_int_equal(count, 3);
        assert_int_equal(ranking[0].algorithm, threads == 1 ? 2 : 0);
        assert_near(ranking[0].gain_if_free, threads == 1 ? 9 / 5.0 : 5 / 4.0, 1e-12);
        assert_true(isnan(ranking[0].gain));
        ptk_study_release(&study);
    }
    ptk_scenario s = test_machine(1, 8, 8);
    s.mode = PTK_BLOCKING_OFFLOAD, s.only_critical = true, s.min_share = 0.3, s.speedup = 2;
    assert_ok(test_study(&w, s, NULL, &study));
    assert_true(study.offloaded[0] && study.offloaded_count == 1);
    assert_ok(ptk_study_rank(&study, ranking, &count));
    assert_int_equal(count, 2);
    assert_near(ranking[0].gain, 7.5 / 5.5, 1e-12);
    ptk_study_release(&study);
    ptk_workflow_release(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_takes_the_work_and_many_the_critical_path),
        cmocka_unit_test(a_chain_and_a_fork_go_in_waves),
        cmocka_unit_test(one_algorithm_blocking_asynchronous_or_with_few_instances),
        cmocka_unit_test(every_run_keeps_its_limits_its_order_and_its_bounds),
        cmocka_unit_test(each_bound_can_be_the_one_that_is_reached),
        cmocka_unit_test(costs_round_as_decimals_do),
        cmocka_unit_test(the_ranking_and_the_choice_follow_what_binds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
