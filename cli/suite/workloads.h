/* The timing of the models' whole steps. */
#pragma once

#include "cli/suite/models.h"
#include "cli/suite/timing.h"

/* Appends rows for inference and training on this rank alone. */
ptk_status time_workloads(const context *c, const suite_model *model, double seconds, json_t **rows);
/* A collective: training on all ranks, each with the model's batch. */
ptk_status time_shared_training(const context *c, const suite_model *model, double seconds, json_t **rows);
/* Puts the time, the rate and the energy of work that has run before into its row. A run has `events`. */
ptk_status measure_workload(const context *c, timed_work work, double seconds, int64_t events, json_t **row);
/* A row with the keys that all have. It takes over the two strings. */
json_t *start_row(const context *c, const char *part, json_t *name, json_t *size);
