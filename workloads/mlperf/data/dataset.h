/* A dataset as a job trains on it: where its samples are, and which of them each rank takes. */
#pragma once

#include "mlperf/data/set.h"
#include "mlperf/data/staging.h"

typedef struct ptk_image_data_request {
    const char *location; /* "toy", or a folder */
    const char *stage;    /* optional: a folder on each node */
    int64_t toy_samples[2];
    int64_t cache_mb; /* for each rank; negative for its share of half the job's memory on the node */
    bool augments, needs_validation;
    const atomic_int *stop; /* optional: it ends staging */
    const ptk_mlperf_config *config;
    const ptk_partition *partition;
    const ptk_recipe *recipe;
} ptk_image_data_request;

/* Start from all zeros. */
typedef struct ptk_image_data {
    ptk_image_set splits[2];
    ptk_staging_area area;
    float *range;
    int64_t totals[2]; /* on all nodes; of the second, those that a validation takes */
    int64_t steps_per_epoch;
    uint64_t fingerprint;
    ptk_left_out left_out[2]; /* on the first rank */
    double repeats;           /* draws of an epoch beyond the number of samples, as a share of that */
    int idle_nodes;           /* which have staged nothing to validate, while others have */

    /* The ranks that share a cube are one reader. Staged samples never leave the readers of their node. */
    bool is_staged;
    int ranks_per_reader, node_readers, node_reader;
    int64_t validated_here;
} ptk_image_data;

/* Nodes seldom have quite equal shares. */
#define PTK_TOLERABLE_REPEATS 0.05

/* A collective. What the request points to must outlive the data. Close it also if this fails. */
ptk_status ptk_image_data_open(ptk_image_data *data, const ptk_image_data_request *request, ptk_crew *job,
                               const ptk_node_crew *node);
void ptk_image_data_close(ptk_image_data *data);
/* Fills in the members for reading. */
void ptk_image_data_feed(ptk_image_data *data, ptk_trainable *trainable);
