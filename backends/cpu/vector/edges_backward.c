/* Every gradient is summed lane by lane, so a task adds up lanes only once for each. */
#include "backends/cpu/vector/edges.h"
#include "backends/cpu/vector/slabs.h"

enum { DY = PTK_EDGE_COUNTS + 1, SUMS };
/* A part takes no fewer, so that short segments do not pay for all parts. */
enum { LEAST_PART_STRIPS = 4 };

typedef struct gradients {
    vec *weights, *receivers, *senders; /* laid out like the weights, [first][STRIP], and [vectors][first] */
} gradients;

static int64_t count_gradient_vectors(ptk_edge_layers layers, int64_t sender_vectors)
{
    return ptk_place_edge_layers(layers).end + (STRIP + sender_vectors) * layers.first;
}

VECTOR_INLINE vec slope_of(vec y, float gain, float floor)
{
    return vec_if_less(vec_zero(), y, vec_set(gain), y + floor);
}

VECTOR_INLINE vec add_row(const vec *row)
{
    return (row[0] + row[1]) + (row[2] + row[3]) + (row[4] + row[5]);
}
_Static_assert(STRIP == 6, "add_row takes a whole row");

/* The gradients of `rows` outputs stay in the registers while the inputs stream past. */
VECTOR_INLINE void add_weight_tile(int rows, const vec *dz, const vec *x, int64_t inputs, vec *sums)
{
    vec held[EDGE_TILE_ROWS][STRIP];
    FOR_TILE (o, rows, r, STRIP)
        held[o][r] = dz[o * STRIP + r];
    for (int64_t k = 0; k < inputs; k++, x += STRIP) {
        vec sum[EDGE_TILE_ROWS];
        PTK_UNROLL
        for (int o = 0; o < rows; o++)
            sum[o] = sums[o * inputs + k];
        PTK_UNROLL
        for (int r = 0; r < STRIP; r++) {
            vec value = x[r];
            vec_keep_in_register(value);
            PTK_UNROLL
            for (int o = 0; o < rows; o++)
                sum[o] = vec_fma(held[o][r], value, sum[o]);
        }
        PTK_UNROLL
        for (int o = 0; o < rows; o++)
            sums[o * inputs + k] = sum[o];
    }
}

VECTOR_INLINE void undo_tile(const edge_task *t, edge_matrix m, int64_t first, int rows, const vec *dz, vec *x)
{
    vec sums[EDGE_TILE_ROWS][STRIP];
    FOR_TILE (o, rows, r, STRIP)
        sums[o][r] = vec_zero();
    multiply_strip(m, first, rows, dz, sums);
    const float gain = t->gain, floor = t->floor;
    FOR_TILE (o, rows, r, STRIP)
        x[(first + o) * STRIP + r] = sums[o][r] * slope_of(x[(first + o) * STRIP + r], gain, floor);
}

/* Adds to the gradients of the matrix and the bias, and replaces x by the gradient before its activation. */
static void undo_layer(const edge_task *t, const float *weights, vec *dweights, vec *x, int64_t inputs, const vec *dz,
                       int64_t outputs)
{
    FOR_EDGE_TILES(first, rows, outputs,
                   add_weight_tile((int)rows, dz + first * STRIP, x, inputs, dweights + first * inputs))
    for (int64_t o = 0; o < outputs; o++)
        dweights[outputs * inputs + o] += add_row(dz + o * STRIP);
    const edge_matrix transposed = {weights, inputs, outputs, 1, inputs};
    FOR_EDGE_TILES(first, rows, inputs, undo_tile(t, transposed, first, (int)rows, dz, x))
}

/* `dy` starts at the segment. */
static void undo_strip(const edge_task *t, const float *dy, gradients g, int64_t vector)
{
    const ptk_edge_layers n = t->layers;
    const ptk_edge_places at = ptk_place_edge_layers(n);
    for (int64_t r = 0; r < STRIP; r++) {
        const float *own = dy + ptk_min(t->receiver + r, t->length - 1) * n.third;
        for (vec *y = t->third + r; y < t->third + (int64_t)n.third * STRIP; y += STRIP)
            *y = *own++ * t->edge_counts[r] * slope_of(*y, t->gain, t->floor);
    }
    undo_layer(t, t->weights + at.third, g.weights + at.third, t->second, n.second, t->third, n.third);
    undo_layer(t, t->weights + at.second, g.weights + at.second, t->first, n.first, t->second, n.second);
    for (int64_t k = 0; k < n.first; k++) {
        g.senders[vector * n.first + k] += add_row(t->first + k * STRIP);
        PTK_UNROLL
        for (int r = 0; r < STRIP; r++)
            g.receivers[k * STRIP + r] += t->first[k * STRIP + r];
    }
}

static void finish_receivers(const edge_task *t, gradients g, ptk_edges_args a, int64_t first_row, float *sums)
{
    for (int64_t k = 0; k < a.layers.first; k++) {
        vec *own = g.receivers + k * STRIP;
        g.weights[k] += add_row(own);
        for (int64_t r = 0; r < ptk_min(STRIP, t->length - t->receiver); r++)
            sums[ptk_receiver_sums(a, first_row + t->receiver + r) + k] = vec_sum(own[r]);
        memset(own, 0, STRIP * sizeof *own);
    }
}

static void finish_senders(const edge_task *t, gradients g, ptk_edges_args a, int64_t first_row, int part, float *sums)
{
    const int64_t width = a.layers.first;
    for (int64_t sender = 0; sender < t->length; sender += LANES) {
        for (int64_t k = 0; k < width; k += LANES) {
            vec square[LANES];
            for (int64_t lane = 0; lane < LANES; lane++)
                square[lane] = g.senders[sender / LANES * width + ptk_min(k + lane, width - 1)];
            vec_transpose(square);
            for (int64_t lane = 0; lane < ptk_min(LANES, t->length - sender); lane++)
                vec_write(sums, PTK_F32, ptk_sender_sums(a, first_row + sender + lane, part) + k, width - k,
                          square[lane]);
        }
    }
}

static void run_part(const void *context, int64_t task, float *scratch)
{
    const ptk_cpu_call *call = context;
    const ptk_edges_args a = *(const ptk_edges_args *)call->args;
    const int part = (int)(task % PTK_EDGE_PARTS), weights = ptk_place_edge_layers(a.layers).end;
    const ptk_span span = ptk_segment_span(call->buffers[0], a.rows, task / PTK_EDGE_PARTS);
    const int64_t strips = ptk_ceil_div(span.end - span.begin, STRIP);
    const int64_t parts = ptk_max(1, ptk_min(PTK_EDGE_PARTS, strips / LEAST_PART_STRIPS));
    float *sums = call->buffers[SUMS], *dweights = sums + ptk_weight_sums(a, task / PTK_EDGE_PARTS, part);
    if (strips == 0)
        return;
    if (part >= parts) {
        ptk_clear_sums(dweights, weights);
        for (int64_t row = span.begin; row < span.end; row++)
            ptk_clear_sums(sums + ptk_sender_sums(a, row, part), a.layers.first);
        return;
    }
    edge_task t;
    vec *rest = start_edge_task(&t, call->buffers, a.layers, span, scratch);
    const gradients g = {rest, rest + weights, rest + weights + (int64_t)STRIP * a.layers.first};
    memset(rest, 0, (size_t)count_gradient_vectors(a.layers, t.vectors) * sizeof *rest);
    for (int64_t strip = part; strip < strips; strip += parts) {
        take_receivers(&t, strip * STRIP);
        for (int64_t vector = 0; vector < t.vectors; vector++) {
            compute_strip(&t, vector);
            undo_strip(&t, advance(call->buffers[DY], PTK_F32, span.begin * a.layers.third), g, vector);
        }
        finish_receivers(&t, g, a, span.begin, sums);
    }
    finish_senders(&t, g, a, span.begin, part, sums);
    for (int w = 0; w < weights; w++)
        dweights[w] = vec_sum(g.weights[w]);
}

VECTOR_KERNEL(edges_backward)
{
    const ptk_edges_args *a = call->args;
    const int64_t longest = longest_segment(call->buffers[0], a->rows);
    const int64_t scratch = count_edge_scratch(a->layers, longest) +
                            LANES * count_gradient_vectors(a->layers, ptk_ceil_div(longest, LANES));
    return ptk_run_tasks(call, call->items, scratch, run_part, call);
}

typedef struct totals {
    const int32_t *offsets;
    const float *sums;
    float *dhalves, *dweights;
    ptk_edges_args a;
} totals;

static void add_up_weights(const void *context, int64_t begin, int64_t end)
{
    const totals j = *(const totals *)context;
    for (int64_t w = begin; w < end; w += LANES) {
        vec total = vec_zero();
        for (int64_t segment = 0; segment < j.a.rows.segments; segment++) {
            const ptk_span span = ptk_segment_span(j.offsets, j.a.rows, segment);
            for (int part = 0; part < PTK_EDGE_PARTS && span.begin < span.end; part++)
                total += vec_read(j.sums, PTK_F32, ptk_weight_sums(j.a, segment, part) + w, end - w);
        }
        vec_put(j.dweights, PTK_F32, w, end - w, total, PTK_ACCUMULATES(j.a, PTK_EDGE_WEIGHTS));
    }
}

static void add_up_rows(const void *context, int64_t begin, int64_t end)
{
    const totals j = *(const totals *)context;
    const int64_t width = j.a.layers.first;
    for (int64_t row = begin; row < end; row++) {
        for (int64_t k = 0; k < width; k += LANES) {
            vec dv = vec_zero(), pairs[2];
            for (int part = 0; part < PTK_EDGE_PARTS; part++)
                dv += vec_read(j.sums, PTK_F32, ptk_sender_sums(j.a, row, part) + k, width - k);
            vec_zip(vec_read(j.sums, PTK_F32, ptk_receiver_sums(j.a, row) + k, width - k), dv, &pairs[0], &pairs[1]);
            for (int64_t half = 0, col = 2 * k; half < 2 && col < 2 * width; half++, col += LANES)
                vec_put(j.dhalves, PTK_F32, row * 2 * width + col, 2 * width - col, pairs[half],
                        PTK_ACCUMULATES(j.a, PTK_EDGE_HALVES));
        }
    }
}

VECTOR_KERNEL(edges_totals)
{
    totals j;
    PTK_BIND(j, call);
    PTK_TRY(ptk_run_ranges(call, ptk_place_edge_layers(j.a.layers).end, (int64_t)4 * LANES, add_up_weights, &j));
    return ptk_run_ranges(call, ptk_live_rows(j.offsets, j.a.rows), ptk_row_grain(ptk_receiver_sums(j.a, 1)),
                          add_up_rows, &j);
}
