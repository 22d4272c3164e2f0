/* What the benchmarks of models time: a model, and a rank's part of one random batch, as training would deal it. */
#pragma once

#include "jedinet/config.h"
#include "mlperf/models/config.h"
#include "mlpf/presets.h"
#include "mlpf/synthetic.h"
#include "train/stepper.h"

typedef struct model_work model_work;

typedef struct model_task {
    /* Creates the model with drawn weights, and fills in the members of the work that are the model's. */
    ptk_status (*open)(model_work *work, ptk_device *device);
    /* The model's own keys for a result, from the size of the global batch and the time of a step. */
    json_t *(*describe)(const struct model_task *task, int64_t size, double ms);
    ptk_recipe recipe; /* its batch is that of all ranks */
    bool is_training;

    ptk_mlpf_config config;
    ptk_mlpf_synthetic source;
    bool is_int8;

    ptk_jedinet_config jedinet;
    bool has_toy_jets; /* with their padding collapsed; otherwise noise fills every slot */

    ptk_mlperf_config images;
} model_task;

struct model_work {
    model_task task;
    ptk_crew crew;

    /* The model's. The trainable's data is the task. */
    ptk_trainable trainable;
    ptk_status (*predict)(void *model, const void *batch);
    void (*destroy)(void *model);
    ptk_profile **profile;

    ptk_feeder *feeder;
    const ptk_step_input *input;
    ptk_pace pace;
    ptk_stepper stepper;
    ptk_scaler scaler;
    int64_t steps;
};

/* The preset on its own detector, with the `settings` of the command line. */
ptk_status describe_mlpf_task(const ptk_mlpf_preset *preset, json_t *settings, ptk_mlpf_synthetic source,
                              model_task *out);
ptk_status describe_jedinet_task(const char *preset, int64_t jets, model_task *out);
ptk_status describe_mlperf_task(ptk_mlperf_kind kind, const char *preset, const json_t *settings, int64_t samples,
                                model_task *out);

/* A collective. `comm` may be NULL. The work must stay where it is; release it also if this fails. */
ptk_status start_work(model_work *work, const model_task *task, ptk_device *device, ptk_comm *comm);
/* Accepts all zeros. */
void release_work(model_work *work);

/* These are collectives, and each leaves the queue drained. */

/* Inference or a step of training, from the batch on the host. */
ptk_status run_step(model_work *work);
/* Later steps are timed by operator, which inference needs another plan for. This runs that once. NULL does nothing. */
ptk_status start_profile(model_work *work, ptk_profile *profile);
/* A step in which no gradient or weight leaves its rank. The replicas drift apart, which costs no time. */
ptk_status run_step_without_exchange(model_work *work);
/* Only what that one has left out, after it. */
ptk_status run_exchange(model_work *work);
