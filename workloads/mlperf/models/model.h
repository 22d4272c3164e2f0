/* CosmoFlow or DeepCAM on a device: its weights, and plans that grow with the batches. */
#pragma once

#include "mlperf/models/batch.h"
#include "mlperf/models/network.h"
#include "train/trainable.h"

typedef struct ptk_image_model {
    ptk_mlperf_config config;
    ptk_partition partition;
    ptk_queue *queue;
    ptk_parameters parameters;
    ptk_image_network networks[2]; /* the second of each is for training */
    ptk_plan *plans[2];
    int64_t halted_floats; /* when that one was built */
    bool keeps_stages;     /* optional; set it before the first pass */
    ptk_profile *profile;  /* optional */

    struct ptk_image_results {
        ptk_staging objective, judged; /* the second is the predictions, or the confusion */
        int64_t samples, objective_cols, judged_cols;
        float *targets; /* of those predictions */
        size_t capacity;
        bool is_training;
    } results[PTK_RUNS_IN_FLIGHT];
    /* Of the samples that have been collected from passes that do not train: the absolute errors, or the IoUs. */
    double quality_sum, quality_count;
} ptk_image_model;

/* Its weights are undefined. The partition's peers must outlive it. Destroy *out also if this fails. */
ptk_status ptk_image_model_create(const ptk_mlperf_config *config, ptk_partition partition, ptk_device *device,
                                  ptk_image_model **out);
/* Accepts NULL. */
void ptk_image_model_destroy(ptk_image_model *model);

/* Enqueues a pass over at least one sample. */
ptk_status ptk_image_model_submit(ptk_image_model *model, const ptk_image_batch *batch, const ptk_pass *pass);
/* Waits for one of the last two turns. */
ptk_status ptk_image_model_collect(ptk_image_model *model, int64_t turn, ptk_loss *loss);
/* The sum of the qualities of that turn's samples, once it has been collected. */
double ptk_image_model_judge(const ptk_image_model *model, int64_t turn);

/* In the convolutions and dense layers, for one sample. */
ptk_status ptk_image_model_count_flops(const ptk_mlperf_config *config, bool is_training, double *flops);

/* All that the trainer needs but the members for reading, of which it has `count` and `release`. */
ptk_trainable ptk_image_model_as_trainable(ptk_image_model *model);
