/* A JEDI-net on a device: its weights, and plans that grow with the batches. It computes in float32. */
#pragma once

#include "jedinet/batch.h"
#include "jedinet/network.h"
#include "train/trainable.h"

typedef struct ptk_jedinet {
    ptk_jedinet_config config;
    ptk_queue *queue;
    ptk_parameters parameters;
    ptk_jedinet_network networks[2]; /* the second of each is for training */
    ptk_plan *plans[2];
    struct ptk_jedinet_results {
        ptk_staging logits, losses;
        int64_t jets;
    } results[PTK_RUNS_IN_FLIGHT];
    ptk_profile *profile; /* optional */
} ptk_jedinet;

/* Its weights are undefined. Destroy *out also if this fails. */
ptk_status ptk_jedinet_create(const ptk_jedinet_config *config, ptk_device *device, ptk_jedinet **out);
/* Accepts NULL. */
void ptk_jedinet_destroy(ptk_jedinet *model);

/* Whether a run's folder or a file of weights, ours or the authors', gives a JEDI-net, or will once it has a
 * checkpoint. */
bool ptk_is_jedinet_path(const char *path);
/* The weights' names follow `prefix`. Destroy *out also if this fails. */
ptk_status ptk_jedinet_load(const ptk_safetensors *file, const char *prefix, ptk_device *device, ptk_jedinet **out);

/* Enqueues a pass over at least one jet. */
ptk_status ptk_jedinet_submit(ptk_jedinet *model, const ptk_jet_batch *batch, const ptk_pass *pass);
/* These wait for one of the last two turns. The logits last until the next but one. */
ptk_status ptk_jedinet_collect_loss(const ptk_jedinet *model, int64_t turn, ptk_loss *loss);
ptk_status ptk_jedinet_collect_logits(const ptk_jedinet *model, int64_t turn, const float **logits);

/* All that the trainer needs but the members for reading, of which it has `count` and `release`. */
ptk_trainable ptk_jedinet_as_trainable(ptk_jedinet *model);
