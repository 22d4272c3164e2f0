/* Cuts products into strips. Operands in float32 are read where they lie if they can be, and others are copied. */
#include "backends/cpu/vector/int8.h"
#include "backends/cpu/vector/strip.h"
#include "backends/cpu/vector/transposed.h"

VECTOR_INLINE void stage_as(matrix m, int64_t height, int32_t precision, float *staged)
{
    const int64_t stride = ptk_round_up(m.cols, LANES);
    for (int64_t r = 0; r < height; r++) {
        for (int64_t c = 0; c < m.cols; c += LANES) {
            const vec value = vec_read(m.data, m.type, r * m.row_step + c, r < m.rows ? m.cols - c : 0);
            vec_write(staged + r * stride, uses_pairs(precision) ? PTK_BF16 : PTK_F32, c, LANES,
                      m.type == precision ? value : vec_round_to(precision, value));
        }
    }
}

/* Copies a strip that a tile cannot read where it lies: it is short, of the wrong type, or ends in half a pair. */
static tile_left stage_strip(matrix m, int64_t height, int32_t precision, float *staged)
{
    FOR_ITS_FLOAT_TYPE(m.type, stage_as(m, height, precision, staged))
    return (tile_left){staged, ptk_round_up(m.cols, LANES), 1};
}

static int64_t count_tiles(int64_t rows, int64_t cols)
{
    return ptk_ceil_div(rows, STRIP_ROWS) * ptk_ceil_div(cols, PANEL_WIDTH);
}

/* The rows of one of a destination's tensors. */
static matrix rows_in(const void *data, destination to, int64_t rows, int64_t cols)
{
    return row_major(data, to.type, rows, cols, to.stride);
}

void multiply_by_panels(matrix left, panel_row right, int64_t cols, destination to, int32_t precision, float *scratch)
{
    /* Fetches run one strip ahead. */
    const int64_t skip = ptk_min(STRIP_ROWS, left.rows), rest = left.rows - skip;
    const destination later = destination_at(to, skip, 0);
    lookahead ahead;
    look_ahead_over(&ahead, count_tiles(rest, cols));
    wish_for(&ahead, block_of(left, skip, 0, rest, left.cols));
    wish_for(&ahead, rows_in(later.data, to, rest, cols));
    wish_for(&ahead, rows_in(to.addend == to.data ? NULL : later.addend, to, rest, cols));
    wish_for(&ahead, rows_in(later.slope, to, rest, cols));

    const bool pairs = uses_pairs(precision);
    const bool is_readable =
        pairs ? left.type == PTK_BF16 && left.cols % 2 == 0 && left.row_step % 2 == 0 : is_float32(left, precision);
    strip s = {.right = right, .cols = cols, .depth = packed_depth(left.cols, precision), .packing = pairs};
    if (right.gains) {
        s.depth = int8_depth(left.cols);
        s.packing = VECTOR_HAS_QUADS ? QUADS : SINGLES;
    }
    for (int64_t row = 0; row < left.rows; row += s.height) {
        s.height = choose_height(left.rows - row);
        const matrix own = block_of(left, row, 0, s.height, left.cols);
        s.rows = own.rows;
        if (right.gains)
            s.left = quantise_strip(own, s.height, right.gains, scratch + STRIP_ROWS * BLOCK_COLS);
        else if (is_readable && s.rows == s.height)
            s.left = (tile_left){own.data, pairs ? own.row_step / 2 : own.row_step, 1};
        else
            s.left = stage_strip(own, s.height, precision, scratch + STRIP_ROWS * BLOCK_COLS);
        const destination rows = destination_at(to, row, 0);
        multiply_strip(&s, &rows, &ahead, scratch);
    }
}

VECTOR_INLINE void dot_rows(matrix left, const float *column, float *sums)
{
    vec totals[STRIP_ROWS] = {0};
    for (int64_t k = 0; k < left.cols; k += LANES) {
        const vec weights = vec_round_to(left.type, vec_read(column, PTK_F32, k, left.cols - k));
        PTK_UNROLL
        for (int r = 0; r < STRIP_ROWS; r++) {
            const vec value =
                vec_read(left.data, left.type, ptk_min(r, left.rows - 1) * left.row_step + k, left.cols - k);
            totals[r] = vec_fma(value, weights, totals[r]);
        }
    }
    PTK_UNROLL
    for (int r = 0; r < STRIP_ROWS; r++)
        sums[r * BLOCK_COLS] = vec_sum(totals[r]);
}

void multiply_by_columns(matrix left, matrix right, destination to, float *scratch)
{
    memset(scratch, 0, sizeof(float[STRIP_ROWS][BLOCK_COLS]));
    for (int64_t row = 0; row < left.rows; row += STRIP_ROWS) {
        matrix own = block_of(left, row, 0, STRIP_ROWS, left.cols);
        for (int64_t c = 0; c < right.cols; c++) {
            const float *column = (const float *)right.data + c * right.col_step;
            FOR_ITS_FLOAT_TYPE(own.type, dot_rows(own, column, scratch + c))
        }
        finish_sums(scratch, own.rows, right.cols, destination_at(to, row, 0));
    }
}

/* One block of the depth, for a left operand with contiguous rows. */
static void multiply_upright(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    for (int64_t col = 0; col < right.cols; col += BLOCK_COLS) {
        const matrix block = block_of(right, 0, col, right.rows, BLOCK_COLS);
        panel_row panels = {block.data, PANEL_WIDTH, block.row_step, NULL};
        if (!is_float32(block, precision) || block.col_step != 1 || block.cols % PANEL_WIDTH != 0) {
            pack_panels(scratch, PANEL_WIDTH, block, precision);
            panels = packed_panels(scratch, packed_depth(block.rows, precision));
        }
        multiply_by_panels(left, panels, block.cols, destination_at(to, 0, col), precision,
                           scratch + BLOCK_DEPTH * BLOCK_COLS);
    }
}

static int64_t choose_depth(matrix left, int32_t precision)
{
    return left.col_step == 1 ? BLOCK_DEPTH : transposed_depth(precision);
}

/* The partial sums of each block of depth pass through the destination. */
static void multiply_in_place(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    const int64_t depth = choose_depth(left, precision);
    /* With no depth at all, one pass still writes the zeros. */
    for (int64_t k = 0; k == 0 || k < right.rows; k += depth, to.addend = to.data) {
        const matrix a = block_of(left, 0, k, left.rows, depth), b = block_of(right, k, 0, depth, right.cols);
        if (a.col_step == 1) {
            multiply_upright(a, b, to, precision, scratch);
            continue;
        }
        lookahead ahead;
        look_ahead_over(&ahead, count_tiles(a.rows, b.cols));
        wish_for(&ahead, block_of(left, 0, k + b.rows, left.rows, depth));
        wish_for(&ahead, block_of(right, k + b.rows, 0, depth, right.cols));
        for (int64_t row = 0; row < a.rows; row += BLOCK_ROWS)
            multiply_transposed(block_of(a, row, 0, BLOCK_ROWS, a.cols), b, destination_at(to, row, 0), precision,
                                &ahead, scratch);
    }
}

void multiply(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    if (to.type == PTK_F32 || right.rows <= choose_depth(left, precision)) {
        multiply_in_place(left, right, to, precision, scratch);
        return;
    }
    /* A 16-bit destination would round the partial sums, so they gather in float32. */
    float *sums = scratch + MULTIPLY_SCRATCH - BLOCK_ROWS * BLOCK_COLS;
    for (int64_t row = 0; row < left.rows; row += BLOCK_ROWS) {
        for (int64_t col = 0; col < right.cols; col += BLOCK_COLS) {
            const matrix a = block_of(left, row, 0, BLOCK_ROWS, left.cols);
            const matrix b = block_of(right, 0, col, right.rows, BLOCK_COLS);
            multiply_in_place(a, b, plain_destination(sums, PTK_F32, BLOCK_COLS, false), precision, scratch);
            finish_sums(sums, a.rows, b.cols, destination_at(to, row, col));
        }
    }
}
