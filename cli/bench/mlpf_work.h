/* What `bench mlpf` times: a model, and a rank's part of one batch of random events, as training would deal it. */
#pragma once

#include "mlpf/model.h"
#include "mlpf/presets.h"
#include "mlpf/synthetic.h"
#include "train/stepper.h"

typedef struct mlpf_task {
    ptk_mlpf_config config;
    ptk_mlpf_synthetic source;
    ptk_recipe recipe; /* its batch is that of all ranks */
    bool is_training, is_int8;
} mlpf_task;

typedef struct mlpf_work {
    mlpf_task task;
    ptk_crew crew;
    ptk_mlpf_model *model;
    ptk_trainable trainable;
    ptk_feeder *feeder;
    const ptk_step_input *input;
    ptk_pace pace;
    ptk_stepper stepper;
    ptk_scaler scaler;
    int64_t steps;
} mlpf_work;

/* The preset on its own detector, with the `settings` of the command line. */
ptk_status configure_for_benchmark(const ptk_mlpf_preset *preset, json_t *settings, ptk_mlpf_config *out);

/* A collective. `comm` may be NULL. The work must stay where it is; release it also if this fails. */
ptk_status start_work(mlpf_work *work, const mlpf_task *task, ptk_device *device, ptk_comm *comm);
/* Accepts all zeros. */
void release_work(mlpf_work *work);

/* These are collectives, and each leaves the queue drained. */

/* Inference or a step of training, from the batch on the host. */
ptk_status run_step(mlpf_work *work);
/* Later steps are timed by operator, which inference needs another plan for. This runs that once. NULL does nothing. */
ptk_status start_profile(mlpf_work *work, ptk_profile *profile);
/* A step in which no gradient or weight leaves its rank. The replicas drift apart, which costs no time. */
ptk_status run_step_without_exchange(mlpf_work *work);
/* Only what that one has left out, after it. */
ptk_status run_exchange(mlpf_work *work);
