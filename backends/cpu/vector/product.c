/* A strip of the left operand stays in L1 while the right operand's panels stream past it from L2. The strip's sums
 * then get their bias, activation and addend on their way out, so the result crosses memory once. */
#include "backends/cpu/vector/product.h"

#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/tile.h"

/* A left operand with contiguous columns is packed in panels of whole strips and whole vectors. */
enum { LEFT_WIDTH = 3 * LANES, CACHE_LINE = 64 };
_Static_assert(LEFT_WIDTH % STRIP_ROWS == 0 && BLOCK_ROWS % LEFT_WIDTH == 0, "strips tile the left panels");

/* Rows of memory that will soon be needed, fetched a piece beside each tile. */
typedef struct lookahead {
    const char *data;
    int64_t stride, bytes; /* of a row */
} lookahead;

enum { LOOKAHEADS = 4 };

typedef struct strip {
    tile_left left;
    const float *panels;
    int64_t rows, cols, depth;
    bool pairs;
    lookahead next_left;
} strip;

static lookahead look_at(const void *data, int32_t type, int64_t stride, int64_t cols)
{
    const int64_t size = type == PTK_BF16 ? 2 : 4;
    return (lookahead){data, stride * size, data ? cols * size : 0};
}

VECTOR_INLINE void prefetch_piece(lookahead ahead, int64_t rows, int64_t piece)
{
    const int64_t piece_bytes = PANEL_WIDTH * sizeof(float), end = ptk_min(ahead.bytes, (piece + 1) * piece_bytes);
    for (int64_t at = piece * piece_bytes; at < end; at += CACHE_LINE)
        for (int64_t r = 0; r < rows; r++)
            __builtin_prefetch(ahead.data + r * ahead.stride + at);
}

VECTOR_INLINE void sum_tile(tile_left left, const float *panel, int64_t depth, int vectors, bool pairs, float *sums)
{
    tile t;
    FOR_TILE (r, STRIP_ROWS, v, vectors)
        t.sums[r][v] = vec_zero();
    if (left.depth_step == 1)
        tile_multiply(&t, STRIP_ROWS, vectors, (tile_left){left.data, left.row_step, 1}, panel, PANEL_WIDTH, depth,
                      pairs);
    else
        tile_multiply(&t, STRIP_ROWS, vectors, (tile_left){left.data, 1, LEFT_WIDTH}, panel, PANEL_WIDTH, depth, pairs);
    FOR_TILE (r, STRIP_ROWS, v, vectors)
        vec_store(sums + r * BLOCK_COLS + v * LANES, t.sums[r][v]);
}

/* Not inlined, so that the tile has all the registers to itself. */
__attribute__((noinline)) static void sum_panel(const strip *s, int64_t col, float *sums)
{
    const float *panel = s->panels + col * s->depth;
    const bool narrow = s->cols - col <= LANES;
    if (VECTOR_HAS_PAIRS && s->pairs && narrow)
        sum_tile(s->left, panel, s->depth, 1, true, sums + col);
    else if (VECTOR_HAS_PAIRS && s->pairs)
        sum_tile(s->left, panel, s->depth, PANEL_VECTORS, true, sums + col);
    else if (narrow)
        sum_tile(s->left, panel, s->depth, 1, false, sums + col);
    else
        sum_tile(s->left, panel, s->depth, PANEL_VECTORS, false, sums + col);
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
    else
        finish_as(s, sums, to, to.activation, to.type);
}

static void multiply_strip(const strip *s, destination to, float *sums)
{
    const lookahead aheads[LOOKAHEADS] = {
        s->next_left,
        look_at(to.data, to.type, to.stride, s->cols),
        look_at(to.addend == to.data ? NULL : to.addend, to.type, to.stride, s->cols),
        look_at(to.slope, to.type, to.stride, s->cols),
    };
    for (int64_t col = 0; col < s->cols; col += PANEL_WIDTH) {
        for (int a = 0; a < LOOKAHEADS; a++)
            prefetch_piece(aheads[a], s->rows, col / PANEL_WIDTH);
        sum_panel(s, col, sums);
    }
    finish(s, sums, to);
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
    for (int64_t row = 0; row < left.rows; row += STRIP_ROWS) {
        const matrix own = block_of(left, row, 0, STRIP_ROWS, left.cols);
        const bool has_next = row + 2 * STRIP_ROWS <= left.rows;
        s.rows = own.rows;
        s.next_left = look_at(has_next ? advance(own.data, own.type, STRIP_ROWS * own.row_step) : NULL, own.type,
                              own.row_step, own.cols);
        if (readable && own.rows == STRIP_ROWS)
            s.left = (tile_left){own.data, pairs ? own.row_step / 2 : own.row_step, 1};
        else
            s.left = stage_strip(own, precision, scratch + STRIP_ROWS * BLOCK_COLS);
        multiply_strip(&s, destination_at(to, row, 0), scratch);
    }
}

/* As multiply_packed, for a left operand with contiguous columns. */
static void multiply_transposed(matrix left, const float *panels, int64_t cols, destination to, int32_t precision,
                                float *scratch)
{
    float *left_panels = scratch + STRIP_ROWS * BLOCK_COLS;
    strip s = {
        .panels = panels, .cols = cols, .depth = packed_depth(left.cols, precision), .pairs = uses_pairs(precision)};
    for (int64_t first = 0; first < left.rows; first += BLOCK_ROWS) {
        const matrix block = block_of(left, first, 0, BLOCK_ROWS, left.cols);
        pack_panels(left_panels, LEFT_WIDTH, transposed(block), precision);
        for (int64_t row = 0; row < block.rows; row += STRIP_ROWS) {
            s.rows = ptk_min(STRIP_ROWS, block.rows - row);
            s.left = (tile_left){left_panels + (row - row % LEFT_WIDTH) * s.depth + row % LEFT_WIDTH, 1, LEFT_WIDTH};
            multiply_strip(&s, destination_at(to, first + row, 0), scratch);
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
            (a.col_step == 1 ? multiply_packed : multiply_transposed)(a, panels, b.cols, block, precision, rest);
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
    /* A bf16 destination would round the partial sums, so they gather in float32. */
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
