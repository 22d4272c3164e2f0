#include "simulate/scaling/calibration.h"
#include "simulate/scaling/demand.h"
#include "targets.h"
#include "workflows.h"

#include <stdlib.h>

static const char *as_file(const char *text)
{
    const char *path = test_scratch_path("sound");
    test_write_text(path, text);
    return path;
}

static ptk_status read_and_run(ptk_workflow_files files)
{
    ptk_workflow workflow;
    ptk_study study = {0};
    ptk_scenario scenario = test_machine(2, 2, 3);
    scenario.mode = PTK_ASYNC_OFFLOAD;
    scenario.min_share = 0.3;
    ptk_status status = ptk_workflow_read(&files, &workflow);
    if (status == PTK_OK)
        status = test_study(&workflow, scenario, NULL, &study);
    if (status == PTK_OK)
        status = ptk_study_rank(&study, (ptk_candidate[PTK_MAX_CANDIDATES]){{0}}, &(int){0});
    ptk_study_release(&study);
    ptk_workflow_release(&workflow);
    return status;
}

ptk_status fuzz_workflow(ptk_bytes input)
{
    static const char *gaudi, *cmssw;
    if (!gaudi) {
        gaudi = as_file(TEST_DATA_FLOW);
        cmssw = as_file(TEST_CMSSW_GRAPH);
    }
    const char *path = fuzz_as_file(input);
    const ptk_status statuses[] = {
        read_and_run((ptk_workflow_files){.data_flow = path}),
        read_and_run((ptk_workflow_files){gaudi, .control_flow = path}),
        read_and_run((ptk_workflow_files){gaudi, .timing = path}),
        read_and_run((ptk_workflow_files){cmssw, .timing = path}),
        ptk_platform_find(path, &(ptk_platform){0}),
        ptk_read_allreduce_times(path, &(ptk_allreduce_times){0}),
        ptk_read_step(path, &(ptk_step_profile){0}, (char[PTK_SPLIT_NAME_SIZE]){0}),
        ptk_read_epoch_costs(path, &(ptk_epoch_costs){0}),
    };
    for (int s = 0; s < PTK_COUNT(statuses); s++)
        if (statuses[s] == PTK_OK)
            return PTK_OK;
    return statuses[0];
}
