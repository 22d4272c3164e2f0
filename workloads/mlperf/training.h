/* Joins CosmoFlow or DeepCAM and a dataset to the trainer, on the clock. */
#pragma once

#include "mlperf/data/dataset.h"
#include "mlperf/logger.h"
#include "mlperf/models/model.h"
#include "train/peers.h"

typedef struct ptk_mlperf_training_request {
    ptk_mlperf_kind kind;
    const char *data, *stage;            /* the second is optional */
    const char *preset;                  /* NULL for the default */
    const json_t *settings;              /* they override the preset */
    const char *folder;                  /* of the run */
    bool resumes;                        /* its settings then replace the preset's */
    const char *start;                   /* optional: the run or the file whose sizes and weights it starts from */
    const char *organisation, *platform; /* optional, for the log */
    ptk_recipe_shorthand shorthand;
    ptk_crew *crew;
    const atomic_int *stop; /* optional: it ends staging */
} ptk_mlperf_training_request;

typedef struct ptk_mlperf_training {
    ptk_mlperf_setup setup;
    ptk_node_crew node;
    ptk_peer_group group;
    ptk_safetensors *start;
    ptk_image_model *model;
    ptk_image_data data;
    json_t *description, *metadata;
    ptk_trainable trainable;

    ptk_mllogger logger;
    int64_t step;                             /* the last that has ended */
    double quality;                           /* of the last validation, or NaN */
    double started, staging_seconds, seconds; /* the last is 0 while the clock runs */
} ptk_mlperf_training;

/* A collective. It starts the clock, and stages the data. `training` must stay where it is; close it also on failure.
 */
ptk_status ptk_mlperf_training_open(ptk_mlperf_training *training, const ptk_mlperf_training_request *request,
                                    ptk_device *device);
/* Stops the clock, if it still runs, and ends the log. */
ptk_status ptk_mlperf_training_finish(ptk_mlperf_training *training);
void ptk_mlperf_training_close(ptk_mlperf_training *training);
