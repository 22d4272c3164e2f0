/* What `train` does alike for every workload. */
#pragma once

#include "cli/context.h"
#include "mlperf/models/config.h"
#include "mlpf/data/dataset.h"
#include "train/trainer.h"

/* Those for CosmoFlow and DeepCAM alone. */
typedef struct benchmark_options {
    const char *division, *stage, *partition, *organisation, *platform;
    double target; /* negative if it is not given */
} benchmark_options;

typedef struct train_request {
    const char *data, *split, *preset, *config, *start;
    bool continues_start;
    ptk_dataset_options data_options;
    ptk_recipe_shorthand shorthand;
    benchmark_options benchmark;
    ptk_training_job job;
} train_request;

ptk_status train_mlpf(context *c, const train_request *asked);
ptk_status train_jedinet(context *c, const train_request *asked);
ptk_status train_mlperf(context *c, const train_request *asked, ptk_mlperf_kind kind);

/* NULL unless the run resumes. */
const char *find_resumed_run(const train_request *asked);
/* Adds the settings of a --config, which it takes over, to those of the command line. Flags win. */
void merge_config(const context *c, const train_request *asked, json_t *file);
/* For any workload but MLPF: refuses that one's options, and merges a --config, which is a JSON object. */
ptk_status take_plain_config(const context *c, const train_request *asked);
/* Says how it trains, trains, and tells the outcome. `unit` is what its samples are called. */
ptk_status run_session(context *c, const train_request *asked, const ptk_trainable *model, const ptk_recipe *recipe,
                       const json_t *description, const char *unit);
