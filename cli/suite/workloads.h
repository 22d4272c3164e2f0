/* The models of the suite, and the timing of their whole steps. */
#pragma once

#include "cli/bench/work.h"
#include "cli/context.h"
#include "cli/suite/timing.h"

enum { FULL_SIZE, SMALL_SIZE, TINY_SIZE };
/* By size, and ended by NULL. */
extern const char *const size_names[];

typedef struct suite_model {
    const char *preset;
    int64_t events, elements;
    int64_t production_events; /* on one GPU upstream; 0 if only the model's operators are timed */
    bool is_jedinet;           /* it then has jets and particles, and runs in fp32 */
} suite_model;

typedef struct suite_size {
    suite_model models[6]; /* ended by a NULL preset */
    double roof_scale;
    double operator_seconds, workload_seconds;
    int64_t message_bytes;
    int64_t fit_channels, fit_events; /* of the toy calorimeters; 0 channels are as many as CMS has */
} suite_size;

extern const suite_size suite_sizes[];

ptk_status describe_task(const context *c, const suite_model *model, bool is_training, model_task *out);
/* Appends rows for inference and training on this rank alone. */
ptk_status time_workloads(const context *c, const suite_model *model, double seconds, json_t **rows);
/* A collective: training on all ranks, each with the model's batch. */
ptk_status time_shared_training(const context *c, const suite_model *model, double seconds, json_t **rows);
/* Puts the time, the rate and the energy of work that has run before into its row. A run has `events`. */
ptk_status measure_workload(const context *c, timed_work work, double seconds, int64_t events, json_t **row);
/* A row with the keys that all have. It takes over the two strings. */
json_t *start_row(const context *c, const char *part, json_t *name, json_t *size);
