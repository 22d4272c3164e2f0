/* The published workflows of ATLAS, CMS and LHCb, and the makespans of an independent simulator. */
#include "workflows.h"

#include <stdlib.h>
#include <string.h>

typedef struct published {
    const char *name, *data_flow, *timing, *control_flow, *root;
    int algorithms, untimed;
    double work, critical_path;
} published;

static const published WORKFLOWS[] = {
    {"atlas-mcreco", "atlas-mcreco/df.mcreco.TriggerOff.3rdEvent.graphml",
     "atlas-mcreco/averageTiming.mcreco.TriggerOff.json", "atlas-mcreco/cf.mcreco.TriggerOff.graphml", "AthMasterSeq",
     164, 11, 10.080295, 5.608033},
    {"atlas-q431", "atlas-q431/df.r2a.graphml.xz", "atlas-q431/time.r2a.json", "atlas-q431/cf.r2a.graphml",
     "AthMasterSeq", 309, 2, 14.588681, 8.337531},
    {"atlas-q431-himu", "atlas-q431/df.r2a.graphml.xz", "atlas-q431/time.r2a.himu.json", NULL, NULL, 309, 2, 127.297162,
     95.741198},
    {"atlas-q449", "atlas-q449/df.graphml.xz", NULL, "atlas-q449/cf.graphml", "RootDecisionHub", 814, 133, 5.204686139,
     2.144283294},
    {"cms-reco", "cms-reco/df.graphml.xz", "cms-reco/algs-time.json", "cms-reco/cf.graphml", "TopSequencer", 707, 0,
     13.314723685, 8.387403150},
    {"lhcb-brunel", "lhcb-brunel/df.Brunel.graphml", "lhcb-brunel/timing.Brunel.1kE.json",
     "lhcb-brunel/cf.Brunel.graphml", "BrunelSequencer", 282, 1, 0.491784, 0.258480},
    {"cms-multijet", "cms-multijet/CMS_multijet.json.xz", NULL, NULL, NULL, 463, 0, 9.241740435, 6.335632979},
};

static const char *path_of(const char *name)
{
    return name ? test_shared_path(test_text("data/workflows/%s", name)) : NULL;
}

static ptk_workflow load(const char *name, bool with_control)
{
    const published *own = WORKFLOWS;
    while (strcmp(own->name, name) != 0)
        assert_true(++own < WORKFLOWS + PTK_COUNT(WORKFLOWS));
    ptk_workflow w;
    assert_ok(ptk_workflow_read(&(ptk_workflow_files){path_of(own->data_flow), path_of(own->timing),
                                                      .control_flow = with_control ? path_of(own->control_flow) : NULL},
                                &w));
    return w;
}

static void work_and_critical_path_are_the_known_ones(void **state)
{
    (void)state;
    for (const published *own = WORKFLOWS; own < WORKFLOWS + PTK_COUNT(WORKFLOWS); own++) {
        ptk_workflow w = load(own->name, false);
        ptk_measures measures;
        assert_ok(ptk_workflow_measure(&w, &measures));
        assert_int_equal(measures.algorithms, own->algorithms);
        assert_int_equal(measures.untimed, own->untimed);
        assert_near(measures.work, own->work, 1e-9);
        assert_near(measures.critical_path, own->critical_path, 1e-9);
        free(measures.path);
        ptk_workflow_release(&w);
    }
}

static int64_t take_number(char **fields)
{
    return strtoll(strsep(fields, ","), NULL, 10);
}

static void check_makespan(ptk_workflow *w, char *fields)
{
    const char *mode = strsep(&fields, ",");
    ptk_scenario s = {.min_share = 0.01, .fraction = 0.9, .speedup = 4, .latency = 1e-3};
    while (strcmp(ptk_offload_mode_names[s.mode], mode) != 0)
        s.mode++;
    s.threads = take_number(&fields);
    s.slots = take_number(&fields);
    s.events = take_number(&fields);
    s.lanes = take_number(&fields);
    ptk_study study;
    assert_ok(test_study(w, s, NULL, &study));
    assert_int_equal(study.offloaded_count, take_number(&fields));
    assert_int_equal(study.outcome.makespan, take_number(&fields));
    ptk_study_release(&study);
}

static void all_66_makespans_match_to_the_nanosecond(void **state)
{
    (void)state;
    char *text = test_read_file(test_shared_path("reference/offload/makespans.csv"), NULL),
         *rest = strchr(text, '\n') + 1;
    const char *loaded = "";
    ptk_workflow w = {0};
    int rows = 0;
    for (; rest && *rest; rows++) {
        char *fields = strsep(&rest, "\n");
        const char *name = strsep(&fields, ",");
        if (strcmp(name, loaded) != 0) {
            ptk_workflow_release(&w);
            w = load(loaded = name, false);
        }
        check_makespan(&w, fields);
    }
    assert_int_equal(rows, 66);
    ptk_workflow_release(&w);
    free(text);
}

static void every_control_flow_has_its_root_and_runs(void **state)
{
    (void)state;
    for (const published *own = WORKFLOWS; own < WORKFLOWS + PTK_COUNT(WORKFLOWS); own++) {
        if (!own->control_flow)
            continue;
        ptk_workflow w = load(own->name, true);
        assert_string_equal(w.vertices[w.root].name, own->root);
        assert_true(test_makespan(&w, test_machine(4, 4, 8)) > own->work);
        ptk_workflow_release(&w);
    }
}

static void control_flow_changes_what_is_known_to_change(void **state)
{
    (void)state;
    ptk_workflow w = load("lhcb-brunel", true); /* which leaves out DstWriter */
    assert_near(test_makespan(&w, test_machine(1, 1, 1)), 0.491784 - 0.02456, 1e-9);
    ptk_workflow_release(&w);

    w = load("atlas-q449", true);
    assert_near(test_makespan(&w, test_machine(1, 1, 2)) - test_makespan(&w, test_machine(1, 1, 1)), 4.192231284, 1e-7);
    for (ptk_vertex *v = w.vertices; v < w.vertices + w.count; v++)
        v->demand = v->demand == PTK_RUNS_FOR_CONDITIONS ? PTK_RUNS_ON_DEMAND : v->demand;
    assert_true(test_makespan(&w, test_machine(1024, 1, 1)) >= 2.802276560); /* which has them start at once */
    ptk_workflow_release(&w);
}

static void cms_has_the_times_of_single_events(void **state)
{
    (void)state;
    ptk_workflow w = load("cms-multijet", false);
    /* The known figures are of the data flow alone, with the two modules that nothing needs. */
    w.has_root = false;
    for (ptk_vertex *v = w.vertices; v < w.vertices + w.count; v++) {
        v->demand = PTK_RUNS_ALWAYS;
        v->is_exclusive = false;
    }
    assert_near(test_makespan(&w, test_machine(1, 1, 1)), 55.772168573, 1e-7);
    assert_near(test_makespan(&w, test_machine(1024, 1, 1)), 19.470270506, 1e-7);
    assert_near(test_makespan(&w, test_machine(1024, 1, 100)) / 100, 6.746816542, 1e-7);
    ptk_workflow_release(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_and_critical_path_are_the_known_ones),
        cmocka_unit_test(all_66_makespans_match_to_the_nanosecond),
        cmocka_unit_test(every_control_flow_has_its_root_and_runs),
        cmocka_unit_test(control_flow_changes_what_is_known_to_change),
        cmocka_unit_test(cms_has_the_times_of_single_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
