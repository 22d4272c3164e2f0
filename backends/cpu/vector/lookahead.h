/* Fetches memory that will soon be needed, a few cache lines beside each piece of arithmetic. All at once they would
 * stall the processor, and no hardware prefetcher follows rows that lie far apart. */
#pragma once

#include "backends/cpu/vector/pack.h"

enum { CACHE_LINE = 64, MAX_WISHES = 6 };

typedef struct wish {
    const char *data;
    int64_t stride, bytes; /* of a row */
    int64_t rows, at;      /* what is left */
    int64_t share;
} wish;

/* Start it with the number of calls of fetch_share that will follow, and then wish. */
typedef struct lookahead {
    int64_t steps;
    int count;
    wish wishes[MAX_WISHES];
} lookahead;

static inline void look_ahead_over(lookahead *ahead, int64_t steps)
{
    ahead->steps = ptk_max(1, steps);
    ahead->count = 0;
}

/* m may have no data. */
static inline void wish_for(lookahead *ahead, matrix m)
{
    if (!m.data || m.rows <= 0 || m.cols <= 0)
        return;
    if (m.col_step != 1)
        m = transposed(m);
    const int64_t size = ptk_is_16_bit(m.type) ? 2 : 4, lines = m.rows * ptk_ceil_div(m.cols * size, CACHE_LINE);
    ahead->wishes[ahead->count++] =
        (wish){m.data, m.row_step * size, m.cols * size, m.rows, 0, ptk_ceil_div(lines, ahead->steps)};
}

VECTOR_INLINE void fetch_share(lookahead *ahead)
{
    for (wish *own = ahead->wishes; own < ahead->wishes + ahead->count; own++) {
        wish w = *own;
        for (int64_t line = 0; line < w.share && w.rows > 0; line++) {
            __builtin_prefetch(w.data + w.at, 0, 2);
            w.at += CACHE_LINE;
            if (w.at >= w.bytes && --w.rows > 0) {
                w.data += w.stride;
                w.at = 0;
            }
        }
        *own = w;
    }
}
