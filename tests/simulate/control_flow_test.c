#include "base/random.h"
#include "workflows.h"

enum { OR = 1, SEQUENTIAL = 2, SHORT = 4, IGNORING = 8, INVERTED = 16 };
enum { MOST_VERTICES = 24 };

static int add_hub(ptk_workflow *w, int flags)
{
    assert_ok(ptk_workflow_add(w, PTK_VERTEX_HUB, "hub", &w->root));
    ptk_vertex *hub = &w->vertices[w->root];
    hub->is_or = flags & OR;
    hub->is_sequential = flags & SEQUENTIAL;
    hub->always_passes = flags & IGNORING;
    hub->short_circuits = flags & SHORT && !hub->always_passes;
    hub->inverts = flags & INVERTED;
    w->has_root = w->needs_one_producer = true;
    return w->root;
}

static int add_filter(ptk_workflow *w, double seconds, double pass_rate)
{
    const int v = test_add_algorithm(w, seconds);
    w->vertices[v].demand = PTK_RUNS_WHEN_REACHED;
    w->vertices[v].pass_rate = pass_rate;
    return v;
}

/* a0, a1 and a2 take 1, 2 and 4 s, and a1 rejects. */
static ptk_workflow three_under_a_hub(int flags)
{
    ptk_workflow w = {0};
    for (int v = 0; v < 3; v++)
        add_filter(&w, 1 << v, v != 1);
    for (int hub = add_hub(&w, flags), v = 0; v < 3; v++)
        assert_ok(ptk_add_arrow(&w.control, hub, v));
    return w;
}

static void a_hub_decides_and_runs_what_its_flags_say(void **state)
{
    (void)state;
    static const struct {
        int flags, runs, decision, makespan;
    } CASES[] = {{0, 3, 0, 4},
                 {SHORT, 3, 0, 4},
                 {SEQUENTIAL, 3, 0, 7},
                 {SEQUENTIAL | SHORT, 2, 0, 3},
                 {SEQUENTIAL | SHORT | OR, 1, 1, 1},
                 {SEQUENTIAL | SHORT | IGNORING, 3, 1, 7},
                 {SEQUENTIAL | SHORT | INVERTED, 2, 1, 3}};
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        ptk_workflow w = three_under_a_hub(CASES[c].flags);
        ptk_study study;
        assert_ok(test_study(&w, test_machine(3, 1, 1), NULL, &study));
        assert_int_equal(study.outcome.total.runs, CASES[c].runs);
        assert_int_equal(study.outcome.accepted_events, CASES[c].decision);
        assert_int_equal(study.outcome.makespan, CASES[c].makespan * INT64_C(1000000000));
        assert_near(study.latency, CASES[c].makespan, 1e-12);
        ptk_study_release(&study);
        ptk_workflow_release(&w);
    }
}

static int add_object(ptk_workflow *w, int producer, int consumer)
{
    int v;
    assert_ok(ptk_workflow_add(w, PTK_VERTEX_OBJECT, "hits", &v));
    test_add_dependency(w, producer, v);
    test_add_dependency(w, v, consumer);
    return v;
}

static void a_stall_says_who_waits_for_what(void **state)
{
    (void)state;
    ptk_workflow w = three_under_a_hub(SEQUENTIAL);
    add_object(&w, 2, 0);
    ptk_study study;
    assert_fails(test_study(&w, test_machine(3, 2, 5), NULL, &study), PTK_ERR_INPUT,
                 "event 0 has stalled with 1 algorithm waiting; a0 waits for hits from a2, which control flow has not");
    ptk_study_release(&study);
    ptk_workflow_release(&w);
}

static void one_producer_is_enough_under_control_flow(void **state)
{
    (void)state;
    ptk_workflow w = three_under_a_hub(0);
    test_add_dependency(&w, 2, add_object(&w, 0, 1));
    assert_near(test_makespan(&w, test_machine(3, 1, 1)), 4, 0);
    w.needs_one_producer = false;
    assert_near(test_makespan(&w, test_machine(3, 1, 1)), 6, 0);
    ptk_workflow_release(&w);
}

static void conditions_run_on_demand_and_only_when_they_are_due(void **state)
{
    (void)state;
    ptk_workflow w = three_under_a_hub(SEQUENTIAL | SHORT);
    for (int reader = 0; reader <= 2; reader += 2) {
        const int conditions = test_add_algorithm(&w, 100);
        w.vertices[conditions].demand = PTK_RUNS_FOR_CONDITIONS;
        add_object(&w, conditions, reader);
    }
    ptk_scenario s = test_machine(1, 1, 10);
    assert_near(test_makespan(&w, s), 100 + 10 * 3, 0);
    s.conditions_every = 4;
    assert_near(test_makespan(&w, s), 3 * 100 + 10 * 3, 0);
    ptk_study study;
    s.mode = PTK_ASYNC_OFFLOAD;
    s.min_share = 0.25; /* a1, and a2 which never runs */
    assert_ok(test_study(&w, s, NULL, &study));
    assert_near(study.latency, 33, 1e-12);
    assert_int_equal(study.offloaded_count, 2);
    assert_near(study.offloaded_share, 2 / 33.0, 1e-12);
    ptk_study_release(&study);
    ptk_workflow_release(&w);
}

static void a_filter_passes_its_share_of_the_same_events_on_any_machine(void **state)
{
    (void)state;
    ptk_workflow w = three_under_a_hub(SEQUENTIAL | SHORT);
    w.vertices[1].pass_rate = 0.25;
    ptk_study small, large;
    assert_ok(test_study(&w, test_machine(1, 1, 4000), NULL, &small));
    assert_ok(test_study(&w, test_machine(5, 9, 4000), NULL, &large));
    assert_in_range(small.outcome.accepted_events, 900, 1100);
    assert_int_equal(large.outcome.accepted_events, small.outcome.accepted_events);
    assert_int_equal(large.outcome.by_vertex[2].runs, small.outcome.accepted_events);
    ptk_study_release(&small);
    ptk_study_release(&large);
    ptk_workflow_release(&w);
}

/* The rules as a recursion, which knows no time. */
static bool evaluate(const ptk_workflow *w, int v, bool *has_run) // NOLINT(misc-no-recursion)
{
    const ptk_vertex *own = &w->vertices[v];
    has_run[v] = true;
    if (own->kind == PTK_VERTEX_ALGORITHM)
        return own->pass_rate == 1;
    bool result = !own->is_or;
    for (size_t a = 0; a < w->control.count; a++)
        if (w->control.list[a].from == v && !(own->is_sequential && own->short_circuits && result == own->is_or))
            result = evaluate(w, w->control.list[a].to, has_run) == own->is_or ? own->is_or : result;
    return own->always_passes || result != own->inverts;
}

static void any_hubs_with_shared_children_give_what_a_recursion_does(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        ptk_workflow w = {0};
        const int algorithms = 1 + (int)ptk_random_below(&random, 8), hubs = 1 + (int)ptk_random_below(&random, 8);
        for (int v = 0; v < algorithms; v++)
            add_filter(&w, (double)ptk_random_below(&random, 4), (double)ptk_random_below(&random, 2));
        for (int h = 0; h < hubs; h++) {
            const int hub = add_hub(&w, (int)ptk_random_below(&random, 32));
            for (uint64_t children = ptk_random_below(&random, 5); children > 0; children--)
                assert_ok(ptk_add_arrow(&w.control, hub, (int)ptk_random_below(&random, (uint64_t)hub)));
        }
        bool has_run[MOST_VERTICES] = {0};
        ptk_study study;
        assert_ok(test_study(&w, test_machine(1 + (int64_t)seed % 3, 2, 3), NULL, &study));
        assert_int_equal(study.outcome.accepted_events, 3 * evaluate(&w, w.root, has_run));
        for (int v = 0; v < algorithms; v++)
            assert_int_equal(study.outcome.by_vertex[v].runs, 3 * has_run[v]);
        ptk_study_release(&study);
        ptk_workflow_release(&w);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hub_decides_and_runs_what_its_flags_say),
        cmocka_unit_test(a_stall_says_who_waits_for_what),
        cmocka_unit_test(one_producer_is_enough_under_control_flow),
        cmocka_unit_test(conditions_run_on_demand_and_only_when_they_are_due),
        cmocka_unit_test(a_filter_passes_its_share_of_the_same_events_on_any_machine),
        cmocka_unit_test(any_hubs_with_shared_children_give_what_a_recursion_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
