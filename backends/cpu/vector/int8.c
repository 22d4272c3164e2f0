#include "backends/cpu/vector/int8.h"

#include "ops/linear/kernels.h"

/* The instruction takes its left bytes without a sign, so they are raised by this, and the sums start lower. */
enum { LEFT_OFFSET = VECTOR_HAS_QUADS ? 128 : 0 };

/* As ptk_to_int8. */
VECTOR_INLINE vec to_words(vec values[INT8_STEP])
{
    PTK_UNROLL
    for (int v = 0; v < INT8_STEP; v++)
        values[v] = vec_min(values[v], vec_set(PTK_INT8_TOP));
#if VECTOR_HAS_QUADS
    return vec_to_quads(values);
#else
    return vec_round(vec_max(values[0], vec_set(-PTK_INT8_TOP - 1)));
#endif
}

static void pack_column(float *to, matrix weights, const float *gains)
{
    const int64_t depth = int8_depth(weights.rows);
    const float top = ptk_find_top_weight(weights.data, weights.row_step, gains, weights.rows);
    int32_t start = 0;
    for (int64_t word = 0; word < depth; word += LANES) {
        vec values[INT8_STEP] = {0};
        for (int64_t i = 0, k = word * INT8_STEP; i < INT8_STEP * LANES && k < weights.rows; i++, k++) {
            const float whole = ptk_weight_to_int8(((const float *)weights.data)[k * weights.row_step], gains[k], top);
            values[i / LANES][i % LANES] = whole;
            start -= LEFT_OFFSET * (int32_t)whole;
        }
        const vec_bits words = (vec_bits)to_words(values);
        for (int lane = 0; lane < LANES; lane++)
            memcpy(to + (word + lane) * PANEL_WIDTH, &(uint32_t){words[lane]}, sizeof *to);
    }
    memcpy(to + (depth + INT8_START_ROW) * PANEL_WIDTH, &start, sizeof *to);
    to[(depth + INT8_SCALE_ROW) * PANEL_WIDTH] = top / PTK_INT8_TOP;
}

void pack_int8_panel(float *panel, matrix weights, const float *gains)
{
    memset(panel, 0, (size_t)(int8_depth(weights.rows) + INT8_EXTRA_ROWS) * sizeof(float[PANEL_WIDTH]));
    for (int64_t col = 0; col < weights.cols; col++)
        pack_column(panel + col, block_of(weights, 0, col, weights.rows, 1), gains);
}

/* `flaw` stays 0 while all values are finite. */
VECTOR_INLINE vec quantise_columns(const void *row, int64_t first, int64_t count, const float *gains, vec *flaw)
{
    vec values[INT8_STEP], total = vec_zero();
    PTK_UNROLL
    for (int v = 0; v < INT8_STEP; v++) {
        const int64_t at = first + v * LANES, left = count - v * LANES;
        values[v] = vec_read(row, PTK_BF16, at, left) * vec_read(gains, PTK_F32, at, left);
        total = v == 0 ? values[v] : total + values[v];
    }
    *flaw += total - total; /* NOLINT(misc-redundant-expression) */
    return (vec)((vec_bits)to_words(values) ^ (LEFT_OFFSET * 0x01010101u));
}

tile_left quantise_strip(matrix m, int64_t height, const float *gains, float *staged)
{
    enum { WHOLE = INT8_STEP * LANES };
    const int64_t depth = int8_depth(m.cols), stride = depth + LANES;
    for (int64_t r = 0; r < height; r++) {
        const void *row = advance(m.data, PTK_BF16, ptk_min(r, m.rows - 1) * m.row_step);
        float *to = staged + r * stride;
        vec flaw = vec_zero();
        int64_t first = 0;
        for (; first + WHOLE <= m.cols; first += WHOLE)
            vec_store(to + first / INT8_STEP, quantise_columns(row, first, WHOLE, gains, &flaw));
        if (first < m.cols)
            vec_store(to + first / INT8_STEP, quantise_columns(row, first, m.cols - first, gains, &flaw));
        to[depth] = vec_sum(flaw);
    }
    return (tile_left){staged, stride, 1};
}
