#include "ops/bins/bins.h"
#include "base/arithmetic.h"
#include "conformance/reference/reference.h"

enum { X = 1, USED_COUNTS };
enum { KEYS = 1 };
enum { ADJACENCY = 2 };
enum { Y, SLOPES };

static void signed_argmax(const reference_call *call)
{
    const ptk_hash_attributes *attributes = call->attributes;
    const tensor *x = &call->in[X];
    FOR_ROWS (call, segment, row) {
        const int64_t used = ptk_min(x->cols, index_at(&call->in[USED_COUNTS], segment, 0));
        const int64_t width = attributes->overwrite_unused ? x->cols : used;
        int64_t best = 0;
        double largest = -INFINITY;
        for (int64_t i = 0; i < 2 * width; i++) {
            const double p = i % width < used ? at(x, row, i % width).value : -1e4, entry = i < width ? p : -p;
            if (entry > largest) {
                largest = entry;
                best = i;
            }
        }
        put(call->out, row, 0, exact((double)best));
    }
}

const reference reference_signed_argmax = {.forward = signed_argmax};

/* A row's place is the number of rows that go before it. */
static void segment_sort(const reference_call *call)
{
    const tensor *keys = &call->in[KEYS];
    FOR_ROWS (call, segment, row) {
        int64_t place = call->offsets[segment];
        for (int64_t other = call->offsets[segment]; other < call->offsets[segment + 1]; other++) {
            const int64_t lead = index_at(keys, row, 0) - index_at(keys, other, 0);
            place += lead > 0 || (lead == 0 && other < row);
        }
        put(call->out, place, 0, exact((double)row));
    }
}

const reference reference_segment_sort = {.forward = segment_sort};

/* An entry of the adjacency, and its derivative by half the squared distance. */
typedef struct edge {
    real strength, slope;
} edge;

static edge measure_edge(const tensor *x, int64_t row, int64_t other)
{
    const double nearest = 1e-6, farthest = 1e6;
    const real decay = constant(-0.1);
    sum squares = {0};
    for (int64_t c = 0; c < x->cols; c++)
        add(&squares, square(minus(at(x, row, c), at(x, other, c))));
    const real squared = total(squares), bounded = clamped(squared, nearest, farthest);
    const real distance = root(inexact(bounded.value, bounded.error, 0.5)); /* the bounds are rounded too */
    const real strength = exponential(times(decay, distance));
    const real unclamped = times(above(squared, nearest), above(negative(squared), -farthest));
    return (edge){strength, times(unclamped, over(times(decay, strength), distance))};
}

static void adjacency_forward(const reference_call *call)
{
    const ptk_bin_attributes *attributes = call->attributes;
    FOR_ROWS (call, bin, row) {
        for (int64_t place = 0; place < attributes->bin_size; place++) {
            const int64_t other = call->offsets[bin] + place;
            const edge e = other < call->offsets[bin + 1] ? measure_edge(&call->in[X], row, other) : (edge){0};
            put(&call->out[Y], row, place, e.strength);
            put(&call->out[SLOPES], row, place, e.slope);
        }
    }
}

static void adjacency_backward(const reference_call *call)
{
    const tensor *x = &call->in[X];
    FOR_ROWS (call, bin, row) {
        for (int64_t other = call->offsets[bin]; other < call->offsets[bin + 1]; other++) {
            const real pull = times(at(&call->dy, row, other - call->offsets[bin]), measure_edge(x, row, other).slope);
            for (int64_t c = 0; c < x->cols; c++) {
                const real term = times(pull, minus(at(x, row, c), at(x, other, c)));
                add_gradient(x, row, c, term);
                add_gradient(x, other, c, negative(term));
            }
        }
    }
}

const reference reference_bin_adjacency = {adjacency_forward, adjacency_backward};

static real link_at(const reference_call *call, int64_t row, int64_t place)
{
    return computed_operand(call, call->in[X].type, at(&call->in[ADJACENCY], row, place));
}

static real factor_at(const reference_call *call, const tensor *t, int64_t row, int64_t col)
{
    return stored_operand(call, t->type, at(t, row, col));
}

static void product_forward(const reference_call *call)
{
    const tensor *x = &call->in[X];
    FOR_ROWS (call, bin, row) {
        for (int64_t c = 0; c < x->cols; c++) {
            sum y = {0};
            for (int64_t other = call->offsets[bin]; other < call->offsets[bin + 1]; other++)
                add(&y, times(link_at(call, row, other - call->offsets[bin]), factor_at(call, x, other, c)));
            put(call->out, row, c, total(y));
        }
    }
}

static void product_backward(const reference_call *call)
{
    const tensor *x = &call->in[X], *adjacency = &call->in[ADJACENCY];
    FOR_ROWS (call, bin, row) {
        for (int64_t other = call->offsets[bin]; other < call->offsets[bin + 1]; other++) {
            const int64_t place = other - call->offsets[bin];
            for (int64_t c = 0; c < x->cols; c++) {
                const real dy = factor_at(call, &call->dy, row, c);
                add_gradient(x, other, c, times(dy, link_at(call, row, place)));
                add_gradient(adjacency, row, place, times(dy, factor_at(call, x, other, c)));
            }
        }
    }
}

const reference reference_bin_product = {product_forward, product_backward};
