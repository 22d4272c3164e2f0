#include "reference.h"

#include "base/memory.h"
#include "support/testing.h"

#include <string.h>

enum { LAYERS = 3, MOST_WIDTH = 512 };

typedef struct layer {
    int64_t inputs, outputs;
    const float *weight, *bias;
    double *dweight, *dbias;
    ptk_activation activation;
} layer;

/* It remembers the last input that went through. */
typedef struct perceptron {
    layer layers[LAYERS];
    double values[LAYERS + 1][MOST_WIDTH], slopes[LAYERS + 1][MOST_WIDTH];
} perceptron;

static double *add_result(ptk_tensor_list *tensors, ptk_stored_tensor like)
{
    void *data;
    like.dtype = "F64";
    assert_ok(ptk_tensor_list_append(tensors, &like, &data));
    return data;
}

static void open_perceptron(perceptron *p, const char *name, ptk_activation usual, ptk_activation last,
                            ptk_tensor_list *tensors)
{
    for (int l = 0; l < LAYERS; l++) {
        ptk_stored_tensor weight = *ptk_tensor_list_find(tensors, test_text("w.%s%d.weight", name, l + 1));
        ptk_stored_tensor bias = *ptk_tensor_list_find(tensors, test_text("w.%s%d.bias", name, l + 1));
        weight.name = test_text("grad.%s%d.weight", name, l + 1);
        bias.name = test_text("grad.%s%d.bias", name, l + 1);
        assert_true(weight.dims[0] <= MOST_WIDTH && weight.dims[1] <= MOST_WIDTH);
        p->layers[l] = (layer){weight.dims[1], weight.dims[0], weight.data, bias.data,
                               .activation = l + 1 < LAYERS ? usual : last};
        p->layers[l].dweight = add_result(tensors, weight);
        p->layers[l].dbias = add_result(tensors, bias);
    }
}

static double activate(ptk_activation activation, double u, double *slope)
{
    const double scale = activation == PTK_SELU ? 1.0507009873554805 : 1;
    const double alpha = activation == PTK_SELU ? 1.6732632423543772 : activation == PTK_ELU;
    const bool is_linear = u > 0 || activation == PTK_IDENTITY;
    *slope = scale * (is_linear ? 1 : alpha * exp(u));
    return scale * (is_linear ? u : alpha * expm1(u));
}

static const double *forward(perceptron *p)
{
    for (int l = 0; l < LAYERS; l++) {
        const layer *own = &p->layers[l];
        for (int64_t o = 0; o < own->outputs; o++) {
            double u = own->bias[o];
            for (int64_t k = 0; k < own->inputs; k++)
                u += own->weight[o * own->inputs + k] * p->values[l][k];
            p->values[l + 1][o] = activate(own->activation, u, &p->slopes[l + 1][o]);
        }
    }
    return p->values[LAYERS];
}

/* After forward. It replaces the output's gradient by the input's. */
static void backward(const perceptron *p, double gradient[MOST_WIDTH])
{
    for (int l = LAYERS - 1; l >= 0; l--) {
        const layer *own = &p->layers[l];
        double before[MOST_WIDTH] = {0};
        for (int64_t o = 0; o < own->outputs; o++) {
            const double du = gradient[o] * p->slopes[l + 1][o];
            own->dbias[o] += du;
            for (int64_t k = 0; k < own->inputs; k++) {
                own->dweight[o * own->inputs + k] += du * p->values[l][k];
                before[k] += du * own->weight[o * own->inputs + k];
            }
        }
        memcpy(gradient, before, sizeof before);
    }
}

/* The pointers are those of the jet in hand. */
typedef struct solver {
    ptk_jedinet_config c;
    perceptron edge, node, jet;
    const float *x;
    double *edges, *messages, *outputs, *logits;
} solver;

static void take_particle(const solver *s, int64_t slot, double *to)
{
    for (int64_t f = 0; f < s->c.features; f++)
        to[f] = s->x[f * s->c.slots + slot];
}

static const double *compute_edge(solver *s, int64_t receiver, int64_t sender)
{
    take_particle(s, receiver, s->edge.values[0]);
    take_particle(s, sender, s->edge.values[0] + s->c.features);
    return forward(&s->edge);
}

static const double *compute_node(solver *s, int64_t slot)
{
    take_particle(s, slot, s->node.values[0]);
    memcpy(s->node.values[0] + s->c.features, s->messages + slot * s->c.edge_width,
           (size_t)s->c.edge_width * sizeof(double));
    return forward(&s->node);
}

static int64_t place_in_jet(const solver *s, int64_t slot)
{
    return s->c.sums_nodes ? 0 : slot * s->c.node_width;
}

static void compute_jet(solver *s)
{
    memset(s->jet.values[0], 0, sizeof s->jet.values[0]);
    for (int64_t r = 0; r < s->c.slots; r++) {
        for (int64_t sender = 0; sender < s->c.slots; sender++) {
            const double *edge = compute_edge(s, r, sender);
            for (int64_t d = 0; sender != r && d < s->c.edge_width; d++)
                s->messages[r * s->c.edge_width + d] += *s->edges++ = edge[d];
        }
        const double *output = compute_node(s, r);
        for (int64_t d = 0; d < s->c.node_width; d++)
            s->jet.values[0][place_in_jet(s, r) + d] += *s->outputs++ = output[d];
    }
    memcpy(s->logits, forward(&s->jet), (size_t)s->c.classes * sizeof(double));
}

/* Returns its part of the loss. */
static double undo_jet(solver *s, int32_t label, double share)
{
    double total = 0, of_jet[MOST_WIDTH] = {0}, of_node[MOST_WIDTH] = {0}, of_edge[MOST_WIDTH] = {0};
    for (int64_t c = 0; c < s->c.classes; c++)
        total += exp(s->logits[c] - s->logits[label]);
    for (int64_t c = 0; c < s->c.classes; c++)
        of_jet[c] = share * (exp(s->logits[c] - s->logits[label]) / total - (c == label));
    backward(&s->jet, of_jet);
    for (int64_t r = 0; r < s->c.slots; r++) {
        memcpy(of_node, of_jet + place_in_jet(s, r), (size_t)s->c.node_width * sizeof(double));
        compute_node(s, r);
        backward(&s->node, of_node);
        for (int64_t sender = 0; sender < s->c.slots; sender++) {
            if (sender == r)
                continue;
            memcpy(of_edge, of_node + s->c.features, (size_t)s->c.edge_width * sizeof(double));
            compute_edge(s, r, sender);
            backward(&s->edge, of_edge);
        }
    }
    return share * log(total);
}

void solve_in_float64(const ptk_jedinet_config *config, ptk_tensor_list *tensors)
{
    const ptk_activation of_edges = ptk_jedinet_activation(config, PTK_ON_EDGES);
    const ptk_activation of_nodes = ptk_jedinet_activation(config, PTK_ON_NODES);
    const int64_t jets = ptk_tensor_list_find(tensors, "x")->dims[0], slots = config->slots;
    const int32_t *labels = ptk_tensor_list_find(tensors, "label")->data;
    solver s = {*config, .x = ptk_tensor_list_find(tensors, "x")->data};
    open_perceptron(&s.edge, "fr", of_edges, of_edges, tensors);
    open_perceptron(&s.node, "fo", of_nodes, of_nodes, tensors);
    open_perceptron(&s.jet, "fc", ptk_jedinet_activation(config, PTK_ON_JETS), PTK_IDENTITY, tensors);
    s.edges = add_result(tensors,
                         (ptk_stored_tensor){"E", .rank = 3, .dims = {jets, slots * (slots - 1), config->edge_width}});
    s.messages = add_result(tensors, (ptk_stored_tensor){"Ebar", .rank = 3, .dims = {jets, slots, config->edge_width}});
    s.outputs = add_result(tensors, (ptk_stored_tensor){"O", .rank = 3, .dims = {jets, slots, config->node_width}});
    s.logits = add_result(tensors, (ptk_stored_tensor){"logits", .rank = 2, .dims = {jets, config->classes}});
    double *loss = add_result(tensors, (ptk_stored_tensor){"loss", .rank = 1, .dims = {1}});
    for (int64_t jet = 0; jet < jets; jet++) {
        compute_jet(&s);
        *loss += undo_jet(&s, labels[jet], 1 / (double)jets);
        s.x += config->features * slots;
        s.messages += slots * config->edge_width;
        s.logits += config->classes;
    }
}
