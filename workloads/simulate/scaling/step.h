/* Predicts a step of training on many ranks, with the trainer's own dealing of events and its own buckets. */
#pragma once

#include "simulate/scaling/demand.h"
#include "simulate/scaling/network.h"

typedef struct ptk_training_scenario {
    const ptk_platform *platform;
    const ptk_mlpf_config *config;
    const ptk_step_profile *profile; /* with its seconds */
    const ptk_event_sizes *sizes;
    int ranks;
    int64_t batch; /* of all ranks */

    double jitter;        /* the standard deviation of a rank's time, over that time */
    int64_t bucket_bytes; /* 0 for the trainer's choice */
    int value_bytes;      /* of a gradient in a message */
    ptk_algorithm algorithm;
    int64_t steps, seed;
} ptk_training_scenario;

/* Seconds, as means over the steps. The four add up to a step. */
typedef struct ptk_step_prediction {
    double compute;  /* the mean rank's passes */
    double waiting;  /* for the slowest */
    double transfer; /* what is left of the exchange after that */
    double serial;   /* the optimiser, and whatever else follows */
    int buckets;
    const char *algorithm; /* of the first bucket */
} ptk_step_prediction;

ptk_status ptk_predict_step(const ptk_training_scenario *scenario, ptk_step_prediction *out);
