/* MLPF's weights on a device, and plans that grow to fit the batches they are given. */
#pragma once

#include "graph/plan.h"
#include "io/safetensors.h"
#include "mlpf/loss.h"
#include "mlpf/network/network.h"
#include "train/run.h"
#include "train/trainable.h"

/* What the heads give for each row before decoding: 2 logits, num_classes logits, PTK_MOMENTUM_COLUMNS values with pt
 * and energy as logarithmic ratios, and pu_outputs logits. */
enum { PTK_HEAD_BINARY, PTK_HEAD_PID, PTK_HEAD_MOMENTUM, PTK_HEAD_PILEUP, PTK_HEAD_COUNT };

/* A batch's results on their way to the host. They outlive the plan that computes them. */
typedef struct ptk_mlpf_results {
    ptk_staging staging;
    ptk_staging heads[PTK_HEAD_COUNT];
    bool has_head[PTK_HEAD_COUNT];
    int64_t events;
    ptk_loss loss; /* without its terms */
} ptk_mlpf_results;

typedef struct ptk_mlpf_model {
    ptk_mlpf_config config;
    ptk_queue *queue;
    ptk_parameters parameters;
    bool borrows_weights;
    bool traced;        /* see ptk_mlpf_build_network; set it before the first run */
    bool fetches_heads; /* predictions submitted while it is set also bring their raw outputs */
    bool selects; /* set before the first run: without `fetches_heads`, a CPU skips momenta that no particle needs */
    ptk_profile *profile; /* optional */
    ptk_mlpf_network networks[PTK_MLPF_TASK_COUNT];
    ptk_plan *plans[PTK_MLPF_TASK_COUNT];
    const ptk_mlpf_batch *staged; /* the plan for training has it among its inputs already */
    ptk_mlpf_results results[PTK_RUNS_IN_FLIGHT];
} ptk_mlpf_model;

/* The weights are undefined until they are loaded or initialised. On failure *out is NULL. */
ptk_status ptk_mlpf_model_create(const ptk_mlpf_config *config, ptk_device *device, ptk_mlpf_model **out);
/* A model with a queue and plans of its own, for predictions with the weights of `owner`. Those must outlive it, stay
 * as they are, and have been settled. Any number of threads may do this at once. On failure *out is NULL. */
ptk_status ptk_mlpf_model_borrow(const ptk_mlpf_model *owner, ptk_mlpf_model **out);
/* Ends all work on the weights, so that other queues may read them. */
ptk_status ptk_mlpf_model_settle(ptk_mlpf_model *model);
/* Accepts NULL. */
void ptk_mlpf_model_destroy(ptk_mlpf_model *model);

/* The strings stored with the weights, from which the model can be made again. */
ptk_status ptk_mlpf_model_metadata(const ptk_mlpf_config *config, json_t **out);
/* `path` is a run's folder or a file of weights, ours or upstream's. */
ptk_status ptk_mlpf_open_weights(const char *path, ptk_safetensors **out);
/* Adds the settings that a file tells. Fails if `given`, which may be NULL, lacks some that it leaves open. */
ptk_status ptk_mlpf_stored_settings(const ptk_safetensors *file, const json_t *given, json_t *settings);
/* Fails, naming the setting, if the `wanted` ones would make another network of a model with the `stored` ones. */
ptk_status ptk_mlpf_check_same_model(const json_t *stored, const json_t *wanted);
/* The model that a file describes, with its weights. `overrides` are settings of its use, or what it leaves open, or
 * NULL. */
ptk_status ptk_mlpf_model_load(const ptk_safetensors *file, const json_t *overrides, ptk_device *device,
                               ptk_mlpf_model **out);

/* Enqueues a batch, and keeps no pointer to it. Only a plan that must grow waits for earlier batches. Turns count up,
 * and the results of the last two can be collected. PTK_MLPF_TRAIN leaves the gradients in the parameters. */
ptk_status ptk_mlpf_submit(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, int64_t turn);
/* The same for the loss, as the trainer asks for it. */
ptk_status ptk_mlpf_submit_pass(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const ptk_pass *pass);
/* Lays out the batch of the next pass for training ahead of its turn, if it fits the plan as that is. */
ptk_status ptk_mlpf_stage(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const double *counts);
/* *particles is [rows, PTK_PARTICLE_COLUMNS], and valid until the turn after the next is submitted. */
ptk_status ptk_mlpf_collect_particles(const ptk_mlpf_model *model, int64_t turn, const float **particles);
/* Likewise each head as [rows, its width]. It is NULL if the model lacks it, or without `fetches_heads`. */
ptk_status ptk_mlpf_collect_heads(const ptk_mlpf_model *model, int64_t turn, const float *heads[PTK_HEAD_COUNT]);
ptk_status ptk_mlpf_collect_loss(const ptk_mlpf_model *model, int64_t turn, ptk_loss *loss);

/* In a network for predictions. NULL if it lacks that head. */
const ptk_tensor *ptk_mlpf_head(const ptk_mlpf_network *network, int head);

/* Each submits a batch as turn 0, and collects it. */
ptk_status ptk_mlpf_predict(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const float **particles);
ptk_status ptk_mlpf_evaluate(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, bool training, ptk_loss *loss);
