/* A strip of the left operand stays in L1 while the right operand's panels stream past it from L2. The strip's sums
 * then get their bias, activation and addend on their way out, so the result crosses memory once. */
#include "backends/cpu/vector/product.h"

#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/lookahead.h"
#include "backends/cpu/vector/tile.h"

/* A left operand with contiguous columns is packed in panels of whole strips and whole vectors. */
enum { LEFT_WIDTH = 3 * LANES };
_Static_assert(LEFT_WIDTH % STRIP_ROWS == 0 && BLOCK_ROWS % LEFT_WIDTH == 0, "strips tile the left panels");

typedef struct strip {
    tile_left left;
    const float *panels;
    int64_t rows, cols, depth;
    bool pairs;
} strip;

/* Whole tiles in float32 are finished in their registers, and then overlap with the next tile's products. */
static bool can_finish_in_registers(const strip *s, const destination *to)
{
    const bool is_simple = to->activation == PTK_IDENTITY || (to->activation == PTK_ELU && !to->slope);
    return is_simple && to->type == PTK_F32 && s->rows == STRIP_ROWS && s->cols % PANEL_WIDTH == 0;
}

VECTOR_INLINE void finish_tile(tile *t, const destination *to, int64_t col)
{
    const int64_t stride = to->stride;
    if (to->bias) {
        FOR_TILE (r, STRIP_ROWS, v, PANEL_VECTORS)
            t->sums[r][v] += vec_load(to->bias + col + v * LANES);
    }
    if (to->activation == PTK_ELU) {
        FOR_TILE (r, STRIP_ROWS, v, PANEL_VECTORS)
            t->sums[r][v] = vec_activate(PTK_ELU, t->sums[r][v]);
    }
    if (to->addend) {
        FOR_TILE (r, STRIP_ROWS, v, PANEL_VECTORS)
            t->sums[r][v] += vec_load((const float *)to->addend + r * stride + col + v * LANES);
    }
    float *data = (float *)to->data + col;
    FOR_TILE (r, STRIP_ROWS, v, PANEL_VECTORS)
        vec_store(data + r * stride + v * LANES, t->sums[r][v]);
}

VECTOR_INLINE void multiply_tile(const strip *s, int64_t col, int vectors, bool pairs, const destination *to)
{
    const float *panel = s->panels + col * s->depth;
    const tile_left by_rows = {s->left.data, s->left.row_step, 1}, packed = {s->left.data, 1, LEFT_WIDTH};
    tile t;
    FOR_TILE (r, STRIP_ROWS, v, vectors)
        t.sums[r][v] = vec_zero();
    if (s->left.depth_step == 1)
        tile_multiply(&t, STRIP_ROWS, vectors, by_rows, panel, PANEL_WIDTH, s->depth, pairs);
    else
        tile_multiply(&t, STRIP_ROWS, vectors, packed, panel, PANEL_WIDTH, s->depth, pairs);
    if (vectors == PANEL_VECTORS) {
        finish_tile(&t, to, col);
    } else {
        FOR_TILE (r, STRIP_ROWS, v, vectors)
            vec_store((float *)to->data + r * to->stride + col + v * LANES, t.sums[r][v]);
    }
}

/* A narrow panel's destination is always the strip's sums. Not inlined, so that the tile has all the registers. */
__attribute__((noinline)) static void multiply_panel(const strip *s, int64_t col, const destination *to)
{
    const bool narrow = s->cols - col <= LANES;
    if (VECTOR_HAS_PAIRS && s->pairs && narrow)
        multiply_tile(s, col, 1, true, to);
    else if (VECTOR_HAS_PAIRS && s->pairs)
        multiply_tile(s, col, PANEL_VECTORS, true, to);
    else if (narrow)
        multiply_tile(s, col, 1, false, to);
    else
        multiply_tile(s, col, PANEL_VECTORS, false, to);
}

VECTOR_INLINE void finish_as(const strip *s, const float *sums, destination to, int32_t activation, int32_t type)
{
    const int64_t rows = s->rows, cols = s->cols;
    for (int64_t r = 0; r < rows; r++) {
        for (int64_t c = 0; c < cols; c += LANES) {
            const int64_t at = r * to.stride + c, left = cols - c;
            vec z = vec_load(sums + r * BLOCK_COLS + c);
            if (to.bias)
                z += vec_read(to.bias, PTK_F32, c, left);
            const vec y = vec_activate(activation, z);
            if (activation != PTK_IDENTITY && to.slope)
                vec_write(to.slope, type, at, left, vec_slope(activation, z, y));
            vec_write(to.data, type, at, left, to.addend ? y + vec_read(to.addend, type, at, left) : y);
        }
    }
}

/* The commonest cases get a loop of their own. */
static void finish(const strip *s, const float *sums, destination to)
{
    if (to.activation == PTK_IDENTITY && to.type == PTK_F32)
        finish_as(s, sums, to, PTK_IDENTITY, PTK_F32);
    else if (to.activation == PTK_ELU && to.type == PTK_F32)
        finish_as(s, sums, to, PTK_ELU, PTK_F32);
    else if (to.type == PTK_BF16)
        finish_as(s, sums, to, to.activation, PTK_BF16);
    else
        finish_as(s, sums, to, to.activation, to.type);
}

static void multiply_strip(const strip *s, destination to, lookahead *ahead, float *sums)
{
    const bool direct = can_finish_in_registers(s, &to);
    const destination own = direct ? to : plain_destination(sums, PTK_F32, BLOCK_COLS, false);
    for (int64_t col = 0; col < s->cols; col += PANEL_WIDTH) {
        fetch_share(ahead);
        multiply_panel(s, col, &own);
    }
    if (!direct)
        finish(s, sums, to);
}

/* The rows of one of a destination's tensors. */
static matrix rows_in(const void *data, destination to, int64_t rows, int64_t cols)
{
    return row_major(data, to.type, rows, cols, to.stride);
}

/* Copies a strip that a tile cannot read where it lies: it is short, of the wrong type, or ends in half a pair. */
static tile_left stage_strip(matrix m, int32_t precision, float *staged)
{
    const int32_t type = uses_pairs(precision) ? PTK_BF16 : PTK_F32;
    const int64_t stride = ptk_round_up(m.cols, LANES);
    for (int64_t r = 0; r < STRIP_ROWS; r++) {
        for (int64_t c = 0; c < m.cols; c += LANES) {
            const vec value = vec_read(m.data, m.type, r * m.row_step + c, r < m.rows ? m.cols - c : 0);
            vec_write(staged + r * stride, type, c, LANES,
                      m.type == precision ? value : vec_round_to(precision, value));
        }
    }
    return (tile_left){staged, stride, 1};
}

void multiply_packed(matrix left, const float *panels, int64_t cols, destination to, int32_t precision, float *scratch)
{
    const bool pairs = uses_pairs(precision);
    const bool readable = pairs ? left.type == PTK_BF16 && left.cols % 2 == 0 && left.row_step % 2 == 0
                                : left.type == PTK_F32 && precision == PTK_F32;
    strip s = {.panels = panels, .cols = cols, .depth = packed_depth(left.cols, precision), .pairs = pairs};
    /* They run one strip ahead. */
    const int64_t skip = ptk_min(STRIP_ROWS, left.rows), rest = left.rows - skip;
    const int64_t tiles = ptk_ceil_div(rest, STRIP_ROWS) * ptk_ceil_div(cols, PANEL_WIDTH);
    const destination later = destination_at(to, skip, 0);
    lookahead ahead;
    look_ahead_over(&ahead, tiles);
    wish_for(&ahead, block_of(left, skip, 0, rest, left.cols));
    wish_for(&ahead, rows_in(later.data, to, rest, cols));
    wish_for(&ahead, rows_in(to.addend == to.data ? NULL : later.addend, to, rest, cols));
    wish_for(&ahead, rows_in(later.slope, to, rest, cols));
    for (int64_t row = 0; row < left.rows; row += STRIP_ROWS) {
        const matrix own = block_of(left, row, 0, STRIP_ROWS, left.cols);
        s.rows = own.rows;
        if (readable && own.rows == STRIP_ROWS)
            s.left = (tile_left){own.data, pairs ? own.row_step / 2 : own.row_step, 1};
        else
            s.left = stage_strip(own, precision, scratch + STRIP_ROWS * BLOCK_COLS);
        multiply_strip(&s, destination_at(to, row, 0), &ahead, scratch);
    }
}

/* As multiply_packed, for a left operand with contiguous columns. Meanwhile it fetches the `next` two operands. */
static void multiply_transposed(matrix left, const float *panels, int64_t cols, destination to, int32_t precision,
                                const matrix next[2], float *scratch)
{
    lookahead ahead;
    look_ahead_over(&ahead, left.rows / STRIP_ROWS * (cols / PANEL_WIDTH));
    wish_for(&ahead, next[0]);
    wish_for(&ahead, next[1]);
    float *left_panels = scratch + STRIP_ROWS * BLOCK_COLS;
    strip s = {
        .panels = panels, .cols = cols, .depth = packed_depth(left.cols, precision), .pairs = uses_pairs(precision)};
    for (int64_t first = 0; first < left.rows; first += BLOCK_ROWS) {
        const matrix block = block_of(left, first, 0, BLOCK_ROWS, left.cols);
        pack_panels(left_panels, LEFT_WIDTH, transposed(block), precision);
        for (int64_t row = 0; row < block.rows; row += STRIP_ROWS) {
            s.rows = ptk_min(STRIP_ROWS, block.rows - row);
            s.left = (tile_left){left_panels + (row - row % LEFT_WIDTH) * s.depth + row % LEFT_WIDTH, 1, LEFT_WIDTH};
            multiply_strip(&s, destination_at(to, first + row, 0), &ahead, scratch);
        }
    }
}

/* The partial sums of each block of depth pass through the destination. */
static void multiply_in_place(matrix left, matrix right, destination to, int32_t precision, float *scratch)
{
    float *panels = scratch, *rest = scratch + BLOCK_DEPTH * BLOCK_COLS;
    for (int64_t col = 0; col < right.cols; col += BLOCK_COLS) {
        destination block = destination_at(to, 0, col);
        /* With no depth at all, one pass still writes the zeros. */
        for (int64_t k = 0; k == 0 || k < right.rows; k += BLOCK_DEPTH) {
            const matrix a = block_of(left, 0, k, left.rows, BLOCK_DEPTH);
            const matrix b = block_of(right, k, col, BLOCK_DEPTH, BLOCK_COLS);
            pack_panels(panels, PANEL_WIDTH, b, precision);
            const matrix next[] = {block_of(left, 0, k + b.rows, left.rows, BLOCK_DEPTH),
                                   block_of(right, k + b.rows, col, BLOCK_DEPTH, BLOCK_COLS)};
            if (a.col_step == 1)
                multiply_packed(a, panels, b.cols, block, precision, rest);
            else
                multiply_transposed(a, panels, b.cols, block, precision, next, rest);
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
            finish(&(strip){.rows = a.rows, .cols = b.cols}, sums, destination_at(to, row, col));
        }
    }
}
