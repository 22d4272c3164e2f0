/* What training asks of a machine: a model's work and gradients, the sizes of its events, and an epoch's extras. */
#pragma once

#include "graph/profile.h"
#include "mlpf/config.h"
#include "mlpf/data/dataset.h"

/* What a GPU does with one batch. */
typedef struct ptk_step_profile {
    int64_t events, elements; /* the batch, and the length of each */
    int64_t gradient_floats;
    double flops;                          /* of the forward and the backward pass; 0 if they were timed instead */
    double pass_seconds, serial_seconds;   /* if they were; the second is the rest of the step */
    double part_ready[PTK_GRADIENT_PARTS]; /* when each part of the gradients is, as a share of the passes */
    ptk_gradient_progress typical_flops;   /* from which the trainer cuts the buckets */
} ptk_step_profile;

/* From the model's own plan for one event, with each operator's time in proportion to its products. */
ptk_status ptk_count_step(const ptk_mlpf_config *config, ptk_device *device, int64_t elements, ptk_step_profile *out);
/* From the output of `bench mlpf --mode train --profile`. */
ptk_status ptk_read_step(const char *path, ptk_step_profile *out, char preset[PTK_SPLIT_NAME_SIZE]);

enum { PTK_EVENT_SIZES = 4096 };

/* A sample of events: their lengths, and what a rank takes those for before it has read them. */
typedef struct ptk_event_sizes {
    int count;
    int64_t lengths[PTK_EVENT_SIZES], estimates[PTK_EVENT_SIZES];
} ptk_event_sizes;

/* Log-normal. `spread` and the `error` of an estimate are standard deviations of the logarithm. */
void ptk_draw_event_sizes(int64_t median, double spread, double error, ptk_event_sizes *out);
/* Up to `most` events from all over the dataset. */
ptk_status ptk_sample_event_sizes(ptk_dataset *data, int64_t most, ptk_event_sizes *out);
double ptk_mean_length(const ptk_event_sizes *sizes);

typedef struct ptk_epoch_costs {
    double serial_seconds; /* that no rank can share */
    double shared_seconds; /* on one GPU, of work that the ranks share */
} ptk_epoch_costs;

/* From the file of `train --trace`: an epoch has one checkpoint and one validation. */
ptk_status ptk_read_epoch_costs(const char *path, ptk_epoch_costs *out);
