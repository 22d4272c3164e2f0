/* The sizes of the suite, and the models of each. */
#pragma once

#include "cli/bench/work.h"
#include "cli/context.h"

enum { FULL_SIZE, SMALL_SIZE, TINY_SIZE };
/* By size, and ended by NULL. */
extern const char *const size_names[];

/* The first two are those of ptk_mlperf_kind. JEDI-net runs in fp32. */
typedef enum suite_family { COSMOFLOW = PTK_COSMOFLOW, DEEPCAM = PTK_DEEPCAM, MLPF, JEDINET } suite_family;

typedef struct suite_model {
    const char *preset; /* `tiny` follows the name of CosmoFlow or DeepCAM, and a hyphen */
    suite_family family;
    int64_t events;
    int64_t elements; /* of an event or a jet; or a cube's side, or a field's height */
    /* On one GPU upstream: the events, or DeepCAM's height. 0 if only the model's operators are timed. */
    int64_t production;
} suite_model;

typedef struct suite_size {
    suite_model models[8]; /* ended by a NULL preset */
    double roof_scale;
    double operator_seconds, workload_seconds;
    int64_t message_bytes;
    int64_t fit_channels, fit_events; /* of the toy calorimeters; 0 channels are as many as CMS has */
} suite_size;

extern const suite_size suite_sizes[];

/* Any preset, at about the size of those of the suite. */
ptk_status find_suite_model(const suite_size *size, const char *preset, suite_model *out);
ptk_status describe_task(const context *c, const suite_model *model, bool is_training, model_task *out);
/* As in "mlpf clic train", and "16 x 256". */
json_t *name_workload(const suite_model *model, const char *mode);
json_t *describe_batch(const suite_model *model);
