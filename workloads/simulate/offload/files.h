/* The files that describe a workflow. Each is told by its content, and may be compressed. */
#pragma once

#include "simulate/offload/workflow.h"

/* All but the first are optional. */
typedef struct ptk_workflow_files {
    const char *data_flow, *timing, *control_flow;
    const char *root; /* the name of a hub */
} ptk_workflow_files;

/* Leaves the workflow connected. Release it also if this fails. */
ptk_status ptk_workflow_read(const ptk_workflow_files *files, ptk_workflow *out);

/* Its parts, whose messages do not name the file. */

ptk_status ptk_take_gaudi_data_flow(ptk_workflow *workflow, const ptk_digraph *graph);
/* Without `root`, it takes the hub that has most below it. */
ptk_status ptk_take_gaudi_control_flow(ptk_workflow *workflow, const ptk_digraph *graph, const char *root);
ptk_status ptk_take_gaudi_timing(ptk_workflow *workflow, const json_t *timing);
ptk_status ptk_take_cms_process(ptk_workflow *workflow, const json_t *process);
ptk_status ptk_take_cmssw_graph(ptk_workflow *workflow, const ptk_digraph *graph);
ptk_status ptk_take_fast_timer(ptk_workflow *workflow, const json_t *timing);

/* `value` is a number, or a string that holds one. `name` is for the message. */
ptk_status ptk_read_seconds(const json_t *value, const char *name, double *seconds);
/* Tells of timing entries that belong to no algorithm, if there are any. */
void ptk_note_unmatched(ptk_workflow *workflow, int count, const char *example, const char *consequence);
