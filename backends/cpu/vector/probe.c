#include "backends/cpu/vector/kernels.h"

/* As many sums as hide the latency of two or four pipes. With long vectors they span two items. */
enum { VECTORS = LANES > 4 ? 12 : 24, ITEMS = VECTORS * LANES / PTK_PROBE_CHAINS, ITEM_VECTORS = VECTORS / ITEMS };

static void multiply_and_add(const void *context, int64_t begin, int64_t end)
{
    const ptk_cpu_call *call = context;
    const ptk_probe_args a = *(const ptk_probe_args *)call->args;
    for (int64_t item = begin; item < end; item += ITEMS) {
        float chains[ITEMS * PTK_PROBE_CHAINS];
        for (int chain = 0; chain < PTK_COUNT(chains); chain++)
            chains[chain] = (float)(chain % PTK_PROBE_CHAINS);
        vec sums[2][VECTORS / 2];
        FOR_TILE (half, 2, v, VECTORS / 2)
            sums[half][v] = vec_load(chains + (half * VECTORS / 2 + v) * LANES);
        for (int64_t round = 0; round < a.rounds; round++) {
            FOR_TILE (half, 2, v, VECTORS / 2)
                sums[half][v] = vec_fma(sums[half][v], vec_set(a.factor), vec_set(1.0f));
        }
        vec totals[ITEMS] = {0};
        FOR_TILE (half, 2, v, VECTORS / 2)
            totals[(half * VECTORS / 2 + v) / ITEM_VECTORS] += sums[half][v];
        for (int i = 0; i < ITEMS && item + i < end; i++)
            ((float *)call->buffers[0])[item + i] = vec_sum(totals[i]);
    }
}

VECTOR_KERNEL(probe_arithmetic)
{
    return ptk_run_ranges(call, call->items, 16 * ITEMS, multiply_and_add, call);
}

static void add_streams(const void *context, int64_t begin, int64_t end)
{
    const ptk_cpu_call *call = context;
    const float factor = ((const ptk_probe_args *)call->args)->factor, *first = call->buffers[0],
                *second = call->buffers[1];
    float *sum = call->buffers[2];
    for (int64_t at = begin; at < end; at += LANES)
        vec_write(sum, PTK_F32, at, end - at,
                  vec_read(first, PTK_F32, at, end - at) + factor * vec_read(second, PTK_F32, at, end - at));
}

VECTOR_KERNEL(probe_memory)
{
    return ptk_run_ranges(call, call->items, ptk_ceil_div(call->items, call->team->threads), add_streams, call);
}
