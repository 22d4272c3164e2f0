/* Joins JEDI-net and a dataset to the trainer. */
#pragma once

#include "jedinet/jet_set.h"
#include "jedinet/model.h"
#include "train/trainer.h"

typedef struct ptk_jedinet_training_request {
    const char *data, *split;
    const char *preset;      /* NULL for the default */
    const json_t *settings;  /* they override the preset */
    const char *resumed_run; /* the folder of a run that goes on, or NULL. Its settings replace the preset's. */
    const char *start;       /* optional: the model whose sizes and weights it starts from */
    ptk_recipe_shorthand shorthand;
    ptk_crew *crew;
} ptk_jedinet_training_request;

typedef struct ptk_jedinet_training {
    ptk_jet_set splits[2]; /* the second is for validation */
    ptk_recipe recipe;
    ptk_safetensors *start;
    ptk_jedinet *model;
    json_t *description, *metadata;
    ptk_trainable trainable;
} ptk_jedinet_training;

/* A collective. Checks all that can be checked, and writes nothing. `training` must stay where it is; close it also on
 * failure. */
ptk_status ptk_jedinet_training_open(ptk_jedinet_training *training, const ptk_jedinet_training_request *request,
                                     ptk_device *device);
void ptk_jedinet_training_close(ptk_jedinet_training *training);
