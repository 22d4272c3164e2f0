#include "backends/cpu/vector/edges.h"
#include "backends/cpu/vector/functions.h"

/* The first layer takes exp(u + v) as exp u exp v, with one exponential for each particle and none for an edge. Past
 * SENDER_RANGE, v is clipped: if u lies within RECEIVER_RANGE the sum is then positive, or its exponential below 3e-9.
 */
#define RECEIVER_RANGE 60.0f
#define SENDER_RANGE 80.0f

static int64_t count_offset_vectors(ptk_edge_layers layers)
{
    return ptk_ceil_div((int64_t)layers.first * STRIP, LANES);
}

int64_t count_edge_scratch(ptk_edge_layers layers, int64_t length)
{
    const int64_t strips = (int64_t)(layers.first + layers.second + layers.third) * STRIP;
    return LANES * (ptk_ceil_div(length, LANES) * 2 * layers.first + 3 * count_offset_vectors(layers) + strips);
}

static vec clipped_exp(vec x, float range)
{
    return vec_exp(vec_min(vec_set(range), vec_max(vec_set(-range), x)));
}

static void take_senders(const edge_task *t)
{
    const int64_t cols = 2 * (int64_t)t->layers.first;
    for (int64_t vector = 0; vector < t->vectors; vector++) {
        for (int64_t col = 0; col < cols; col += LANES) {
            vec square[LANES], *to = t->senders + vector * cols + col;
            for (int64_t lane = 0, row = vector * LANES; lane < LANES; lane++, row++)
                square[lane] = vec_read(t->halves, PTK_F32, row * cols + col, row < t->length ? cols - col : 0);
            vec_transpose(square);
            for (int64_t pair = 0; pair < ptk_min(LANES, cols - col); pair += 2) {
                to[pair] = t->gain * square[pair + 1];
                to[pair + 1] = clipped_exp(square[pair + 1], SENDER_RANGE);
            }
        }
    }
}

vec *start_edge_task(edge_task *t, void *const *buffers, ptk_edge_layers layers, ptk_span span, float *scratch)
{
    const bool is_selu = layers.activation == PTK_SELU;
    *t = (edge_task){.layers = layers,
                     .halves = advance(buffers[PTK_EDGE_HALVES], PTK_F32, span.begin * 2 * layers.first),
                     .weights = buffers[PTK_EDGE_WEIGHTS],
                     .counts = advance(buffers[PTK_EDGE_COUNTS], PTK_F32, span.begin),
                     .length = span.end - span.begin,
                     .vectors = ptk_ceil_div(span.end - span.begin, LANES),
                     .gain = is_selu ? PTK_SELU_GAIN : 1.0f,
                     .floor = is_selu ? PTK_SELU_FLOOR : (float)(layers.activation == PTK_ELU),
                     .senders = (vec *)scratch};
    vec *offsets = t->senders + t->vectors * 2 * layers.first;
    t->offsets = (float *)offsets;
    t->first = offsets + 3 * count_offset_vectors(layers);
    t->second = t->first + (int64_t)layers.first * STRIP;
    t->third = t->second + (int64_t)layers.second * STRIP;
    take_senders(t);
    return t->third + (int64_t)layers.third * STRIP;
}

/* A receiver past the range gets a factor of -1, which sends its row of the first layer the slow way. */
void take_receivers(edge_task *t, int64_t receiver)
{
    const int64_t width = t->layers.first, size = LANES * count_offset_vectors(t->layers);
    float *scaled = t->offsets, *factors = scaled + size, *plain = factors + size;
    t->receiver = receiver;
    vec_store(plain + size - LANES, vec_zero());
    for (int64_t r = 0; r < STRIP; r++) {
        const float *own = t->halves + ptk_min(receiver + r, t->length - 1) * 2 * width;
        for (int64_t k = 0; k < width; k++)
            plain[k * STRIP + r] = own[2 * k] + t->weights[k];
    }
    for (int64_t at = 0; at < size; at += LANES) {
        const vec u = vec_load(plain + at);
        vec_store(scaled + at, t->gain * u);
        vec_store(factors + at, vec_if_less(vec_max(u, -u), vec_set(RECEIVER_RANGE),
                                            t->floor * clipped_exp(u, RECEIVER_RANGE), vec_set(-1.0f)));
    }
}

/* The exponentials of a row go in step, which keeps the pipes full. */
VECTOR_INLINE void activate_row(vec *z, float gain, float floor)
{
    vec powers[STRIP];
    PTK_UNROLL
    for (int r = 0; r < STRIP; r++)
        powers[r] = z[r] * LOG2_E;
    vec_exp2_each(powers, STRIP);
    PTK_UNROLL
    for (int r = 0; r < STRIP; r++)
        z[r] = vec_if_less(z[r], vec_zero(), vec_fma(powers[r], vec_set(floor), vec_set(-floor)), gain * z[r]);
}

static void activate_rows(const edge_task *t, vec *z, int64_t rows)
{
    const float gain = t->gain, floor = t->floor;
    if (floor == 0) {
        for (vec *own = z; own < z + rows * STRIP; own++)
            *own = vec_activate(PTK_RELU, *own);
    } else {
        for (vec *row = z; row < z + rows * STRIP; row += STRIP)
            activate_row(row, gain, floor);
    }
}

static void compute_first_layer(const edge_task *t, int64_t vector)
{
    const int64_t width = t->layers.first, size = LANES * count_offset_vectors(t->layers);
    const vec *sender = t->senders + vector * 2 * width, zero = vec_zero(), floor = vec_set(-t->floor);
    const float *scaled = t->offsets;
    for (vec *y = t->first; y < t->first + width * STRIP; y += STRIP, sender += 2, scaled += STRIP) {
        const float *factors = scaled + size, *plain = factors + size;
        vec least = zero;
        PTK_UNROLL
        for (int r = 0; r < STRIP; r++) {
            const vec above = scaled[r] + sender[0], factor = vec_set(factors[r]);
            y[r] = vec_if_less(above, zero, vec_min(zero, vec_fma(factor, sender[1], floor)), above);
            least = vec_min(least, factor);
        }
        if (__builtin_expect(least[0] < 0, 0)) {
            for (int r = 0; r < STRIP; r++)
                y[r] = plain[r] + sender[0] * (1 / t->gain);
            activate_rows(t, y, 1);
        }
    }
}

VECTOR_INLINE void compute_tile(edge_matrix m, int64_t first, int rows, const vec *x, vec *z)
{
    const float *bias = m.at + m.outputs * m.inputs + first;
    vec sums[EDGE_TILE_ROWS][STRIP];
    FOR_TILE (o, rows, r, STRIP)
        sums[o][r] = vec_set(bias[o]);
    multiply_strip(m, first, rows, x, sums);
    FOR_TILE (o, rows, r, STRIP)
        z[(first + o) * STRIP + r] = sums[o][r];
}

static void compute_layer(const edge_task *t, const float *weights, const vec *x, int64_t inputs, vec *y,
                          int64_t outputs)
{
    const edge_matrix m = {weights, outputs, inputs, inputs, 1};
    FOR_EDGE_TILES(first, rows, outputs, compute_tile(m, first, (int)rows, x, y))
    activate_rows(t, y, outputs);
}

static void count_edges(edge_task *t, int64_t vector)
{
    const int64_t first = vector * LANES, left = t->length - first;
    const vec counts = t->counts ? vec_read(t->counts, PTK_F32, first, left) : vec_first(vec_set(1.0f), left);
    for (int64_t r = 0; r < STRIP; r++) {
        const int64_t own_lane = t->receiver + r - first;
        const vec own = vec_first(vec_set(1.0f), own_lane + 1) - vec_first(vec_set(1.0f), own_lane);
        t->edge_counts[r] = t->receiver + r < t->length ? counts - own : vec_zero();
    }
}

void compute_strip(edge_task *t, int64_t vector)
{
    const ptk_edge_places at = ptk_place_edge_layers(t->layers);
    count_edges(t, vector);
    compute_first_layer(t, vector);
    compute_layer(t, t->weights + at.second, t->first, t->layers.first, t->second, t->layers.second);
    compute_layer(t, t->weights + at.third, t->second, t->layers.second, t->third, t->layers.third);
}
