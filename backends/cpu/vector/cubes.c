#include "backends/cpu/vector/cubes.h"

cube_block find_cube_block(const pooling *p, int64_t number)
{
    const int64_t height = p->rule.height.results / 2, width = p->rule.width.results / 2;
    const int64_t across = ptk_ceil_div(width, BLOCK_WIDTH), within = number % count_plane_blocks(p);
    const int64_t row = within / across * BLOCK_HEIGHT, col = within % across * BLOCK_WIDTH;
    return (cube_block){number / count_plane_blocks(p), (int32_t)row, (int32_t)col,
                        (int32_t)ptk_min(BLOCK_HEIGHT, height - row), (int32_t)ptk_min(BLOCK_WIDTH, width - col)};
}

/* The box's pixels along one axis that lie within x. The box starts at the source `first`. */
static ptk_span find_inside(ptk_axis_rule axis, int64_t first, int64_t cubes)
{
    return (ptk_span){ptk_max(0, -first), ptk_min(2 * cubes + axis.taps - 1, axis.sources - first)};
}

int list_box_lines(const pooling *p, cube_block block, box_line lines[MOST_BOX_LINES])
{
    const ptk_tap_rule rule = p->rule;
    const int64_t planes = rule.depth.results / 2, sample = block.plane / planes;
    const int64_t front = 2 * (block.plane % planes) + rule.depth.offset;
    const int64_t top = 2 * block.row + rule.height.offset, left = 2 * block.col + rule.width.offset;
    const ptk_span deep = find_inside(rule.depth, front, 1), high = find_inside(rule.height, top, block.height);
    const ptk_span wide = find_inside(rule.width, left, block.width);
    int count = 0;
    for (int64_t d = deep.begin; d < deep.end; d++) {
        for (int64_t h = high.begin; h < high.end; h++) {
            const int64_t line = (sample * rule.depth.sources + front + d) * rule.height.sources + top + h;
            lines[count++] =
                (box_line){line * rule.width.sources + left + wide.begin, (int32_t)(d * BOX_PLANE + h * BOX_LINE),
                           (int32_t)wide.begin, (int32_t)(wide.end - wide.begin)};
        }
    }
    return count;
}

/* A pixel's last vector may reach into the next, which is written after it, or is padding. */
void fill_box(const pooling *p, const void *x, int32_t type, cube_block block, box_shape shape, float *box)
{
    const int64_t taps = p->rule.width.taps, channels = ptk_min(shape.step, p->inputs - shape.channel);
    box_line lines[MOST_BOX_LINES];
    lines->length = 0;
    const int count = list_box_lines(p, block, lines);
    if (count < (taps + 1) * (2 * block.height + taps - 1) || lines->length < 2 * BLOCK_WIDTH + taps - 1)
        memset(box, 0, (size_t)shape.scale * sizeof(float[BOX_FLOATS]));
    for (const box_line *line = lines; line < lines + count; line++) {
        const int64_t together = shape.step == p->inputs ? line->length : 1, floats = together * channels;
        for (int64_t w = 0; w < line->length; w += together) {
            float *to = box + line->start * shape.scale + (line->skip + w) * shape.step;
            for (int64_t at = 0; at < floats; at += LANES)
                vec_store(to + at, vec_read(x, type, (line->pixel + w) * p->inputs + shape.channel + at, floats - at));
        }
    }
}

/* Even columns come before odd ones, so that cubes whose taps overlap do not follow each other. */
void find_winners(const pooling *p, cube_block block, ptk_span channels, int64_t step, winners *all)
{
    const int64_t half = (block.width + 1) / 2;
    for (int64_t row = 0, cube = 0; row < block.height; row++) {
        for (int64_t turn = 0; turn < block.width; turn++, cube++) {
            const int64_t col = turn < half ? 2 * turn : 2 * (turn - half) + 1;
            const int64_t first = find_cube_number(p, block, row, col) * p->outputs;
            winners *own = all;
            for (int64_t c = channels.begin; c < channels.end; c += LANES, own++) {
                const vec_integers corner =
                    __builtin_convertvector(vec_read(p->corners, PTK_BF16, first + c, channels.end - c), vec_integers);
                const vec_integers place = (corner >> 2) * (int32_t)BOX_PLANE + (corner >> 1 & 1) * (int32_t)BOX_LINE +
                                           (corner & 1) * (int32_t)step + (int32_t)(2 * (row * BOX_LINE + col * step));
                memcpy(own->places[cube], &place, sizeof place);
                vec_store(own->gradients[cube],
                          vec_round_to(p->precision, vec_read(p->dy, p->dy_type, first + c, channels.end - c)));
            }
        }
    }
}
