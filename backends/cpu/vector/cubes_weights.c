/* The gradient of a pooled convolution's weights. The sums of one plane of taps stay in registers while the cubes of a
 * block pass. Where x has few channels, a vector spans several taps. */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/cubes.h"

enum { MOST_TASK_OUTPUTS = 128 };

typedef struct weights_job {
    const int32_t *offsets;
    const void *x, *dy;
    float *parts;
    const void *corners;
    ptk_convolution_args a;

    pooling pooling;
    int64_t step, line_vectors; /* channels of a pixel in the box; what a line of taps takes */
    int64_t task_outputs;
} weights_job;

VECTOR_INLINE void add_plane(const float *plane, const winners *own, int lane, int cubes, int taps, int vectors,
                             float *sums)
{
    vec totals[MOST_CUBE_TAPS][MOST_CUBE_TAPS];
    FOR_TILE (h, taps, v, vectors)
        totals[h][v] = vec_load(sums + (h * vectors + v) * LANES);
    for (int cube = 0; cube < cubes; cube++) {
        const float *first = plane + own->places[cube][lane];
        const vec gradient = vec_set(own->gradients[cube][lane]);
        FOR_TILE (h, taps, v, vectors)
            totals[h][v] = vec_fma(vec_load(first + h * BOX_LINE + v * LANES), gradient, totals[h][v]);
    }
    FOR_TILE (h, taps, v, vectors)
        vec_store(sums + (h * vectors + v) * LANES, totals[h][v]);
}

/* The sums are [plane, output, line, vector]. */
VECTOR_INLINE void add_block(const float *box, const winners *all, int64_t outputs, int cubes, int taps, int vectors,
                             float *sums)
{
    for (int d = 0; d < taps; d++)
        for (int64_t o = 0; o < outputs; o++, sums += taps * vectors * LANES)
            add_plane(box + d * BOX_PLANE, all + o / LANES, (int)(o % LANES), cubes, taps, vectors, sums);
}

static void put_sums(const weights_job *job, const float *sums, int64_t channel, ptk_span outputs, float *part)
{
    const ptk_convolution_args a = job->a;
    const int64_t taps = a.rule.width.taps, count = outputs.end - outputs.begin, each = taps * job->line_vectors;
    for (int64_t vector = 0; vector < taps * each; vector++) {
        for (int64_t o = 0; o < count; o += LANES) {
            vec square[LANES];
            for (int64_t r = 0; r < LANES; r++)
                square[r] = vec_read(sums, PTK_F32, ((vector / each * count + o + r) * each + vector % each) * LANES,
                                     o + r < count ? LANES : 0);
            vec_transpose(square);
            for (int64_t lane = 0, at = vector % job->line_vectors * LANES; lane < LANES; lane++, at++) {
                const int64_t across = at / job->step, input = channel + at % job->step;
                const int64_t tap = vector / job->line_vectors * taps + across;
                if (across < taps && input < a.source_channels)
                    vec_put(part, PTK_F32, ptk_find_weight(a, tap, input, outputs.begin + o), count - o, square[lane],
                            a.add);
            }
        }
    }
}

enum { SUMS_FLOATS = MOST_TASK_OUTPUTS * MOST_CUBE_TAPS * MOST_CUBE_TAPS * MOST_CUBE_TAPS * LANES };

static void sum_part(const void *context, int64_t task, float *scratch)
{
    const weights_job *job = context;
    const pooling *p = &job->pooling;
    const int64_t vectors_in = ptk_ceil_div(p->inputs, LANES), groups = ptk_ceil_div(p->outputs, job->task_outputs);
    const int64_t channel = task % vectors_in * LANES, first = task / vectors_in % groups * job->task_outputs;
    const int64_t part = task / vectors_in / groups, outputs = ptk_min(job->task_outputs, p->outputs - first);
    const int64_t blocks = count_cube_blocks(p, ptk_live_rows(job->offsets, job->a.rows));
    int taps = p->rule.width.taps, vectors = (int)job->line_vectors;
    float *box = scratch, *sums = box + BOX_FLOATS;
    winners *all = (winners *)(void *)(sums + SUMS_FLOATS);
    memset(box, 0, sizeof(float) * (size_t)(BOX_FLOATS + outputs * taps * taps * vectors * LANES));
    for (int64_t number = blocks * part / job->a.parts; number < blocks * (part + 1) / job->a.parts; number++) {
        const cube_block block = find_cube_block(p, number);
        fill_box(p, job->x, job->a.source_type, block, (box_shape){channel, job->step, 1}, box);
        find_winners(p, block, (ptk_span){first, first + outputs}, job->step, all);
#define ADD_BLOCK add_block(box, all, outputs, block.height *block.width, taps, vectors, sums)
        AS(taps, 3, AS(vectors, 3, ADD_BLOCK) else AS(vectors, 2, ADD_BLOCK) else AS(vectors, 1, ADD_BLOCK))
        else AS(taps, 2, AS(vectors, 2, ADD_BLOCK) else AS(vectors, 1, ADD_BLOCK))
    }
    put_sums(job, sums, channel, (ptk_span){first, first + outputs}, job->parts + part * ptk_count_weights(job->a));
}

ptk_status correlate_pooled(const ptk_cpu_call *call)
{
    weights_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args *a = &job.a;
    job.pooling =
        (pooling){a->rule, a->source_channels, a->result_channels, job.dy, job.corners, a->result_type, a->precision};
    job.step = ptk_min(LANES, a->source_channels);
    job.line_vectors = ptk_ceil_div(a->rule.width.taps * job.step, LANES);
    /* Groups of outputs do not change a sum, so they may be cut finer for more threads. */
    const int64_t others = a->parts * ptk_ceil_div(a->source_channels, LANES);
    const int64_t groups = ptk_ceil_div(4 * (int64_t)call->team->threads, others);
    job.task_outputs = ptk_min(MOST_TASK_OUTPUTS, ptk_round_up(ptk_ceil_div(a->result_channels, groups), LANES));
    return ptk_run_tasks(call, others * ptk_ceil_div(a->result_channels, job.task_outputs),
                         BOX_FLOATS + SUMS_FLOATS + MOST_TASK_OUTPUTS / LANES * WINNERS_FLOATS, sum_part, &job);
}
