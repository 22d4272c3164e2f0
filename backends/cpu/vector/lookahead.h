/* Fetches memory that will soon be needed, a few rows beside each piece of arithmetic. All at once they would stall the
 * processor, and no hardware prefetcher follows rows that lie far apart. */
#pragma once

#include "backends/cpu/vector/pack.h"

enum { CACHE_LINE = 64, MAX_WISHES = 6 };

typedef struct wish {
    const char *data;
    int64_t rows, stride, bytes;
    int64_t next_row;
} wish;

typedef struct lookahead {
    int64_t steps, done;
    int count;
    wish wishes[MAX_WISHES];
} lookahead;

/* Start with the number of calls of fetch_share that will follow, and then wish. */
static inline void look_ahead_over(lookahead *ahead, int64_t steps)
{
    ahead->steps = steps;
    ahead->done = ahead->count = 0;
}

/* m may have no data. */
static inline void wish_for(lookahead *ahead, matrix m)
{
    if (!m.data || m.rows <= 0 || m.cols <= 0)
        return;
    if (m.col_step != 1)
        m = transposed(m);
    const int64_t size = ptk_is_16_bit(m.type) ? 2 : 4;
    ahead->wishes[ahead->count++] = (wish){m.data, m.rows, m.row_step * size, m.cols * size, 0};
}

VECTOR_INLINE void fetch_share(lookahead *ahead)
{
    if (ahead->done == ahead->steps)
        return;
    const int64_t steps = ahead->steps, done = ++ahead->done;
    for (wish *own = ahead->wishes; own < ahead->wishes + ahead->count; own++) {
        wish w = *own;
        for (; w.next_row * steps < w.rows * done; w.next_row++)
            for (const char *line = w.data + w.next_row * w.stride, *end = line + w.bytes; line < end;
                 line += CACHE_LINE)
                __builtin_prefetch(line, 0, 2);
        own->next_row = w.next_row;
    }
}
