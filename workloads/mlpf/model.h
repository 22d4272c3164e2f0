/* MLPF's weights on a device, and plans that grow to fit the batches they are given. */
#pragma once

#include "graph/plan.h"
#include "io/safetensors.h"
#include "mlpf/batch.h"
#include "mlpf/network/network.h"
#include "train/trainer.h"

/* Upstream's names for the terms, ended by NULL. */
extern const char *const ptk_mlpf_loss_names[];

typedef struct ptk_mlpf_model {
    ptk_mlpf_config config;
    ptk_queue *queue;
    ptk_parameters parameters;
    bool traced;          /* see ptk_mlpf_build_network; set it before the first run */
    ptk_profile *profile; /* optional */
    ptk_mlpf_network networks[PTK_MLPF_TASK_COUNT];
    ptk_plan *plans[PTK_MLPF_TASK_COUNT];
    float *results;
    size_t result_capacity;
} ptk_mlpf_model;

/* The weights are undefined until they are loaded or initialised. On failure *out is NULL. */
ptk_status ptk_mlpf_model_create(const ptk_mlpf_config *config, ptk_device *device, ptk_mlpf_model **out);
/* Accepts NULL. */
void ptk_mlpf_model_destroy(ptk_mlpf_model *model);

/* The strings stored with the weights, from which the model can be made again. */
ptk_status ptk_mlpf_model_metadata(const ptk_mlpf_config *config, json_t **out);
/* `path` is a run's folder or a file of weights. */
ptk_status ptk_mlpf_open_weights(const char *path, ptk_safetensors **out);
/* The model that a file describes, with its weights. `overrides` are checked settings, or NULL. */
ptk_status ptk_mlpf_model_load(const ptk_safetensors *file, const json_t *overrides, ptk_device *device,
                               ptk_mlpf_model **out);

/* *particles is [rows, PTK_PARTICLE_COLUMNS], and valid until the model runs again. */
ptk_status ptk_mlpf_predict(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const float **particles);
/* With `training`, it also leaves the gradients in the parameters. */
ptk_status ptk_mlpf_evaluate(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, bool training, ptk_loss *loss);
