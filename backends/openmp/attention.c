#include "backends/openmp/plans.h"

enum { NARROW_HEAD = 16 };
enum { OFFSETS, Q, KV, PAD_KV, PAD_COUNTS, NOISE_KEYS, Y, LOG_SUMS, DY, DQ, DKV, DPAD_KV, ATTENTION_BUFFERS };

static int64_t count_attention_items(const ptk_attention_args *a)
{
    return ptk_ceil_div(a->rows.capacity, PTK_TILE_LANES) * a->heads;
}

PTK_TILED_PLAN(attention_forward)
{
    const ptk_attention_args *a = args;
    (a->head_size <= NARROW_HEAD ? run_attend_forward_16 : run_attend_forward_32)(
        self, count_attention_items(a), b[OFFSETS], b[Q], b[KV], b[PAD_KV], b[PAD_COUNTS], b[NOISE_KEYS], b[Y],
        b[LOG_SUMS], *a);
    return PTK_OK;
}

PTK_TILED_PLAN(attention_backward)
{
    const ptk_attention_args *a = args;
    const int64_t queries = a->rows.capacity * a->heads;
    const bool is_narrow = a->head_size <= NARROW_HEAD;
    PTK_TRY(ptk_reserve_offload_scratch(self, queries));
    (is_narrow ? run_attend_queries_16 : run_attend_queries_32)(self, count_attention_items(a), b[OFFSETS], b[Q], b[KV],
                                                                b[PAD_KV], b[PAD_COUNTS], b[NOISE_KEYS], b[Y],
                                                                b[LOG_SUMS], b[DY], self->scratch, b[DQ], *a);
    if (b[DKV])
        (is_narrow ? run_attend_keys_16 : run_attend_keys_32)(self, count_attention_items(a), b[OFFSETS], b[Q], b[KV],
                                                              b[NOISE_KEYS], b[LOG_SUMS], b[DY], self->scratch, b[DKV],
                                                              *a);
    if (b[DPAD_KV]) /* the item kernel's last items */
        ptk_run_items(self, PTK_KERNEL_attention_backward, (ptk_span){queries, queries + a->heads}, b,
                      ATTENTION_BUFFERS, a);
    return PTK_OK;
}
