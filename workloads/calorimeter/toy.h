/* Seeded toy events of a whole calorimeter, with made-up conditions. docs/calorimeter.md says what they simulate. */
#pragma once

#include "calorimeter/conditions.h"

typedef struct ptk_toy_calorimeter {
    int64_t seed;
    int64_t channels; /* 0 for as many as CMS has */
    int64_t first_event, events;
    double occupancy; /* the chance that a channel is read out */
    double pileup;    /* collisions in a crossing */
} ptk_toy_calorimeter;

extern const ptk_toy_calorimeter ptk_default_toy_calorimeter;

/* As a file in memory, for ptk_read_digis. It also has `truth`, the amplitudes that were put in. An event depends on
 * its number, and not on which others are made. On failure *out is NULL. */
ptk_status ptk_make_toy_digis(const ptk_calorimeter_kind *kind, const ptk_toy_calorimeter *toy, ptk_safetensors **out);
