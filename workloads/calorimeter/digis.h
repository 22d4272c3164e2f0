/* Digis with their conditions, as a safetensors file holds them. docs/calorimeter.md has the layout. */
#pragma once

#include "calorimeter/conditions.h"

/* A file that does not mark its events is cut into pieces of this many digis, which stand for them. */
enum { PTK_DIGIS_IN_A_PIECE = 8192 };

/* All of it lies in `file`. */
typedef struct ptk_digis {
    const ptk_safetensors *file;
    const ptk_calorimeter_kind *kind;
    ptk_conditions conditions;
    int64_t count, events;
    const uint16_t *words;
    const int32_t *channels;
    const int64_t *offsets; /* optional */
} ptk_digis;

/* Checks all that a fit would, and names the file. */
ptk_status ptk_read_digis(const ptk_safetensors *file, const ptk_calorimeter_kind *kind, ptk_digis *out);
/* The first digi of an event, or with d->events the end. */
int64_t ptk_event_start(const ptk_digis *d, int64_t event);
