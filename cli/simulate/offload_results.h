/* What `simulate offload` says of its runs. */
#pragma once

#include "cli/simulate/rows.h"
#include "simulate/offload/study.h"

/* Adds a run's figures to its row. */
void describe_study(const ptk_study *study, const ptk_measures *measures, json_t **row);
/* Adds the lists: what is offloaded, the critical path, and the `top` algorithms to port. */
ptk_status describe_algorithms(const ptk_study *study, const ptk_measures *measures, int top, json_t **row);

ptk_status print_offload(const json_t *rows, const sweep_plan *sweep);
ptk_status render_offload(ptk_byte_buffer *out, const char *name, const json_t *notes, const json_t *rows,
                          const sweep_plan *sweep);
