/* What `train` does alike for every workload. */
#pragma once

#include "cli/context.h"
#include "mlpf/data/dataset.h"
#include "train/trainer.h"

typedef struct train_request {
    const char *data, *split, *preset, *config, *start;
    bool continues_start;
    ptk_dataset_options data_options;
    ptk_recipe_shorthand shorthand;
    ptk_training_job job;
} train_request;

ptk_status train_mlpf(context *c, const train_request *asked);
ptk_status train_jedinet(context *c, const train_request *asked);

/* NULL unless the run resumes. */
const char *find_resumed_run(const train_request *asked);
/* Adds the settings of a --config, which it takes over, to those of the command line. Flags win. */
void merge_config(const context *c, const train_request *asked, json_t *file);
/* Says how it trains, trains, and tells the outcome. `unit` is what its samples are called. */
ptk_status run_session(context *c, const train_request *asked, const ptk_trainable *model, const ptk_recipe *recipe,
                       const json_t *description, const char *unit);
