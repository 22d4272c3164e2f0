#include "backends/cpu/vector/strip.h"

#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/int8.h"

VECTOR_INLINE void finish_sums_as(const float *sums, int64_t rows, int64_t cols, destination to)
{
    for (int64_t r = 0; r < rows; r++) {
        for (int64_t c = 0; c < cols; c += LANES) {
            const int64_t at = r * to.stride + c, left = cols - c;
            vec z = vec_load(sums + r * BLOCK_COLS + c);
            if (to.bias)
                z += vec_read(to.bias, PTK_F32, c, left);
            const vec y = vec_activate(to.activation, z);
            if (to.activation != PTK_IDENTITY && to.slope)
                vec_write(to.slope, to.type, at, left, vec_slope(to.activation, z, y));
            vec_write(to.data, to.type, at, left, to.addend ? y + vec_read(to.addend, to.type, at, left) : y);
        }
    }
}

void finish_sums(const float *sums, int64_t rows, int64_t cols, destination to)
{
    FOR_ITS_FLOAT_TYPE(to.type, finish_sums_as(sums, rows, cols, to))
}

/* The usual tiles are finished in their registers, and then overlap with the next one's products. */
static bool suits_registers(const strip *s, const destination *to)
{
    return (to->activation == PTK_IDENTITY || to->activation == PTK_ELU) && to->type != PTK_F16 && s->rows == s->height;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares variables */
/* One pointer walks down the rows. Otherwise GCC works out each vector's offset beforehand, and spills them. */
#define FOR_TILE_IN(tensor, line, r, v)                          \
    const void *line = advance(tensor, to.type, col);            \
    PTK_UNROLL                                                   \
    for (int r = 0; r < rows; r++, line = advance_row(line, to)) \
        PTK_UNROLL                                               \
    for (int v = 0; v < PANEL_VECTORS; v++)
/* NOLINTEND(bugprone-macro-parentheses) */

VECTOR_INLINE const void *advance_row(const void *line, destination to)
{
    return (const char *)line + to.stride * (ptk_is_16_bit(to.type) ? 2 : 4);
}

VECTOR_INLINE void put_tile(tile *t, int rows, destination to, int64_t col)
{
    if (to.slope && to.activation == PTK_ELU) {
        FOR_TILE_IN (to.slope, line, r, v)
            vec_write((void *)line, to.type, v * LANES, LANES, vec_slope_from_output(PTK_ELU, t->sums[r][v]));
    }
    if (to.addend) {
        FOR_TILE_IN (to.addend, line, r, v)
            t->sums[r][v] += vec_read(line, to.type, v * LANES, LANES);
    }
    FOR_TILE_IN (to.data, line, r, v)
        vec_write((void *)line, to.type, v * LANES, LANES, t->sums[r][v]);
}

VECTOR_INLINE void finish_tile(tile *t, int rows, destination to, int64_t col)
{
    if (to.bias) {
        FOR_TILE (r, rows, v, PANEL_VECTORS)
            t->sums[r][v] += vec_load(to.bias + col + v * LANES);
    }
    if (to.activation == PTK_ELU) {
        FOR_TILE (r, rows, v, PANEL_VECTORS)
            t->sums[r][v] = vec_activate(PTK_ELU, t->sums[r][v]);
    }
    AS(to.type, PTK_F32, put_tile(t, rows, to, col)) else AS(to.type, PTK_BF16, put_tile(t, rows, to, col))
}

VECTOR_INLINE void multiply_tile(const strip *s, int rows, int vectors, const float *panel, const destination *to,
                                 int64_t col, int packing)
{
    const float *extra = panel + s->depth * PANEL_WIDTH; /* if it is of int8 */
    tile t;
    FOR_TILE (r, rows, v, vectors)
        t.sums[r][v] = packing == QUADS ? vec_load(extra + INT8_START_ROW * PANEL_WIDTH + v * LANES) : vec_zero();
    tile_multiply(&t, rows, vectors, s->left, panel, s->right.depth_step, s->depth, packing);
    if (VECTOR_HAS_QUADS ? packing == QUADS : s->right.gains != NULL) {
        FOR_TILE (r, rows, v, vectors) {
            const vec sum = packing == QUADS ? __builtin_convertvector((vec_integers)t.sums[r][v], vec) : t.sums[r][v];
            const float flaw = ((const float *)s->left.data)[r * s->left.row_step + s->depth];
            t.sums[r][v] = vec_fma(sum, vec_load(extra + INT8_SCALE_ROW * PANEL_WIDTH + v * LANES), vec_set(flaw));
        }
    }
    if (vectors == PANEL_VECTORS) {
        finish_tile(&t, rows, *to, col);
    } else {
        FOR_TILE (r, rows, v, vectors)
            vec_store((float *)to->data + r * to->stride + col + v * LANES, t.sums[r][v]);
    }
}

typedef void tile_function(const strip *s, const float *panel, const destination *to, int64_t col);

/* Each shape is a function of its own, so that its tile has all the registers. */
#define DEFINE_TILE(name, rows, vectors)                                                     \
    static void name(const strip *s, const float *panel, const destination *to, int64_t col) \
    {                                                                                        \
        if (VECTOR_HAS_QUADS && s->packing == QUADS)                                         \
            multiply_tile(s, rows, vectors, panel, to, col, QUADS);                          \
        else if (VECTOR_HAS_PAIRS && s->packing == PAIRS)                                    \
            multiply_tile(s, rows, vectors, panel, to, col, PAIRS);                          \
        else                                                                                 \
            multiply_tile(s, rows, vectors, panel, to, col, SINGLES);                        \
    }
DEFINE_TILE(multiply_whole, STRIP_ROWS, PANEL_VECTORS)
DEFINE_TILE(multiply_half, STRIP_ROWS, PANEL_VECTORS / 2)
DEFINE_TILE(multiply_narrow, STRIP_ROWS, 1)
DEFINE_TILE(multiply_short_whole, SHORT_STRIP_ROWS, PANEL_VECTORS)
DEFINE_TILE(multiply_short_half, SHORT_STRIP_ROWS, PANEL_VECTORS / 2)
DEFINE_TILE(multiply_short_narrow, SHORT_STRIP_ROWS, 1)

/* Only a whole tile can finish its sums. The others store them. */
static tile_function *choose_tile(int64_t height, int64_t cols)
{
    static tile_function *const TILES[2][3] = {{multiply_short_narrow, multiply_short_half, multiply_short_whole},
                                               {multiply_narrow, multiply_half, multiply_whole}};
    return TILES[height == STRIP_ROWS][(cols > LANES) + (cols > PANEL_WIDTH / 2)];
}

void multiply_strip(const strip *s, const destination *to, lookahead *ahead, float *sums)
{
    const int64_t finished = suits_registers(s, to) ? s->cols / PANEL_WIDTH * PANEL_WIDTH : 0;
    const destination waiting = plain_destination(sums, PTK_F32, BLOCK_COLS, false);
    const float *panel = s->right.data;
    for (int64_t col = 0; col < s->cols; col += PANEL_WIDTH, panel += s->right.panel_step) {
        fetch_share(ahead);
        choose_tile(s->height, s->cols - col)(s, panel, col < finished ? to : &waiting, col);
    }
    if (finished < s->cols)
        finish_sums(sums + finished, s->rows, s->cols - finished, destination_at(*to, 0, finished));
}
