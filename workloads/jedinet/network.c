#include "jedinet/network.h"

#include "base/arithmetic.h"
#include "ops/concat/concat.h"
#include "ops/edges/edges.h"
#include "ops/linear/linear.h"
#include "ops/losses/losses.h"
#include "ops/segment/segment.h"

#include <stdio.h>

enum { LAYERS = 3, WEIGHT = 0, BIAS = 1 };

/* The weight and the bias of each layer in turn, which start as PyTorch's do. */
typedef struct perceptron {
    ptk_parameter parameters[2 * LAYERS];
} perceptron;

static perceptron describe_perceptron(const char *name, int64_t inputs, int64_t hidden, int64_t outputs)
{
    const int64_t widths[LAYERS + 1] = {inputs, hidden, hidden / 2, outputs};
    perceptron p;
    ptk_parameter *own = p.parameters;
    for (int layer = 0; layer < LAYERS; layer++, own += 2) {
        const ptk_initialiser start = {PTK_INIT_UNIFORM, 1 / sqrt((double)widths[layer])};
        own[WEIGHT] =
            (ptk_parameter){.shape = ptk_matrix(PTK_F32, widths[layer + 1], widths[layer]), .initialiser = start};
        own[BIAS] = (ptk_parameter){.shape = {PTK_F32, 1, {widths[layer + 1]}}, .initialiser = start};
        snprintf(own[WEIGHT].name, PTK_NAME_SIZE, "%s%d.weight", name, layer + 1);
        snprintf(own[BIAS].name, PTK_NAME_SIZE, "%s%d.bias", name, layer + 1);
    }
    return p;
}

static ptk_tensor *apply_perceptron(ptk_graph *graph, const perceptron *p, ptk_tensor *offsets, ptk_tensor *x,
                                    ptk_activation activation, ptk_activation last)
{
    const ptk_parameter *own = p->parameters;
    for (int layer = 0; layer < LAYERS; layer++, own += 2) {
        ptk_tensor *weight = ptk_graph_parameter(graph, own + WEIGHT), *bias = ptk_graph_parameter(graph, own + BIAS);
        const ptk_linear_attributes attributes = {.activation = layer + 1 < LAYERS ? activation : last};
        x = PTK_APPLY(graph, ptk_op_linear, &attributes, offsets, x, weight, bias);
    }
    return x;
}

/* Each row of the first weight is the receiver's half and then the sender's. Read as twice as many rows, it gives both
 * halves of every unit once for each particle, and not for each edge. */
static ptk_tensor *pass_messages(ptk_jedinet_network *n, const ptk_jedinet_config *c)
{
    ptk_graph *graph = &n->graph;
    const perceptron p = describe_perceptron("fr", 2 * c->features, c->hidden, c->edge_width);
    ptk_tensor *split = ptk_graph_view(graph, ptk_graph_parameter(graph, p.parameters), 0, 2 * c->hidden, c->features);
    ptk_tensor *halves =
        PTK_APPLY(graph, ptk_op_linear, &(ptk_linear_attributes){0}, n->node_offsets, n->features, split);
    ptk_tensor *rest = ptk_graph_join(graph, p.parameters + BIAS, PTK_COUNT(p.parameters) - BIAS);
    const ptk_edge_layers layers = {(int32_t)c->hidden, (int32_t)c->hidden / 2, (int32_t)c->edge_width,
                                    (int32_t)ptk_jedinet_activation(c, PTK_ON_EDGES)};
    return PTK_APPLY(graph, ptk_op_edges, &layers, n->node_offsets, halves, rest, n->counts);
}

static ptk_tensor *update_nodes(ptk_jedinet_network *n, const ptk_jedinet_config *c)
{
    const perceptron p = describe_perceptron("fo", c->features + c->edge_width, c->hidden, c->node_width);
    const ptk_activation activation = ptk_jedinet_activation(c, PTK_ON_NODES);
    ptk_tensor *both = PTK_APPLY(&n->graph, ptk_op_concat, NULL, n->node_offsets, n->features, n->messages);
    return apply_perceptron(&n->graph, &p, n->node_offsets, both, activation, activation);
}

static ptk_tensor *classify(ptk_jedinet_network *n, const ptk_jedinet_config *c)
{
    ptk_graph *graph = &n->graph;
    const perceptron p =
        describe_perceptron("fc", c->node_width * (c->sums_nodes ? 1 : c->slots), c->hidden, c->classes);
    ptk_tensor *jet = c->sums_nodes
                          ? PTK_APPLY(graph, ptk_op_segment_pool, NULL, n->node_offsets, n->outputs, n->counts)
                          : PTK_APPLY(graph, ptk_op_segment_flatten, &(ptk_flatten_attributes){(int32_t)c->slots},
                                      n->node_offsets, n->outputs);
    return apply_perceptron(graph, &p, n->jet_offsets, jet, ptk_jedinet_activation(c, PTK_ON_JETS), PTK_IDENTITY);
}

ptk_status ptk_jedinet_build(ptk_jedinet_network *network, const ptk_jedinet_config *config, ptk_parameters *parameters,
                             bool is_training, int64_t jets, int64_t nodes)
{
    ptk_jedinet_network *n = network;
    ptk_graph *graph = &n->graph;
    *n = (ptk_jedinet_network){.jets = jets, .nodes = nodes};
    ptk_graph_start(graph, parameters, is_training);
    n->node_offsets = ptk_graph_input(graph, ptk_matrix(PTK_I32, jets + 1, 1), NULL);
    n->jet_offsets = ptk_graph_input(graph, ptk_matrix(PTK_I32, 2, 1), NULL);
    n->features = ptk_graph_input(graph, ptk_matrix(PTK_F32, nodes, config->features), n->node_offsets);
    n->counts = ptk_graph_input(graph, ptk_matrix(PTK_F32, nodes, 1), n->node_offsets);
    n->labels = ptk_graph_input(graph, ptk_matrix(PTK_I32, jets, 1), n->jet_offsets);
    n->loss_scale = ptk_graph_input(graph, ptk_matrix(PTK_F32, 1, 1), NULL);

    n->messages = ptk_tensor_keep(pass_messages(n, config), "Ebar");
    n->outputs = ptk_tensor_keep(update_nodes(n, config), "O");
    n->logits = ptk_tensor_keep(classify(n, config), "logits");
    n->losses = ptk_tensor_keep(
        PTK_APPLY(graph, ptk_op_cross_entropy, NULL, n->jet_offsets, n->logits, n->labels, n->loss_scale), "losses");
    return ptk_graph_status(graph);
}
