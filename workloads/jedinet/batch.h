/* Jets as the network takes them: a row for each node, end to end. One node stands for all the empty slots at a
 * jet's end, since they are alike. */
#pragma once

#include "jedinet/config.h"

typedef struct ptk_labelled_jet {
    const float *particles; /* [count, features]; the slots after them are empty */
    int32_t count, label;
} ptk_labelled_jet;

/* Start from all zeros. */
typedef struct ptk_jet_batch {
    int64_t jets, nodes;
    float *features, *counts; /* by node; the second says for how many slots it stands */
    int32_t *ends, *labels;   /* by jet */
    size_t capacities[4];
} ptk_jet_batch;

void ptk_jet_batch_release(ptk_jet_batch *batch);
/* Cuts or pads the jet to so many slots. */
ptk_status ptk_jet_batch_add(ptk_jet_batch *batch, ptk_labelled_jet jet, int64_t slots, int64_t features);

/* As a trainer holds them. The first empties *storage, or creates it if it is NULL. */
ptk_status ptk_jet_batch_reuse(void **storage, ptk_jet_batch **batch);
void ptk_jet_batch_destroy(void *batch);
