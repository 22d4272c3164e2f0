/* Small workflows, in memory and as the texts of files. */
#pragma once

#include "simulate/offload/files.h"
#include "simulate/offload/study.h"
#include "test_files.h"

/* Its name is "a" and its number, which it returns. */
int test_add_algorithm(ptk_workflow *workflow, double seconds);
void test_add_dependency(ptk_workflow *workflow, int producer, int consumer);
/* Connects the workflow, and runs it. `watcher` may be NULL. */
ptk_status test_study(ptk_workflow *workflow, ptk_scenario scenario, const ptk_watcher *watcher, ptk_study *out);
double test_makespan(ptk_workflow *workflow, ptk_scenario scenario);
ptk_scenario test_machine(int64_t threads, int64_t slots, int64_t events);

/* Writes the texts to files, and reads those. The last two may be NULL. */
ptk_status test_read_texts(const char *data_flow, const char *timing, const char *control_flow, ptk_workflow *out);

/* One of each format. A writes x, which B reads. */
extern const char TEST_DATA_FLOW[], TEST_CONTROL_FLOW[], TEST_TIMING[];
extern const char TEST_CMS_PROCESS[], TEST_CMSSW_GRAPH[], TEST_FAST_TIMER[];
