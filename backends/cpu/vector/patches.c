#include "backends/cpu/vector/patches.h"

void cut_into_chunks(patches *p, int64_t depth)
{
    const int64_t taps = ptk_max(1, p->phase.tap_count), pieces = ptk_ceil_div(p->channels, depth);
    p->chunk_channels = ptk_min(p->channels, ptk_round_up(ptk_ceil_div(p->channels, pieces), LANES));
    p->chunk_taps = ptk_ceil_div(taps, ptk_ceil_div(taps, ptk_max(1, depth / p->channels)));
    p->chunks = ptk_ceil_div(p->phase.tap_count, p->chunk_taps) * ptk_ceil_div(p->channels, p->chunk_channels);
}

/* Taps that are neighbours in memory. Both count values. */
typedef struct run {
    int64_t distance, length;
} run;

static int list_runs(const patches *p, chunk own, run *runs)
{
    int count = 0;
    for (int tap = own.first_tap; tap < own.first_tap + own.taps; tap++) {
        const int64_t distance = p->phase.taps[tap].distance * p->channels;
        if (count > 0 && runs[count - 1].distance + runs[count - 1].length == distance)
            runs[count - 1].length += own.channels;
        else
            runs[count++] = (run){distance, own.channels};
    }
    return count;
}

/* With no source it writes zeros. Returns the end. */
VECTOR_INLINE char *copy_values(char *to, const void *from, int32_t type, int64_t count)
{
    if (type != PTK_F32) {
        const size_t bytes = (size_t)count * sizeof(uint16_t);
        return (char *)(from ? memcpy(to, from, bytes) : memset(to, 0, bytes)) + bytes;
    }
    for (int64_t c = 0; c < count; c += LANES)
        vec_store((float *)to + c, from ? vec_read(from, PTK_F32, c, count - c) : vec_zero());
    return to + count * (int64_t)sizeof(float);
}

VECTOR_INLINE void gather_as(const patches *p, chunk own, int64_t first, matrix to)
{
    run runs[CHUNK_DEPTH];
    const int run_count = list_runs(p, own, runs);
    const phase *ph = &p->phase;
    const char *const sources = p->sources;
    const int64_t size = ptk_is_16_bit(to.type) ? 2 : 4, channels = p->channels;
    cursor c = place_cursor(ph, first);
    for (int64_t row = 0; row < to.rows; row++, move_cursor(ph, &c)) {
        const int64_t origin = source_at(ph, c) * channels + own.first_channel;
        char *next = (char *)to.data + row * to.row_step * size;
        if (has_all_taps(ph, c)) {
            for (const run *r = runs; r < runs + run_count; r++)
                next = copy_values(next, sources + (origin + r->distance) * size, to.type, r->length);
            continue;
        }
        for (int tap = own.first_tap; tap < own.first_tap + own.taps; tap++) {
            const int64_t at = origin + ph->taps[tap].distance * channels;
            next = copy_values(next, has_tap(ph, c, tap) ? sources + at * size : NULL, to.type, own.channels);
        }
    }
}

matrix gather_patches(const patches *p, chunk own, int64_t first, int64_t rows, float *scratch)
{
    if (is_pointwise(&p->phase))
        return row_major(advance(p->sources, p->type, first * p->channels + own.first_channel), p->type, rows,
                         own.channels, p->channels);
    matrix to = row_major(scratch, p->type, rows, depth_of(own), PATCH_STRIDE);
    AS(to.type, PTK_F32, gather_as(p, own, first, to)) else gather_as(p, own, first, to);
    return to;
}

ptk_span find_live_run(const patches *p, chunk own, ptk_span pixels, int64_t least_gap)
{
    if (own.taps > 1 || is_pointwise(&p->phase))
        return pixels;
    ptk_span found = {pixels.end, pixels.end};
    cursor c = place_cursor(&p->phase, pixels.begin);
    for (int64_t pixel = pixels.begin; pixel < pixels.end && pixel - found.end < least_gap; pixel++) {
        if (has_tap(&p->phase, c, own.first_tap))
            found = (ptk_span){ptk_min(found.begin, pixel), pixel + 1};
        move_cursor(&p->phase, &c);
    }
    return found;
}
