/* A convolution as a matrix product. The left operand has a row for each result, with the channels of all its taps. It
 * never exists: a few rows of one chunk of its columns are gathered into cache at a time. */
#pragma once

#include "backends/cpu/vector/phase.h"
#include "backends/cpu/vector/product.h"

/* Rows are not a power of 2 apart, and a copy may write a vector past their end. */
enum { CHUNK_DEPTH = BLOCK_ROWS, PATCH_STRIDE = CHUNK_DEPTH + LANES };

typedef struct patches {
    phase phase;
    const void *sources;
    int32_t type;
    int64_t channels;
    int64_t chunk_taps, chunk_channels, chunks;
} patches;

/* Some channels of one tap, or all channels of some taps. */
typedef struct chunk {
    int first_tap, taps;
    int64_t first_channel, channels;
} chunk;

/* Chunks have at most `depth` columns, which is a multiple of LANES, and no more than CHUNK_DEPTH. */
#define cut_into_chunks VECTOR_SYMBOL(cut_into_chunks)
void cut_into_chunks(patches *p, int64_t depth);

/* Neighbours have the same channels, so they read the same memory. */
static inline chunk find_chunk(const patches *p, int64_t number)
{
    const int64_t groups = ptk_ceil_div(p->phase.tap_count, p->chunk_taps);
    const int64_t tap = number % groups * p->chunk_taps, channel = number / groups * p->chunk_channels;
    return (chunk){(int)tap, (int)ptk_min(p->chunk_taps, p->phase.tap_count - tap), channel,
                   ptk_min(p->chunk_channels, p->channels - channel)};
}

static inline int64_t depth_of(chunk own)
{
    return own.taps * own.channels;
}

/* Then the sources are the operand, as they lie. */
static inline bool is_pointwise(const phase *p)
{
    bool is = p->tap_count == 1;
    for (const phase_axis *axis = p->axes; axis < p->axes + AXES; axis++)
        is &= axis->scale == 1 && axis->count == axis->sources && axis->least_shift == 0;
    return is;
}

/* The rows of so many pixels. Unless it is pointwise they take PATCH_STRIDE floats of `scratch` each. */
#define gather_patches VECTOR_SYMBOL(gather_patches)
matrix gather_patches(const patches *p, chunk own, int64_t first, int64_t rows, float *scratch);

/* A widely dilated tap often falls on padding. This gives the first run of `pixels` where the chunk has more than
 * zeros, with gaps of fewer than `least_gap`. It is empty if there is none. */
#define find_live_run VECTOR_SYMBOL(find_live_run)
ptk_span find_live_run(const patches *p, chunk own, ptk_span pixels, int64_t least_gap);
