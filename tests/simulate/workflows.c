#include "workflows.h"

#include <stdlib.h>

int test_add_algorithm(ptk_workflow *workflow, double seconds)
{
    int v;
    assert_ok(ptk_workflow_add(workflow, PTK_VERTEX_ALGORITHM, test_text("a%d", workflow->count), &v));
    workflow->vertices[v].seconds = seconds;
    return v;
}

void test_add_dependency(ptk_workflow *workflow, int producer, int consumer)
{
    assert_ok(ptk_add_arrow(&workflow->data, producer, consumer));
}

ptk_status test_study(ptk_workflow *workflow, ptk_scenario scenario, const ptk_watcher *watcher, ptk_study *out)
{
    ptk_measures measures;
    assert_ok(ptk_workflow_connect(workflow));
    assert_ok(ptk_workflow_measure(workflow, &measures));
    const ptk_status status = ptk_study_run(out, workflow, &measures, &scenario, watcher);
    free(measures.path);
    return status;
}

double test_makespan(ptk_workflow *workflow, ptk_scenario scenario)
{
    ptk_study study;
    assert_ok(test_study(workflow, scenario, NULL, &study));
    const double seconds = (double)study.outcome.makespan / 1e9;
    ptk_study_release(&study);
    return seconds;
}

ptk_scenario test_machine(int64_t threads, int64_t slots, int64_t events)
{
    ptk_scenario scenario = ptk_default_scenario;
    scenario.threads = threads;
    scenario.slots = slots;
    scenario.events = events;
    return scenario;
}

static const char *as_file(const char *name, const char *text)
{
    const char *path = text ? test_scratch_path(name) : NULL;
    if (text)
        test_write_text(path, text);
    return path;
}

ptk_status test_read_texts(const char *data_flow, const char *timing, const char *control_flow, ptk_workflow *out)
{
    const ptk_workflow_files files = {as_file("data", data_flow), as_file("timing", timing),
                                      .control_flow = as_file("control", control_flow)};
    return ptk_workflow_read(&files, out);
}

const char TEST_DATA_FLOW[] = "<graphml><key id='k' attr.name='type' for='node'/><graph>"
                              "<node id='A'/><node id='x'><data key='k'>DataObject</data></node><node id='b'/>"
                              "<edge source='A' target='x'/><edge source='x' target='b'/></graph></graphml>";
const char TEST_CONTROL_FLOW[] =
    "<graphml><key id='k' attr.name='type'/><key id='s' attr.name='sequential'/><graph>"
    "<node id='AthSequencer/Top'><data key='k'>AthSequencer</data><data key='s'>True</data></node>"
    "<node id='Maker/A'/><node id='User/b'/>"
    "<edge source='AthSequencer/Top' target='Maker/A'/><edge source='AthSequencer/Top' target='User/b'/>"
    "</graph></graphml>";
const char TEST_TIMING[] = "{\"A\": 1, \"B\": \"2e0\", \"Total\": 3}";

const char TEST_CMS_PROCESS[] =
    "{\"process\": {\"paths\": {\"p\": [\"cut\", \"out\"]}, \"producers\": ["
    "{\"@label\": \"hits\", \"eventTimes\": [1, 3], \"threadType\": \"ThreadUnsafe\", \"toGet\": []},"
    "{\"@label\": \"tracks\", \"eventTimes\": [4], \"threadType\": \"ThreadUnsafe\", \"toGet\": [{\"label\": "
    "\"hits\"}]},"
    "{\"@label\": \"unused\", \"eventTimes\": [100], \"threadType\": \"ThreadSafeBetweenInstances\"}], \"filters\": ["
    "{\"@label\": \"cut\", \"eventTimes\": [0.5], \"toGet\": [{\"label\": \"hits\", \"product\": \"\"}]},"
    "{\"@label\": \"out\", \"eventTimes\": [2], \"threadType\": \"ThreadSafeBetweenModules\","
    " \"toGet\": [{\"label\": \"tracks\"}]}]}}";
const char TEST_CMSSW_GRAPH[] = "digraph RECO {\ngraph [\nlabel=\"process RECO\", labelloc=top];\n"
                                "0[label=source, shape=oval, tooltip=Source];\n"
                                "subgraph cluster_sub { graph [label=\"sub\"];\n"
                                "2[label=digis, shape=box, tooltip=\"Unpacker<\\\"x\\\">\"];\n"
                                "5[label=\"select-1\", shape=diamond];\n}\n"
                                "7; // a module that was removed\n9[label=jets];\n"
                                "5 -> 2;\n9 -> 2;\n9 -> 5[style=dashed];\n2 -> 9 [style=\"dashed\"];\n}\n";
const char TEST_FAST_TIMER[] =
    "{\"resources\": [{\"time_real\": \"real time\"}], \"total\": {\"events\": 10, \"time_real\": 99000}, \"modules\": "
    "["
    "{\"label\": \"digis\", \"events\": 10, \"time_real\": 10000}, {\"label\": \"select-1\", \"events\": 10, "
    "\"time_real\": 20000}, {\"label\": \"jets\", \"events\": 5, \"time_real\": 30000},"
    "{\"label\": \"other\", \"type\": \"other\", \"time_real\": 5000},"
    "{\"label\": \"idle\", \"type\": \"idle\", \"time_real\": 34000}]}";
