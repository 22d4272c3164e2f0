/* JEDI-net on a dataset, as `infer` and `evaluate` take them. */
#pragma once

#include "cli/reconstruction.h"
#include "jedinet/scores.h"

/* Start from all zeros, and close it also if opening fails. */
typedef struct tagging {
    ptk_safetensors *weights;
    ptk_jedinet *model;
    ptk_jet_set jets;
    int64_t count, batch;
} tagging;

/* A collective. It also checks that the ranks have the same model, jets and output. */
ptk_status open_tagging(context *c, const reconstruction_request *asked, const char *out, bool force, tagging *own);
void close_tagging(tagging *own);

/* `infer`, for such a model. */
ptk_status infer_jets(context *c, const reconstruction_request *asked, const char *out, bool force);
/* `inspect`, for the first jets of a dataset. */
ptk_status inspect_jets(const context *c, const char *path, const char *split, int64_t limit);
