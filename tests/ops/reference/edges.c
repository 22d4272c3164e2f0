#include "ops/edges/edges.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { HALVES = 1, WEIGHTS, COUNTS };
enum { LAYERS = 3, MOST_WIDTH = 256 };

typedef struct edge {
    const reference_call *call;
    int64_t receiver, sender;
    ptk_activation activation;
    int64_t widths[LAYERS];
    real before[LAYERS][MOST_WIDTH], after[LAYERS][MOST_WIDTH]; /* the activation */
} edge;

/* For layers 1 and 2. Row `outputs` of a matrix is its bias. */
static int64_t place_of_weight(const edge *e, int layer, int64_t output, int64_t input)
{
    const int64_t start = e->widths[0] + (layer == 2 ? e->widths[1] * (e->widths[0] + 1) : 0);
    return start + output * e->widths[layer - 1] + input;
}

static void compute_edge(const reference_call *call, int64_t receiver, int64_t sender, edge *e)
{
    const ptk_edge_layers *layers = call->attributes;
    const tensor *halves = &call->in[HALVES], *weights = &call->in[WEIGHTS];
    e->call = call;
    e->receiver = receiver;
    e->sender = sender;
    e->activation = (ptk_activation)layers->activation;
    e->widths[0] = layers->first;
    e->widths[1] = layers->second;
    e->widths[2] = layers->third;
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int64_t o = 0; o < e->widths[layer]; o++) {
            sum z = {0};
            add(&z, at(weights, layer ? place_of_weight(e, layer, e->widths[layer], o) : o, 0));
            for (int64_t k = 0; layer > 0 && k < e->widths[layer - 1]; k++)
                add(&z, times(at(weights, place_of_weight(e, layer, o, k), 0), e->after[layer - 1][k]));
            if (layer == 0) {
                add(&z, at(halves, receiver, 2 * o));
                add(&z, at(halves, sender, 2 * o + 1));
            }
            e->before[layer][o] = total(z);
            e->after[layer][o] = activated(e->activation, total(z));
        }
    }
}

static real count_edges(const edge *e)
{
    const tensor *counts = &e->call->in[COUNTS];
    return exact((counts->values ? at(counts, e->sender, 0).value : 1.0) - (e->receiver == e->sender));
}

static void forward(const reference_call *call)
{
    edge e;
    FOR_ROWS (call, segment, receiver) {
        sum y[MOST_WIDTH] = {0};
        for (int64_t sender = call->offsets[segment]; sender < call->offsets[segment + 1]; sender++) {
            compute_edge(call, receiver, sender, &e);
            for (int64_t o = 0; o < e.widths[2]; o++)
                add(&y[o], times(count_edges(&e), e.after[2][o]));
        }
        for (int64_t o = 0; o < call->out->cols; o++)
            put(call->out, receiver, o, total(y[o]));
    }
}

static void undo_edge(const edge *e)
{
    const tensor *halves = &e->call->in[HALVES], *weights = &e->call->in[WEIGHTS];
    sum dafter[LAYERS][MOST_WIDTH] = {0};
    for (int64_t o = 0; o < e->widths[2]; o++)
        add(&dafter[2][o], times(count_edges(e), at(&e->call->dy, e->receiver, o)));
    for (int layer = LAYERS - 1; layer >= 0; layer--) {
        for (int64_t o = 0; o < e->widths[layer]; o++) {
            const real dz = times(total(dafter[layer][o]), slope_at(e->activation, e->before[layer][o], PTK_F32));
            add_gradient(weights, layer ? place_of_weight(e, layer, e->widths[layer], o) : o, 0, dz);
            for (int64_t k = 0; layer > 0 && k < e->widths[layer - 1]; k++) {
                add_gradient(weights, place_of_weight(e, layer, o, k), 0, times(dz, e->after[layer - 1][k]));
                add(&dafter[layer - 1][k], times(dz, at(weights, place_of_weight(e, layer, o, k), 0)));
            }
            if (layer == 0) {
                add_gradient(halves, e->receiver, 2 * o, dz);
                add_gradient(halves, e->sender, 2 * o + 1, dz);
            }
        }
    }
}

static void backward(const reference_call *call)
{
    edge e;
    FOR_ROWS (call, segment, receiver) {
        for (int64_t sender = call->offsets[segment]; sender < call->offsets[segment + 1]; sender++) {
            compute_edge(call, receiver, sender, &e);
            undo_edge(&e);
        }
    }
}

const reference reference_edges = {forward, backward};
