#include "backends/cpu/vector/winograd_squares.h"

#include "backends/cpu/vector/product.h"

#include <stdlib.h>

enum {
    LEAST_CHANNELS = 32,    /* with fewer, the maps cost more than they save */
    MOST_CHANNELS = 512,    /* a point's weights stay in L2 */
    LEAST_SQUARES = 12,     /* of an image, to pay for mapping the weights */
    BATCH_POINTS = 36 * 96, /* a batch stays in the last cache */
    STAGED_CHANNELS = 2 * LANES,
};

static const winograd_scheme *fit_scheme(ptk_axis_rule axis)
{
    if (axis.taps != WINOGRAD_TAPS || axis.offset != -axis.step)
        return NULL;
    if (axis.scale == 1 && axis.divisor == 1 && abs(axis.step) == 1)
        return &same_size_scheme;
    if (axis.scale == 2 && axis.divisor == 1 && axis.step == 1)
        return &halving_scheme;
    return axis.scale == 1 && axis.divisor == 2 && axis.step == -1 ? &doubling_scheme : NULL;
}

static int64_t count_squares(const winograd_scheme *s, ptk_tap_rule rule)
{
    return ptk_ceil_div(rule.height.results, s->results) * ptk_ceil_div(rule.width.results, s->results);
}

const winograd_scheme *choose_scheme(const ptk_convolution_args *a)
{
    const ptk_tap_rule rule = a->rule;
    const winograd_scheme *s = fit_scheme(rule.height);
    if (!s || s != fit_scheme(rule.width) || rule.depth.taps * rule.depth.sources * rule.depth.results != 1)
        return NULL;
    if (s != &same_size_scheme && uses_pairs(a->precision))
        return NULL; /* pairs save more */
    /* Squares that reach far over the edges may leave too little of the saving. */
    const int64_t products = count_squares(s, rule) * s->points * s->points;
    const int64_t coarse_pixels = ptk_min(ptk_count_results(rule), ptk_count_results(ptk_reverse_rule(rule)));
    const bool pays = 4 * products <= 3 * coarse_pixels * ptk_count_taps(rule) &&
                      ptk_min(a->source_channels, a->result_channels) >= LEAST_CHANNELS &&
                      ptk_max(a->source_channels, a->result_channels) <= MOST_CHANNELS &&
                      count_squares(s, rule) >= LEAST_SQUARES;
    return pays ? s : NULL;
}

/* Neither rows nor points are a power of 2 apart. */
static point_matrices lay_out_points(int64_t squares, int64_t channels)
{
    const int64_t row_step = ptk_round_up(channels, LANES) + LANES;
    return (point_matrices){NULL, channels, row_step, squares * row_step + LANES};
}

ptk_status start_batches(const ptk_cpu_call *call, const int32_t *offsets, const ptk_convolution_args *a,
                         int64_t own_floats, float **own, square_batch *out)
{
    const winograd_scheme *s = choose_scheme(a);
    const int64_t points = s->points * s->points, total = ptk_live_rows(offsets, a->rows) * count_squares(s, a->rule);
    const int64_t batches = ptk_max(1, ptk_ceil_div(total * points, BATCH_POINTS));
    const int64_t most = ptk_round_up(ptk_ceil_div(total, batches), STRIP_ROWS);
    *out = (square_batch){
        .scheme = s,
        .a = a,
        .total = total,
        .most = most,
        .count = ptk_min(most, total),
        .sources = lay_out_points(most, a->source_channels),
        .results = lay_out_points(most, a->result_channels),
    };
    PTK_TRY(ptk_shared_scratch(call, own_floats + points * (out->sources.point_step + out->results.point_step), own));
    out->sources.data = *own + own_floats;
    out->results.data = out->sources.data + points * out->sources.point_step;
    return PTK_OK;
}

/* A square of an image, which may reach over its edges. */
typedef struct window {
    void *images;
    int32_t type;
    int64_t height, width, channels;
    int64_t sample, top, left, size;
} window;

static window find_results(const square_batch *b, const void *results, int64_t number)
{
    const ptk_tap_rule rule = b->a->rule;
    const int64_t size = b->scheme->results, across = ptk_ceil_div(rule.width.results, size);
    const int64_t down = ptk_ceil_div(rule.height.results, size), line = (b->first + number) / across;
    return (window){
        .images = (void *)results,
        .type = b->a->result_type,
        .height = rule.height.results,
        .width = rule.width.results,
        .channels = b->a->result_channels,
        .sample = line / down,
        .top = line % down * size,
        .left = (b->first + number) % across * size,
        .size = size,
    };
}

static window find_sources(const square_batch *b, const void *sources, int64_t number)
{
    const winograd_scheme *s = b->scheme;
    const window results = find_results(b, NULL, number);
    const int64_t padding = s == &doubling_scheme ? 0 : 1;
    return (window){
        .images = (void *)sources,
        .type = b->a->source_type,
        .height = b->a->rule.height.sources,
        .width = b->a->rule.width.sources,
        .channels = b->a->source_channels,
        .sample = results.sample,
        .top = results.top / s->results * s->advance - padding,
        .left = results.left / s->results * s->advance - padding,
        .size = s->sources,
    };
}

static bool has_pixel(const window *w, int64_t row, int64_t col)
{
    return w->top + row >= 0 && w->top + row < w->height && w->left + col >= 0 && w->left + col < w->width;
}

static int64_t find_pixel(const window *w, int64_t row, int64_t col)
{
    return ((w->sample * w->height + w->top + row) * w->width + w->left + col) * w->channels;
}

/* How many channels a map can take where they lie. The others are staged. */
static int64_t count_direct_channels(const window *w)
{
    const bool is_within = has_pixel(w, 0, 0) && has_pixel(w, w->size - 1, w->size - 1);
    return w->type == PTK_F32 && is_within ? w->channels / LANES * LANES : 0;
}

static square pixels_of(const window *w)
{
    return (square){(float *)w->images + find_pixel(w, 0, 0), w->width * w->channels, w->channels};
}

static square points_of(const square_batch *b, point_matrices m, int64_t number, int64_t channel)
{
    return (square){m.data + number * m.row_step + channel, b->scheme->points * m.point_step, m.point_step};
}

static void transform_window(const square_batch *b, window w, square_map *map, point_matrices to, int64_t number)
{
    const int32_t precision = b->a->precision;
    const int64_t direct = precision == PTK_F32 ? count_direct_channels(&w) : 0;
    if (direct > 0)
        map(pixels_of(&w), points_of(b, to, number, 0), direct);
    _Alignas(vec) float staged[MOST_POINTS][MOST_POINTS][STAGED_CHANNELS];
    for (int64_t first = direct; first < w.channels; first += STAGED_CHANNELS) {
        for (int64_t row = 0; row < w.size; row++) {
            for (int64_t col = 0; col < w.size; col++) {
                const int64_t at = find_pixel(&w, row, col) + first,
                              left = has_pixel(&w, row, col) ? w.channels - first : 0;
                for (int64_t c = 0; c < STAGED_CHANNELS; c += LANES)
                    vec_store(&staged[row][col][c],
                              vec_round_to(precision, vec_read(w.images, w.type, at + c, left - c)));
            }
        }
        map((square){(float *)staged, MOST_POINTS * STAGED_CHANNELS, STAGED_CHANNELS}, points_of(b, to, number, first),
            ptk_min(STAGED_CHANNELS, w.channels - first));
    }
}

void transform_sources(const square_batch *b, const void *sources, ptk_span squares)
{
    for (int64_t number = squares.begin; number < squares.end; number++)
        transform_window(b, find_sources(b, sources, number), b->scheme->from_sources, b->sources, number);
}

void transform_results(const square_batch *b, const void *results, ptk_span squares)
{
    for (int64_t number = squares.begin; number < squares.end; number++)
        transform_window(b, find_results(b, results, number), b->scheme->from_results, b->results, number);
}

static void restore_window(const square_batch *b, window w, int64_t number)
{
    const int64_t direct = b->a->add ? 0 : count_direct_channels(&w);
    if (direct > 0)
        b->scheme->to_results(points_of(b, b->results, number, 0), pixels_of(&w), direct);
    _Alignas(vec) float staged[MOST_POINTS][MOST_POINTS][STAGED_CHANNELS];
    for (int64_t first = direct; first < w.channels; first += STAGED_CHANNELS) {
        const int64_t count = ptk_min(STAGED_CHANNELS, w.channels - first);
        b->scheme->to_results(points_of(b, b->results, number, first),
                              (square){(float *)staged, MOST_POINTS * STAGED_CHANNELS, STAGED_CHANNELS}, count);
        for (int64_t row = 0; row < w.size; row++)
            for (int64_t col = 0; col < w.size && has_pixel(&w, row, col); col++)
                for (int64_t c = 0; c < count; c += LANES)
                    vec_put(w.images, w.type, find_pixel(&w, row, col) + first + c, count - c,
                            vec_load(&staged[row][col][c]), b->a->add);
    }
}

void restore_results(const square_batch *b, void *results, ptk_span squares)
{
    for (int64_t number = squares.begin; number < squares.end; number++)
        restore_window(b, find_results(b, results, number), number);
}
