#include "simulate/offload/names.h"
#include "workflows.h"

#include <stdlib.h>

static void expect_measures(const ptk_workflow *w, int algorithms, double work, double critical_path)
{
    ptk_measures measures;
    assert_ok(ptk_workflow_measure(w, &measures));
    assert_int_equal(measures.algorithms, algorithms);
    assert_near(measures.work, work, 1e-12);
    assert_near(measures.critical_path, critical_path, 1e-12);
    double along = 0;
    for (int p = 0; p < measures.path_length; p++)
        along += w->vertices[measures.path[p]].seconds;
    assert_near(along, critical_path, 1e-12);
    free(measures.path);
}

static const char *note_of(const ptk_workflow *w, size_t number)
{
    return json_string_value(json_array_get(w->notes, number));
}

static void expect_refusal(const char *data_flow, const char *timing, const char *control_flow, const char *message)
{
    ptk_workflow w;
    assert_fails(test_read_texts(data_flow, timing, control_flow, &w), PTK_ERR_INPUT, message);
    ptk_workflow_release(&w);
}

static void gaudis_three_files_join_by_name(void **state)
{
    (void)state;
    ptk_workflow w;
    assert_ok(test_read_texts(TEST_DATA_FLOW, TEST_TIMING, TEST_CONTROL_FLOW, &w));
    expect_measures(&w, 2, 3, 3);
    assert_string_equal(w.vertices[w.root].name, "Top");
    assert_true(w.vertices[w.root].is_sequential);
    assert_contains(note_of(&w, 0), "1 name in the timing file matches no algorithm, such as Total");
    ptk_workflow_release(&w);
}

static void graphml_may_be_written_in_any_style(void **state)
{
    (void)state;
    ptk_workflow w;
    assert_ok(test_read_texts(
        "\xef\xbb\xbf<!DOCTYPE graphml SYSTEM 'absent.dtd'><g:graphml xmlns:g='urn:g'>\n"
        "<g:key for='edge' id='e' attr.name='_type'/><g:key\n attr.name=\"_type\"\n "
        "id='d9'><g:default>Algorithm</g:default></g:key>"
        "<g:key id='t' attr.name='runtime_average_s'/><g:key id='n' attr.name='node_id'/><g:graph>"
        "<g:edge target='2' source='1'><g:data key='e'>DataObject</g:data></g:edge>"
        "<g:node id='3'><g:data key='n'>V&lt;a&amp;b&#62;</g:data><g:data "
        "key='unknown'><x><node/></x></g:data></g:node>"
        "<g:node id='2'><g:data key='d9'>\n DataObject\n</g:data><g:data key='t'/></g:node><!-- <node id='no'/> -->"
        "<g:node id='1'><g:data key='t'><![CDATA[1.5]]></g:data></g:node><g:edge source='' target='3'/>"
        "<g:edge source='2' target='3'/><g:edge source='2' target='3'/><g:node id='3'><g:data "
        "key='t'>2</g:data></g:node>"
        "</g:graph></g:graphml>",
        NULL, NULL, &w));
    expect_measures(&w, 2, 3.5, 3.5);
    assert_int_equal(ptk_workflow_find(&w, "V<a&b>"), 0);
    assert_contains(note_of(&w, 0), "not declared are dropped: 1");
    assert_near(test_makespan(&w, test_machine(2, 1, 1)), 3.5, 0);
    ptk_workflow_release(&w);
}

static void entities_are_neither_fetched_nor_expanded(void **state)
{
    (void)state;
    const char *secret = test_scratch_path("secret"), *definitions = test_scratch_path("own.dtd");
    test_write_text(secret, "7");
    test_write_text(definitions, "<!ENTITY e '7'>");
    static const char BODY[] = "<graphml><key id='t' attr.name='runtime_average_s'/><graph>"
                               "<node id='A'><data key='t'>&e;</data></node></graph></graphml>";
    expect_refusal(test_text("<!DOCTYPE graphml [<!ENTITY e SYSTEM 'file://%s'>]>%s", secret, BODY), NULL, NULL,
                   "never expanded");
    expect_refusal(test_text("<!DOCTYPE graphml [<!ENTITY a 'aa'><!ENTITY e '&a;&a;'>]>%s", BODY), NULL, NULL,
                   "never expanded");
    expect_refusal(test_text("<!DOCTYPE graphml SYSTEM '%s'>%s", definitions, BODY), NULL, NULL, "ntit");
    expect_refusal("<?xml version='1.0' encoding='UTF-7'?><!DOCTYPE graphml [+ADw-!ENTITY e 'x'>]>"
                   "<graphml><graph><node id='&e;'/></graph></graphml>",
                   NULL, NULL, "invalid XML");
}

static void a_cycle_is_named_by_its_algorithms(void **state)
{
    (void)state;
    expect_refusal("<graphml><key id='k' attr.name='type'/><graph><node id='x'><data key='k'>DataObject</data></node>"
                   "<node id='After'/><node id='P'/><node id='Q'/><node id='Before'/><edge source='Before' target='P'/>"
                   "<edge source='P' target='x'/><edge source='x' target='Q'/><edge source='Q' target='P'/>"
                   "<edge source='Q' target='After'/></graph></graphml>",
                   NULL, NULL, "data: the data flow has a cycle of 2: P -> Q -> P");
    expect_refusal("digraph { a -> b -> c -> a }", NULL, NULL, "a cycle of 3: b -> a -> c -> b");
    expect_refusal(TEST_DATA_FLOW, NULL,
                   "<graphml><key id='k' attr.name='type'><default>DecisionHub</default></key><graph><node id='H'/>"
                   "<edge source='H' target='H'/></graph></graphml>",
                   "control: the control flow has a cycle of 1: H -> H");
}

static void a_cms_process_runs_producers_on_demand_with_each_events_times(void **state)
{
    (void)state;
    ptk_workflow w;
    assert_ok(test_read_texts(TEST_CMS_PROCESS, NULL, NULL, &w));
    expect_measures(&w, 5, 108.5, 100);
    assert_near(test_makespan(&w, test_machine(1, 1, 3)), 7.5 + 9.5 + 7.5, 0);
    /* The two producers share one instance: 0-1 and 1-4 for the hits, 4-8 and 8-12 for the tracks. */
    assert_near(test_makespan(&w, test_machine(8, 2, 2)), 14, 0);
    assert_ok(ptk_set_pass_rates(&w, "cut=0"));
    assert_near(test_makespan(&w, test_machine(1, 1, 1)), 1.5, 0);
    ptk_workflow_release(&w);
}

static void cmssws_graph_joins_its_timer_by_label(void **state)
{
    (void)state;
    ptk_workflow w;
    assert_ok(test_read_texts(TEST_CMSSW_GRAPH, TEST_FAST_TIMER, NULL, &w));
    expect_measures(&w, 4, 6, 4);
    assert_contains(note_of(&w, 0), "such as other; their times count as overhead");
    assert_near(test_makespan(&w, test_machine(1, 1, 1)), 6.5, 0);
    assert_near(test_makespan(&w, test_machine(4, 1, 1)), 4, 0);
    ptk_workflow_release(&w);
}

static void a_wrong_file_is_refused_with_its_name_and_its_fault(void **state)
{
    (void)state;
    expect_refusal("", NULL, NULL, "data:1: expected GraphML, JSON, or Graphviz's");
    expect_refusal("<graphml>\n<graph><node id='a'></graph></graphml>", NULL, NULL, "data: invalid XML: line 2");
    expect_refusal("<graphml><graph><node id='a'/>", NULL, NULL, "invalid XML");
    expect_refusal("<html/>", NULL, NULL, "expected <graphml>");
    expect_refusal("<graphml/>", NULL, NULL, "no algorithm");
    expect_refusal("<graphml><node/></graphml>", NULL, NULL, "has no id");
    expect_refusal("digraph {\n a [label=\"b];\n}", NULL, NULL, "a quotation does not end");
    expect_refusal("digraph {\n a -> b;\n", NULL, NULL, "data:3: expected '}'");
    expect_refusal(TEST_TIMING, NULL, NULL, "Is it a timing file?");
    expect_refusal(TEST_CONTROL_FLOW, NULL, NULL, "so this is a control flow");
    expect_refusal(TEST_DATA_FLOW, NULL, TEST_DATA_FLOW, "so this is a data flow");
    expect_refusal(TEST_CMS_PROCESS, NULL, TEST_CONTROL_FLOW, "has paths of its own");
    expect_refusal(TEST_DATA_FLOW, TEST_DATA_FLOW, NULL, "timing: a timing file must be a JSON object");
    expect_refusal(TEST_DATA_FLOW, "{\"A\": -1}", NULL, "the time of A is not");
    expect_refusal(TEST_DATA_FLOW, "{\"A\": \"nan\"}", NULL, "the time of A is not");
    expect_refusal(TEST_DATA_FLOW, "{\"A\": \"1 ms\"}", NULL, "the time of A is '1 ms'");
    expect_refusal("{\"process\": {\"filters\": [{\"@label\": \"f\"}], \"paths\": {\"p\": \"f\"}}}", NULL, NULL,
                   "an array for the modules of p");
    expect_refusal("{\"process\": {\"filters\": [{\"@label\": \"f\", \"toGet\": {}}]}}", NULL, NULL,
                   "an array for the toGet of f");
    expect_refusal(TEST_CMSSW_GRAPH, "{\"modules\": []}", NULL, "total.events");
    expect_refusal("{\"process\": {\"filters\": [{\"@label\": \"f\", \"toGet\": [{\"label\": \"g\"}]}]}}", NULL, NULL,
                   "f names 'g', which is no module");
}

static void names_may_be_patterns_and_must_match(void **state)
{
    (void)state;
    ptk_workflow w;
    bool matches[8] = {0};
    assert_ok(test_read_texts(TEST_CMS_PROCESS, NULL, NULL, &w));
    assert_ok(ptk_mark_algorithms(&w, "*s,out", matches));
    assert_memory_equal(matches, ((bool[8]){true, true, false, false, true}), sizeof matches);
    assert_ok(ptk_limit_instances(&w, "*=4,hits=0"));
    assert_true(w.vertices[0].instances == 0 && !w.vertices[0].is_exclusive && w.vertices[1].instances == 4);
    assert_fails(ptk_mark_algorithms(&w, "hits,trakcs", matches), PTK_ERR_ARGUMENT, "'trakcs'. Did you mean tracks?");
    assert_fails(ptk_limit_instances(&w, "hits=1.5"), PTK_ERR_ARGUMENT, "'hits=1.5' is not NAME=COUNT");
    assert_fails(ptk_set_pass_rates(&w, "cut"), PTK_ERR_ARGUMENT, "'cut' is not NAME=SHARE");
    ptk_workflow_release(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaudis_three_files_join_by_name),
        cmocka_unit_test(graphml_may_be_written_in_any_style),
        cmocka_unit_test(entities_are_neither_fetched_nor_expanded),
        cmocka_unit_test(a_cycle_is_named_by_its_algorithms),
        cmocka_unit_test(a_cms_process_runs_producers_on_demand_with_each_events_times),
        cmocka_unit_test(cmssws_graph_joins_its_timer_by_label),
        cmocka_unit_test(a_wrong_file_is_refused_with_its_name_and_its_fault),
        cmocka_unit_test(names_may_be_patterns_and_must_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
