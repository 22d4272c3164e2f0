/* A pooled convolution. A task takes a block of cubes through the channels of x, and pools it while it is in cache. In
 * the box a line of taps is one run of memory, so the tile reads its patches where they lie. */
#include "backends/cpu/vector/cubes.h"
#include "backends/cpu/vector/tile.h"

enum { TILE_PIXELS = VECTOR_REGISTERS / 4, TILE_VECTORS = 2, TILE_COLS = TILE_VECTORS * LANES };
enum { BOX_CHANNELS = 32, MOST_TASK_COLS = 128, LINE_PIXELS = 2 * BLOCK_WIDTH, PLANE_LINES = 2 * BLOCK_HEIGHT };
enum { BLOCK_PIXELS = PTK_POOL_CORNERS * BLOCK_CUBES };

typedef struct forward_job {
    const int32_t *offsets;
    const void *x;
    const float *weight;
    void *y, *corners;
    ptk_convolution_args a;

    pooling pooling;
    float *packed; /* [panel, piece of the inputs, tap, input, column] */
    int64_t task_cols;
} forward_job;

static float *find_weights(const forward_job *job, int64_t col, int64_t channel)
{
    return job->packed + (col * job->pooling.inputs + channel * TILE_COLS) * ptk_count_taps(job->a.rule);
}

static void pack_piece(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const forward_job *job = context;
    const ptk_convolution_args a = job->a;
    const int64_t panels = ptk_ceil_div(a.result_channels, TILE_COLS), col = task % panels * TILE_COLS;
    const int64_t first = task / panels * BOX_CHANNELS, end = ptk_min(a.source_channels, first + BOX_CHANNELS);
    float *to = find_weights(job, col, first);
    for (int64_t tap = 0; tap < ptk_count_taps(a.rule); tap++)
        for (int64_t input = first; input < end; input++)
            for (int64_t c = col; c < col + TILE_COLS; c += LANES, to += LANES)
                vec_store(to,
                          vec_round_to(a.precision, vec_read(job->weight, PTK_F32, ptk_find_weight(a, tap, input, c),
                                                             a.result_channels - c)));
}

/* A function of its own, so that its tile has all the registers. */
__attribute__((noinline)) static void multiply_pixels(const float *first, box_shape shape, int64_t taps,
                                                      const float *weights, float *sums, bool add)
{
    const int64_t depth = taps * shape.step, line = shape.scale * BOX_LINE, plane = shape.scale * BOX_PLANE;
    tile t;
    FOR_TILE (r, TILE_PIXELS, v, TILE_VECTORS)
        t.sums[r][v] = vec_zero();
    for (int64_t d = 0; d < taps; d++)
        for (int64_t h = 0; h < taps; h++, weights += depth * TILE_COLS)
            tile_multiply(&t, TILE_PIXELS, TILE_VECTORS, (tile_left){first + d * plane + h * line, shape.step, 1},
                          weights, TILE_COLS, depth, SINGLES);
    FOR_TILE (r, TILE_PIXELS, v, TILE_VECTORS)
        vec_put(sums, PTK_F32, r * TILE_COLS + v * LANES, LANES, t.sums[r][v], add);
}

/* The sums of one panel are [plane, line, pixel, column]. */
static void multiply_box(const forward_job *job, cube_block block, const float *box, box_shape shape, int64_t col,
                         float *sums)
{
    const float *weights = find_weights(job, col, shape.channel);
    for (int64_t d = 0; d < 2; d++)
        for (int64_t h = 0; h < 2 * block.height; h++)
            for (int64_t w = 0; w < 2 * block.width; w += TILE_PIXELS)
                multiply_pixels(box + (d * BOX_PLANE + h * BOX_LINE) * shape.scale + w * shape.step, shape,
                                job->a.rule.width.taps, weights,
                                sums + ((d * PLANE_LINES + h) * LINE_PIXELS + w) * TILE_COLS, shape.channel > 0);
}

static void pool_block(const forward_job *job, cube_block block, int64_t col, const float *sums)
{
    const ptk_max_pool_args cubes = {.height = BLOCK_HEIGHT, .width = BLOCK_WIDTH, .channels = TILE_COLS};
    const int64_t outputs = job->pooling.outputs, end = ptk_min(outputs, col + TILE_COLS);
    const int32_t type = job->a.result_type;
    for (int64_t row = 0; row < block.height; row++) {
        for (int64_t across = 0; across < block.width; across++) {
            const float *first = sums + ptk_find_cube(cubes, row * BLOCK_WIDTH + across) - col;
            const int64_t at = find_cube_number(&job->pooling, block, row, across) * outputs;
            for (int64_t c = col; c < end; c += LANES) {
                vec_maximum found = {vec_round_to(type, vec_load(first + c)), vec_zero()};
                PTK_UNROLL
                for (int corner = 1; corner < PTK_POOL_CORNERS; corner++)
                    found = vec_challenge(
                        found, vec_round_to(type, vec_load(first + c + ptk_step_to_corner(cubes, corner))), corner);
                vec_write(job->y, type, at + c, outputs - c, found.top);
                vec_put(job->corners, PTK_BF16, at + c, outputs - c, found.place, false);
            }
        }
    }
}

static void convolve_block(const void *context, int64_t task, float *sums)
{
    const forward_job *job = context;
    const pooling *p = &job->pooling;
    const int64_t across = ptk_ceil_div(p->outputs, job->task_cols), first = task % across * job->task_cols;
    const int64_t end = ptk_min(p->outputs, first + job->task_cols);
    const cube_block block = find_cube_block(p, task / across);
    float *box = sums + BLOCK_PIXELS * MOST_TASK_COLS;
    for (int64_t channel = 0; channel < p->inputs; channel += BOX_CHANNELS) {
        const int64_t step = ptk_min(BOX_CHANNELS, p->inputs - channel);
        const box_shape shape = {channel, step, ptk_ceil_div(step, LANES)};
        fill_box(p, job->x, job->a.source_type, block, shape, box);
        for (int64_t col = first; col < end; col += TILE_COLS)
            multiply_box(job, block, box, shape, col, sums + (col - first) * BLOCK_PIXELS);
    }
    for (int64_t col = first; col < end; col += TILE_COLS)
        pool_block(job, block, col, sums + (col - first) * BLOCK_PIXELS);
}

VECTOR_KERNEL(convolve_and_pool)
{
    forward_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args *a = &job.a;
    const pooling *p = &job.pooling;
    job.pooling = (pooling){a->rule, a->source_channels, a->result_channels, .precision = a->precision};
    const int64_t panels = ptk_ceil_div(p->outputs, TILE_COLS),
                  blocks = count_cube_blocks(p, ptk_live_rows(job.offsets, a->rows));
    /* Columns do not change a sum, so they may be cut finer for more threads. */
    const int64_t groups = ptk_ceil_div(4 * (int64_t)call->team->threads, ptk_max(1, blocks));
    job.task_cols = ptk_min(MOST_TASK_COLS, ptk_ceil_div(panels, groups) * TILE_COLS);
    PTK_TRY(ptk_shared_scratch(call, panels * TILE_COLS * p->inputs * ptk_count_taps(a->rule), &job.packed));
    PTK_TRY(ptk_run_tasks(call, panels * ptk_ceil_div(p->inputs, BOX_CHANNELS), 0, pack_piece, &job));
    return ptk_run_tasks(call, blocks * ptk_ceil_div(p->outputs, job.task_cols),
                         BLOCK_PIXELS * MOST_TASK_COLS + BOX_CHANNELS / LANES * BOX_FLOATS, convolve_block, &job);
}
