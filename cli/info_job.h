/* What `info` says about the job. For its first rank, once it has joined. */
#pragma once

#include "cli/context.h"

/* Connects to every other rank. */
ptk_status describe_job(const context *c, json_t **out);
ptk_status print_variables(const context *c);
