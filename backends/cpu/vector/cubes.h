/* A pooled convolution goes through blocks of the pooling's cubes. The *box* of a block has the pixels of x that it
 * reaches, with their padding, for a few channels.
 *
 * For each channel of y only one pixel of a cube has a gradient. So backward takes an eighth of the products if the
 * lanes run along the channels of x, and each channel of y goes its own way. */
#pragma once

#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/maximum.h"

enum { MOST_CUBE_TAPS = 3, BLOCK_HEIGHT = 4, BLOCK_WIDTH = 8, BLOCK_CUBES = BLOCK_HEIGHT * BLOCK_WIDTH };
/* In floats, for one vector of channels. A vector may be read past the last pixel. */
enum {
    BOX_LINE = (2 * BLOCK_WIDTH + MOST_CUBE_TAPS - 1) * LANES,
    BOX_PLANE = (2 * BLOCK_HEIGHT + MOST_CUBE_TAPS - 1) * BOX_LINE,
    BOX_FLOATS = (1 + MOST_CUBE_TAPS) * BOX_PLANE + LANES,
};

typedef struct pooling {
    ptk_tap_rule rule; /* from x to the pixels before pooling */
    int64_t inputs, outputs;
    const void *dy, *corners;
    int32_t dy_type, precision;
} pooling;

/* Cubes in one plane of y. Planes are numbered through all samples. */
typedef struct cube_block {
    int64_t plane;
    int32_t row, col, height, width;
} cube_block;

static inline int64_t count_plane_blocks(const pooling *p)
{
    return ptk_ceil_div(p->rule.height.results / 2, BLOCK_HEIGHT) *
           ptk_ceil_div(p->rule.width.results / 2, BLOCK_WIDTH);
}

static inline int64_t count_cube_blocks(const pooling *p, int64_t samples)
{
    return samples * (p->rule.depth.results / 2) * count_plane_blocks(p);
}

/* Which pixel of y it is. */
static inline int64_t find_cube_number(const pooling *p, cube_block block, int64_t row, int64_t col)
{
    return (block.plane * (p->rule.height.results / 2) + block.row + row) * (p->rule.width.results / 2) + block.col +
           col;
}

#define find_cube_block VECTOR_SYMBOL(find_cube_block)
cube_block find_cube_block(const pooling *p, int64_t number);

/* A line of a box that lies within x. */
typedef struct box_line {
    int64_t pixel;       /* the first, of x */
    int32_t start, skip; /* the line's place in the box, and how many pixels of padding come first */
    int32_t length;
} box_line;

enum { MOST_BOX_LINES = BOX_FLOATS / BOX_LINE };

#define list_box_lines VECTOR_SYMBOL(list_box_lines)
int list_box_lines(const pooling *p, cube_block block, box_line lines[MOST_BOX_LINES]);

typedef struct box_shape {
    int64_t channel, step; /* a pixel has `step` channels from that one on, of which x may lack the last */
    int64_t scale;         /* of the box's lines and planes: the vectors that a pixel needs */
} box_shape;

#define fill_box VECTOR_SYMBOL(fill_box)
void fill_box(const pooling *p, const void *x, int32_t type, cube_block block, box_shape shape, float *box);

/* For one vector of the channels of y: each cube's gradient, and where in the box its chosen pixel's first tap lies. */
typedef struct winners {
    float gradients[BLOCK_CUBES][LANES];
    int32_t places[BLOCK_CUBES][LANES];
} winners;

enum { WINNERS_FLOATS = sizeof(winners) / sizeof(float) };

/* Fills one for each vector of `channels`. Pixels of the box are `step` floats apart. */
#define find_winners VECTOR_SYMBOL(find_winners)
void find_winners(const pooling *p, cube_block block, ptk_span channels, int64_t step, winners *all);
