/* Cuts products into strips. Operands in float32 are read where they lie if they can be, and others are copied. */
#include "backends/cpu/vector/strip.h"

/* A left operand with contiguous columns is packed in panels of whole strips and whole vectors. */
enum { LEFT_WIDTH = 3 * LANES };
_Static_assert(LEFT_WIDTH % STRIP_ROWS == 0 && BLOCK_ROWS % LEFT_WIDTH == 0, "strips tile the left panels");

static bool is_float32(matrix m, int32_t precision)
{
    return m.type == PTK_F32 && precision == PTK_F32;
}

static int64_t choose_height(int64_t rows_left)
{
    return rows_left <= SHORT_STRIP_ROWS || rows_left == 2 * SHORT_STRIP_ROWS ? SHORT_STRIP_ROWS : STRIP_ROWS;
}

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

/* `left` has contiguous rows, or is float32 and has an even number of them from SHORT_STRIP_ROWS on. */
static void multiply_strips(matrix left, panel_row right, int64_t cols, destination to, int32_t precision,
                            lookahead *ahead, float *scratch)
{
    const bool pairs = uses_pairs(precision);
    const bool is_readable =
        pairs ? left.type == PTK_BF16 && left.cols % 2 == 0 && left.row_step % 2 == 0 : is_float32(left, precision);
    strip s = {.right = right, .cols = cols, .depth = packed_depth(left.cols, precision), .pairs = pairs};
    for (int64_t row = 0; row < left.rows; row += s.height) {
        s.height = choose_height(left.rows - row);
        const matrix own = block_of(left, row, 0, s.height, left.cols);
        s.rows = own.rows;
        if (is_readable && s.rows == s.height)
            s.left = (tile_left){own.data, pairs ? own.row_step / 2 : own.row_step, own.col_step};
        else
            s.left = stage_strip(own, s.height, precision, scratch + STRIP_ROWS * BLOCK_COLS);
        const destination rows = destination_at(to, row, 0);
        multiply_strip(&s, &rows, ahead, scratch);
    }
}

/* For any other left operand. */
static void pack_and_multiply_strips(matrix left, panel_row right, int64_t cols, destination to, int32_t precision,
                                     lookahead *ahead, float *scratch)
{
    float *packed = scratch + STRIP_ROWS * BLOCK_COLS;
    strip s = {
        .right = right, .cols = cols, .depth = packed_depth(left.cols, precision), .pairs = uses_pairs(precision)};
    for (int64_t first = 0; first < left.rows; first += BLOCK_ROWS) {
        const matrix block = block_of(left, first, 0, BLOCK_ROWS, left.cols);
        pack_panels(packed, LEFT_WIDTH, transposed(block), precision);
        for (int64_t row = 0; row < block.rows; row += STRIP_ROWS) {
            s.rows = ptk_min(STRIP_ROWS, block.rows - row);
            s.height = s.rows > SHORT_STRIP_ROWS ? STRIP_ROWS : SHORT_STRIP_ROWS;
            s.left = (tile_left){packed + (row - row % LEFT_WIDTH) * s.depth + row % LEFT_WIDTH, 1, LEFT_WIDTH};
            const destination rows = destination_at(to, first + row, 0);
            multiply_strip(&s, &rows, ahead, scratch);
        }
    }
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
    multiply_strips(left, right, cols, to, precision, &ahead, scratch);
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

static panel_row provide_panels(matrix m, int32_t precision, float *scratch)
{
    if (is_float32(m, precision) && m.col_step == 1 && m.cols % PANEL_WIDTH == 0)
        return (panel_row){m.data, PANEL_WIDTH, m.row_step};
    pack_panels(scratch, PANEL_WIDTH, m, precision);
    return packed_panels(scratch, packed_depth(m.rows, precision));
}

/* One block of the depth, for a left operand with contiguous columns. Meanwhile it fetches the `next` two operands. */
static void multiply_transposed(matrix left, panel_row right, int64_t cols, destination to, int32_t precision,
                                const matrix next[2], float *scratch)
{
    lookahead ahead;
    look_ahead_over(&ahead, count_tiles(left.rows, cols));
    wish_for(&ahead, next[0]);
    wish_for(&ahead, next[1]);
    if (is_float32(left, precision) && left.rows % 2 == 0 && left.rows >= SHORT_STRIP_ROWS)
        multiply_strips(left, right, cols, to, precision, &ahead, scratch);
    else
        pack_and_multiply_strips(left, right, cols, to, precision, &ahead, scratch);
}

/* The partial sums of each block of depth pass through the destination. */
static void multiply_in_place(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    float *rest = scratch + BLOCK_DEPTH * BLOCK_COLS;
    for (int64_t col = 0; col < right.cols; col += BLOCK_COLS) {
        destination block = destination_at(to, 0, col);
        /* With no depth at all, one pass still writes the zeros. */
        for (int64_t k = 0; k == 0 || k < right.rows; k += BLOCK_DEPTH) {
            const matrix a = block_of(left, 0, k, left.rows, BLOCK_DEPTH);
            const matrix b = block_of(right, k, col, BLOCK_DEPTH, BLOCK_COLS);
            const panel_row own = provide_panels(b, precision, scratch);
            const matrix next[] = {block_of(left, 0, k + b.rows, left.rows, BLOCK_DEPTH),
                                   block_of(right, k + b.rows, col, BLOCK_DEPTH, BLOCK_COLS)};
            if (a.col_step == 1)
                multiply_by_panels(a, own, b.cols, block, precision, rest);
            else
                multiply_transposed(a, own, b.cols, block, precision, next, rest);
            block.addend = block.data;
        }
    }
}

void multiply(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    if (to.type == PTK_F32 || right.rows <= BLOCK_DEPTH) {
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
