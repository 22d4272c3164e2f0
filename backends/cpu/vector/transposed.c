/* A strip of such a left operand would not stay in L1. So a panel of the right one does, and the strips stream past. */
#include "backends/cpu/vector/transposed.h"

#include "backends/cpu/vector/strip.h"

/* A left operand that cannot be read where it lies is packed in panels of whole strips and whole vectors. */
enum { LEFT_WIDTH = 3 * LANES };
_Static_assert(LEFT_WIDTH % STRIP_ROWS == 0 && BLOCK_ROWS % LEFT_WIDTH == 0, "strips tile the left panels");

/* All strips against one panel. */
typedef struct column {
    const float *left;
    int64_t left_step; /* along the depth */
    bool is_packed;
    int64_t rows, depth;
    float *panel;
    destination to;
} column;

VECTOR_INLINE tile_left find_strip(column c, int64_t row)
{
    const int64_t within = c.is_packed ? (uint32_t)row % LEFT_WIDTH : row;
    return (tile_left){c.left + (row - within) * c.depth + within, 1, c.left_step};
}

/* With a `source`, the tile reads that in the place of the panel, and fills the panel as it goes. */
VECTOR_INLINE void add_tile(column c, int64_t row, const matrix *source, bool pairs)
{
    tile_left left = find_strip(c, row);
    float *sums = (float *)c.to.data + row * c.to.stride;
    tile t;
    FOR_TILE (r, STRIP_ROWS, v, PANEL_VECTORS)
        t.sums[r][v] = vec_zero();
    if (!source)
        tile_multiply(&t, STRIP_ROWS, PANEL_VECTORS, left, c.panel, PANEL_WIDTH, c.depth, pairs);
    for (int64_t k = 0; source && k < c.depth; k++, left.data = (const float *)left.data + c.left_step) {
        const float *line = (const float *)source->data + k * source->row_step;
        tile_multiply(&t, STRIP_ROWS, PANEL_VECTORS, left, line, 0, 1, false);
        memcpy(c.panel + k * PANEL_WIDTH, line, sizeof(float[PANEL_WIDTH]));
    }
    PTK_UNROLL
    for (int r = 0; r < STRIP_ROWS; r++, sums += c.to.stride) {
        PTK_UNROLL
        for (int v = 0; v < PANEL_VECTORS; v++)
            vec_put(sums, PTK_F32, v * LANES, LANES, t.sums[r][v], c.to.addend);
    }
}

/* Tiles are so shallow that the cost of the general ones would show. These two take whole tiles in float32. */

__attribute__((noinline)) static void add_first_tile(const column *c, matrix source)
{
    add_tile(*c, 0, &source, false);
}

__attribute__((noinline)) static void add_tiles(const column *own, int64_t begin, int64_t end, bool pairs,
                                                lookahead *ahead)
{
    const column c = *own;
    for (int64_t row = begin; row < end; row += STRIP_ROWS) {
        fetch_share(ahead);
        if (VECTOR_HAS_PAIRS && pairs)
            add_tile(c, row, NULL, true);
        else
            add_tile(c, row, NULL, false);
    }
}

static void multiply_column(const column *c, matrix right, int32_t precision, lookahead *ahead, float *sums)
{
    const int64_t rest = c->rows % STRIP_ROWS, short_rows = rest == 2 && !c->is_packed ? 2 * SHORT_STRIP_ROWS : rest;
    const int64_t whole = c->to.type == PTK_F32 && right.cols == PANEL_WIDTH ? c->rows - short_rows : 0;
    const bool packs_on_the_way = whole > 0 && is_float32(right, precision) && right.col_step == 1;
    if (packs_on_the_way) {
        fetch_share(ahead);
        add_first_tile(c, right);
    } else {
        pack_panels(c->panel, PANEL_WIDTH, right, precision);
    }
    add_tiles(c, packs_on_the_way ? STRIP_ROWS : 0, whole, uses_pairs(precision), ahead);
    strip s = {.right = packed_panels(c->panel, c->depth),
               .cols = right.cols,
               .depth = c->depth,
               .packing = uses_pairs(precision)};
    for (int64_t row = whole; row < c->rows; row += s.height) {
        s.height = row < c->rows - short_rows ? STRIP_ROWS : choose_height(c->rows - row);
        s.rows = ptk_min(s.height, c->rows - row);
        s.left = find_strip(*c, row);
        const destination to = destination_at(c->to, row, 0);
        multiply_strip(&s, &to, ahead, sums);
    }
}

void multiply_transposed(matrix left, matrix right, destination to, int32_t precision, lookahead *ahead, float *scratch)
{
    float *panel = scratch + STRIP_ROWS * BLOCK_COLS, *packed = panel + BLOCK_DEPTH * PANEL_WIDTH;
    column c = {left.data, left.col_step, false, left.rows, packed_depth(left.cols, precision), panel, to};
    if (!is_float32(left, precision) || left.rows % 2 != 0 || left.rows < SHORT_STRIP_ROWS) {
        pack_panels(packed, LEFT_WIDTH, transposed(left), precision);
        c.left = packed;
        c.left_step = LEFT_WIDTH;
        c.is_packed = true;
    }
    for (int64_t col = 0; col < right.cols; col += PANEL_WIDTH) {
        c.to = destination_at(to, 0, col);
        multiply_column(&c, block_of(right, 0, col, right.rows, PANEL_WIDTH), precision, ahead, scratch);
    }
}
