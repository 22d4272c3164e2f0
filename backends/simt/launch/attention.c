/* Attention on tiles, for heads of 16 and 32. */
#include "backends/simt/launch/sums.h"

enum { OFFSETS, Q, KV, PAD_KV, PAD_COUNTS, NOISE_KEYS, Y, LOG_SUMS, DY, DQ, DKV, DPAD_KV };

typedef struct pass {
    int kernels[2][2]; /* without and with dropout, by head size */
    int own_panels;
    bool stages_notes;
} pass;

#define VARIANTS(name)                                                               \
    {                                                                                \
        {PTK_TILE_KERNEL_##name##_16, PTK_TILE_KERNEL_##name##_32},                  \
        {                                                                            \
            PTK_TILE_KERNEL_##name##_16_dropout, PTK_TILE_KERNEL_##name##_32_dropout \
        }                                                                            \
    }

static const pass FORWARD = {VARIANTS(attention_forward), 1, false};
static const pass QUERIES = {VARIANTS(attention_queries), 2, false};
static const pass KEYS = {VARIANTS(attention_keys), 2, true};

static bool suits_tiles(const ptk_simt *simt, const ptk_kernel_launch *launch)
{
    const ptk_attention_args *a = launch->args;
    return ptk_has_tiles(simt, a->type) && (a->head_size == 16 || a->head_size == 32) &&
           ptk_are_aligned(launch->buffers, launch->buffer_count);
}

static ptk_status start_pass(ptk_simt *simt, pass own, const ptk_view *views, int count, const ptk_attention_args *a)
{
    const int own_rows = PTK_ATTENTION_OWN_ROWS(a->type);
    const size_t shared_rows =
        (size_t)own.own_panels * (size_t)own_rows + 4 * (size_t)PTK_ATTENTION_BLOCK_ROWS(a->type);
    const size_t row_bytes = (size_t)a->head_size * ptk_dtype_size(a->type) + PTK_CHUNK_BYTES;
    const size_t note_bytes =
        own.stages_notes ? 2 * (size_t)PTK_CHUNK_BYTES * (size_t)PTK_ATTENTION_BLOCK_ROWS(a->type) : 0;
    const int kernel = own.kernels[views[NOISE_KEYS].buffer != NULL][a->head_size == 32];
    return ptk_start_grid(simt,
                          &(ptk_grid){ptk_tile_image(a->type), kernel, ptk_count_slots(a->rows, own_rows) * a->heads,
                                      shared_rows * row_bytes + note_bytes, count, views, a, sizeof *a, 0, 0});
}

PTK_PLAN(attention_forward)
{
    if (!suits_tiles(simt, launch))
        return ptk_start_items(simt, launch);
    return start_pass(simt, FORWARD, launch->buffers, launch->buffer_count, launch->args);
}

PTK_PLAN(attention_backward)
{
    if (!suits_tiles(simt, launch))
        return ptk_start_items(simt, launch);
    const ptk_view *v = launch->buffers;
    const ptk_attention_args *a = launch->args;
    ptk_view notes, pad_parts = PTK_NO_VIEW;
    PTK_TRY(ptk_take_scratch(simt, 2 * a->heads * PTK_NOTES_OF_HEAD(a->rows), PTK_F32, &notes));
    if (v[DPAD_KV].buffer)
        PTK_TRY(ptk_take_scratch(simt, a->rows.segments * 2 * a->width, PTK_F32, &pad_parts));
    const ptk_view queries[] = {v[OFFSETS], v[Q],        v[KV], v[PAD_KV], v[PAD_COUNTS], v[NOISE_KEYS],
                                v[Y],       v[LOG_SUMS], v[DY], v[DQ],     notes};
    const ptk_view keys[] = {v[OFFSETS],    v[Q],  v[KV], v[PAD_KV], v[PAD_COUNTS],
                             v[NOISE_KEYS], v[DY], notes, v[DKV],    pad_parts};
    PTK_TRY(start_pass(simt, QUERIES, queries, PTK_COUNT(queries), a));
    PTK_TRY(start_pass(simt, KEYS, keys, PTK_COUNT(keys), a));

    const ptk_spans segments = {.rows = {a->rows.segments, 1}, .count = 1};
    ptk_sum dpad_kv = {.result = v[DPAD_KV], .type = a->type, .accumulate = PTK_ACCUMULATES(*a, PTK_ATTENTION_PAD_KV)};
    PTK_TRY(ptk_sum_columns(simt, segments, (ptk_columns){.terms = pad_parts, .cols = 2 * a->width}, &dpad_kv, NULL));
    return ptk_finish_sums(simt, segments, &dpad_kv, NULL);
}
