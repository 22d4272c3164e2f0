/* The gradient of a pooled convolution's input. One plane of an output's weights stays in registers, and each cube adds
 * it to the box. Boxes of neighbouring planes overlap, so the even planes go first, and then the odd ones. */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/cubes.h"
#include "backends/cpu/vector/pack.h"

typedef struct input_job {
    const int32_t *offsets;
    const void *dy;
    const float *weight;
    void *dx;
    const void *corners;
    ptk_convolution_args a;

    pooling pooling;
    float *packed; /* [tap, vector of inputs, output, lane] */
    float *sums;   /* dx itself, if that is float32 */
    int64_t parity;
} input_job;

static int64_t count_tap_floats(const pooling *p)
{
    return ptk_round_up(p->inputs, LANES) * p->outputs;
}

static void pack_tap(const void *context, int64_t tap, float *scratch)
{
    (void)scratch;
    const input_job *job = context;
    const pooling *p = &job->pooling;
    const matrix own = row_major(job->weight + tap * job->a.tap_step, PTK_F32, p->inputs, p->outputs, p->outputs);
    pack_panels(job->packed + tap * count_tap_floats(p), LANES, transposed(own), PTK_F32);
}

VECTOR_INLINE void spread_block(const input_job *job, const winners *all, int cubes, int taps, int64_t channel,
                                float *box)
{
    const int64_t outputs = job->pooling.outputs, tap_floats = count_tap_floats(&job->pooling);
    for (int d = 0; d < taps; d++) {
        for (int64_t o = 0; o < outputs; o++) {
            const float *first = job->packed + d * taps * taps * tap_floats + channel * outputs + o * LANES;
            const winners *own = all + o / LANES;
            vec weights[MOST_CUBE_TAPS][MOST_CUBE_TAPS];
            FOR_TILE (h, taps, w, taps)
                weights[h][w] = vec_round_to(job->a.precision, vec_load(first + (h * taps + w) * tap_floats));
            for (int cube = 0; cube < cubes; cube++) {
                float *to = box + d * BOX_PLANE + own->places[cube][o % LANES];
                const vec gradient = vec_set(own->gradients[cube][o % LANES]);
                FOR_TILE (h, taps, w, taps) {
                    float *pixel = to + h * BOX_LINE + w * LANES;
                    vec_store(pixel, vec_fma(weights[h][w], gradient, vec_load(pixel)));
                }
            }
        }
    }
}

static void add_box(const input_job *job, cube_block block, int64_t channel, const float *box)
{
    const int64_t inputs = job->pooling.inputs;
    box_line lines[MOST_BOX_LINES];
    const int count = list_box_lines(&job->pooling, block, lines);
    for (const box_line *line = lines; line < lines + count; line++)
        for (int64_t w = 0; w < line->length; w++)
            vec_put(job->sums, PTK_F32, (line->pixel + w) * inputs + channel, inputs - channel,
                    vec_load(box + line->start + (line->skip + w) * LANES), true);
}

static void spread_plane(const void *context, int64_t task, float *box)
{
    const input_job *job = context;
    const pooling *p = &job->pooling;
    const int64_t vectors = ptk_ceil_div(p->inputs, LANES), channel = task % vectors * LANES;
    const int64_t first = (task / vectors * 2 + job->parity) * count_plane_blocks(p);
    winners *all = (winners *)(void *)(box + BOX_FLOATS);
    int taps = p->rule.width.taps;
    for (int64_t number = first; number < first + count_plane_blocks(p); number++) {
        const cube_block block = find_cube_block(p, number);
        memset(box, 0, sizeof(float[BOX_FLOATS]));
        find_winners(p, block, (ptk_span){0, p->outputs}, LANES, all);
#define SPREAD_BLOCK spread_block(job, all, block.height *block.width, taps, channel, box)
        AS(taps, 3, SPREAD_BLOCK) else AS(taps, 2, SPREAD_BLOCK) add_box(job, block, channel, box);
    }
}

static void start_sums(const void *context, int64_t begin, int64_t end)
{
    const input_job *job = context;
    for (int64_t i = begin; i < end; i += LANES)
        vec_write(job->sums, PTK_F32, i, end - i, vec_read(job->dx, job->a.result_type, i, job->a.add ? end - i : 0));
}

static void round_sums(const void *context, int64_t begin, int64_t end)
{
    const input_job *job = context;
    for (int64_t i = begin; i < end; i += LANES)
        vec_write(job->dx, job->a.result_type, i, end - i, vec_read(job->sums, PTK_F32, i, end - i));
}

ptk_status convolve_pooled(const ptk_cpu_call *call)
{
    input_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args *a = &job.a;
    const pooling *p = &job.pooling;
    job.pooling = (pooling){ptk_reverse_rule(a->rule),
                            a->result_channels,
                            a->source_channels,
                            job.dy,
                            job.corners,
                            a->source_type,
                            a->precision};
    const int64_t samples = ptk_live_rows(job.offsets, a->rows), planes = samples * p->rule.depth.results / 2;
    const int64_t values = samples * ptk_count_results(a->rule) * p->inputs, taps = ptk_count_taps(a->rule);
    const bool is_float32 = a->result_type == PTK_F32;
    PTK_TRY(ptk_shared_scratch(call, taps * count_tap_floats(p) + (is_float32 ? 0 : values), &job.packed));
    job.sums = is_float32 ? job.dx : job.packed + taps * count_tap_floats(p);
    PTK_TRY(ptk_run_tasks(call, taps, 0, pack_tap, &job));
    PTK_TRY(ptk_run_ranges(call, values, PTK_STREAM_GRAIN, start_sums, &job));
    for (job.parity = 0; job.parity < 2; job.parity++)
        PTK_TRY(ptk_run_tasks(call, (planes + 1 - job.parity) / 2 * ptk_ceil_div(p->inputs, LANES),
                              BOX_FLOATS + ptk_ceil_div(p->outputs, LANES) * WINNERS_FLOATS, spread_plane, &job));
    return is_float32 ? PTK_OK : ptk_run_ranges(call, values, PTK_STREAM_GRAIN, round_sums, &job);
}
