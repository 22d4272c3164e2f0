/* JEDI-net as a graph, at one capacity. */
#pragma once

#include "graph/graph.h"
#include "jedinet/config.h"

typedef struct ptk_jedinet_network {
    ptk_graph graph;
    int64_t jets, nodes; /* the capacity */
    ptk_tensor *node_offsets, *jet_offsets, *features, *counts, *labels, *loss_scale;
    ptk_tensor *messages, *outputs; /* by node: the paper's Ebar and O */
    ptk_tensor *logits, *losses;    /* by jet */
} ptk_jedinet_network;

/* Release its graph also if this fails. */
ptk_status ptk_jedinet_build(ptk_jedinet_network *network, const ptk_jedinet_config *config, ptk_parameters *parameters,
                             bool is_training, int64_t jets, int64_t nodes);
