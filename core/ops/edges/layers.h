/* The network on an edge, and where its weights and the partial gradients lie. */
#pragma once

#include "ops/activation.h"
#include "ops/rows.h"

typedef struct ptk_edge_layers {
    int32_t first, second, third; /* the widths */
    int32_t activation;
} ptk_edge_layers;

/* An item kernel holds one edge's values. */
enum { PTK_MOST_FIRST_WIDTH = 256, PTK_MOST_SECOND_WIDTH = 128, PTK_MOST_THIRD_WIDTH = 64 };

/* Among all the weights, which begin with the first layer's bias. */
typedef struct ptk_edge_places {
    int32_t second, second_bias, third, third_bias, end;
} ptk_edge_places;

PTK_FUNCTION ptk_edge_places ptk_place_edge_layers(ptk_edge_layers layers)
{
    ptk_edge_places at;
    at.second = layers.first;
    at.second_bias = at.second + layers.second * layers.first;
    at.third = at.second_bias + layers.second;
    at.third_bias = at.third + layers.third * layers.second;
    at.end = at.third_bias + layers.third;
    return at;
}

typedef struct ptk_edges_args {
    ptk_rows rows;
    ptk_edge_layers layers;
    int32_t accumulate, unused;
} ptk_edges_args;

/* Backward deals each segment's receivers to this many parts, in any way. Each part of a segment with rows writes all
 * of its sums, and a second kernel adds the parts in order. */
enum { PTK_EDGE_PARTS = 8 };

/* The workspace has, for each row, the gradient of u and then each part's of v. Each part's of the weights follow. */
PTK_FUNCTION ptk_index ptk_receiver_sums(ptk_edges_args a, ptk_index row)
{
    return row * (1 + PTK_EDGE_PARTS) * a.layers.first;
}

PTK_FUNCTION ptk_index ptk_sender_sums(ptk_edges_args a, ptk_index row, int part)
{
    return (row * (1 + PTK_EDGE_PARTS) + 1 + part) * a.layers.first;
}

PTK_FUNCTION ptk_index ptk_weight_sums(ptk_edges_args a, ptk_index segment, int part)
{
    return ptk_receiver_sums(a, a.rows.capacity) +
           (segment * PTK_EDGE_PARTS + part) * ptk_place_edge_layers(a.layers).end;
}
