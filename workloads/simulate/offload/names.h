/* Lists of algorithms on a command line: names or shell patterns between commas. Each must match one. */
#pragma once

#include "simulate/offload/workflow.h"

/* Sets the flag of each vertex that matches. */
ptk_status ptk_mark_algorithms(const ptk_workflow *workflow, const char *list, bool *matches);
/* These take NAME=VALUE, and a later entry wins. */
ptk_status ptk_limit_instances(ptk_workflow *workflow, const char *list);
ptk_status ptk_set_pass_rates(ptk_workflow *workflow, const char *list);
