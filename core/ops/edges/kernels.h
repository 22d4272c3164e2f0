#pragma once

#include "ops/edges/layers.h"
#include "ops/storage.h"

#define PTK_EDGES_KERNELS(X) \
    X(edges_forward, 5, ptk_edges_args) X(edges_backward, 6, ptk_edges_args) X(edges_totals, 4, ptk_edges_args)

enum { PTK_EDGE_HALVES = 1, PTK_EDGE_WEIGHTS, PTK_EDGE_COUNTS };

/* The outputs of the three layers. Backward replaces each by the gradient before its activation. */
typedef struct ptk_edge {
    float first[PTK_MOST_FIRST_WIDTH], second[PTK_MOST_SECOND_WIDTH], third[PTK_MOST_THIRD_WIDTH];
} ptk_edge;

/* The bias follows the matrix, here and below. */
PTK_FUNCTION void ptk_edge_layer(PTK_IN(float, weights), const float *x, int inputs, float *y, int outputs,
                                 int32_t activation)
{
    for (int o = 0; o < outputs; o++) {
        float z = weights[outputs * inputs + o];
        for (int k = 0; k < inputs; k++)
            z = ptk_fma(weights[o * inputs + k], x[k], z);
        y[o] = ptk_activate(activation, z);
    }
}

PTK_FUNCTION void ptk_compute_edge(PTK_IN(float, receiver), PTK_IN(float, sender), PTK_IN(float, weights),
                                   ptk_edge_layers layers, ptk_edge *edge)
{
    const ptk_edge_places at = ptk_place_edge_layers(layers);
    for (int k = 0, pair = 0; k < layers.first; k++, pair += 2)
        edge->first[k] = ptk_activate(layers.activation, receiver[pair] + weights[k] + sender[pair + 1]);
    ptk_edge_layer(weights + at.second, edge->first, layers.first, edge->second, layers.second, layers.activation);
    ptk_edge_layer(weights + at.third, edge->second, layers.second, edge->third, layers.third, layers.activation);
}

/* How many edges one stands for. */
PTK_FUNCTION float ptk_edge_count(PTK_IN(float, counts), int receiver, int sender)
{
    return (counts ? counts[sender] : 1.0f) - (receiver == sender ? 1.0f : 0.0f);
}

/* Item i is a receiver. */
PTK_KERNEL(edges_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, halves), PTK_IN(float, weights),
           PTK_IN(float, counts), PTK_OUT(float, y), ptk_edges_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_span span = ptk_span_around(offsets, a.rows, i);
    const ptk_index cols = (ptk_index)2 * a.layers.first;
    PTK_OUT(float, sums) = y + i * a.layers.third;
    ptk_edge edge;
    for (int o = 0; o < a.layers.third; o++)
        sums[o] = 0.0f;
    for (int sender = (int)span.begin; sender < (int)span.end; sender++) {
        ptk_compute_edge(halves + i * cols, halves + sender * cols, weights, a.layers, &edge);
        for (int o = 0; o < a.layers.third; o++)
            sums[o] = ptk_fma(ptk_edge_count(counts, (int)i, sender), edge.third[o], sums[o]);
    }
}

PTK_FUNCTION void ptk_undo_edge_layer(PTK_IN(float, weights), PTK_OUT(float, dweights), float *x, int inputs,
                                      const float *dz, int outputs, int32_t activation)
{
    for (int o = 0; o < outputs; o++)
        dweights[outputs * inputs + o] += dz[o];
    for (int k = 0; k < inputs; k++) {
        float dx = 0.0f;
        for (int o = 0; o < outputs; o++) {
            dweights[o * inputs + k] = ptk_fma(dz[o], x[k], dweights[o * inputs + k]);
            dx = ptk_fma(dz[o], weights[o * inputs + k], dx);
        }
        x[k] = dx * ptk_slope_from_output(activation, x[k]);
    }
}

PTK_FUNCTION void ptk_undo_edge(PTK_IN(float, weights), PTK_OUT(float, dweights), PTK_IN(float, dy), float count,
                                ptk_edge_layers layers, ptk_edge *edge)
{
    const ptk_edge_places at = ptk_place_edge_layers(layers);
    for (int o = 0; o < layers.third; o++)
        edge->third[o] = count * dy[o] * ptk_slope_from_output(layers.activation, edge->third[o]);
    ptk_undo_edge_layer(weights + at.third, dweights + at.third, edge->second, layers.second, edge->third, layers.third,
                        layers.activation);
    ptk_undo_edge_layer(weights + at.second, dweights + at.second, edge->first, layers.first, edge->second,
                        layers.second, layers.activation);
}

PTK_FUNCTION void ptk_clear_sums(PTK_OUT(float, sums), int count)
{
    for (int k = 0; k < count; k++)
        sums[k] = 0.0f;
}

/* Item i is a part of a segment. */
PTK_KERNEL(edges_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, halves), PTK_IN(float, weights),
           PTK_IN(float, counts), PTK_IN(float, dy), PTK_OUT(float, sums), ptk_edges_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / PTK_EDGE_PARTS);
    const int part = (int)(i % PTK_EDGE_PARTS), begin = (int)span.begin, end = (int)span.end;
    const ptk_index cols = (ptk_index)2 * a.layers.first;
    PTK_OUT(float, dweights) = sums + ptk_weight_sums(a, i / PTK_EDGE_PARTS, part);
    ptk_edge edge;
    ptk_clear_sums(dweights, begin < end ? ptk_place_edge_layers(a.layers).end : 0);
    for (int sender = begin; sender < end; sender++)
        ptk_clear_sums(sums + ptk_sender_sums(a, sender, part), a.layers.first);
    for (int receiver = begin + part; receiver < end; receiver += PTK_EDGE_PARTS) {
        PTK_OUT(float, du) = sums + ptk_receiver_sums(a, receiver);
        ptk_clear_sums(du, a.layers.first);
        for (int sender = begin; sender < end; sender++) {
            PTK_OUT(float, dv) = sums + ptk_sender_sums(a, sender, part);
            ptk_compute_edge(halves + receiver * cols, halves + sender * cols, weights, a.layers, &edge);
            ptk_undo_edge(weights, dweights, dy + (ptk_index)receiver * a.layers.third,
                          ptk_edge_count(counts, receiver, sender), a.layers, &edge);
            for (int k = 0; k < a.layers.first; k++) {
                du[k] += edge.first[k];
                dv[k] += edge.first[k];
            }
        }
        for (int k = 0; k < a.layers.first; k++)
            dweights[k] += du[k];
    }
}

/* There is an item for each weight, and then one for each pair of entries of dhalves. */
PTK_KERNEL(edges_totals, i, PTK_IN(int32_t, offsets), PTK_IN(float, sums), PTK_OUT(float, dhalves),
           PTK_OUT(float, dweights), ptk_edges_args a)
{
    const ptk_index pair = i - ptk_place_edge_layers(a.layers).end;
    float total = 0.0f;
    if (pair < 0) {
        for (int segment = 0; segment < (int)a.rows.segments; segment++) {
            const ptk_span span = ptk_segment_span(offsets, a.rows, segment);
            for (int part = 0; part < PTK_EDGE_PARTS && (int)span.begin < (int)span.end; part++)
                total += sums[ptk_weight_sums(a, segment, part) + i];
        }
        ptk_put(dweights, PTK_F32, i, total, PTK_ACCUMULATES(a, PTK_EDGE_WEIGHTS));
    } else if (pair < ptk_live_rows(offsets, a.rows) * a.layers.first) {
        const ptk_index row = pair / a.layers.first, k = pair % a.layers.first;
        for (int part = 0; part < PTK_EDGE_PARTS; part++)
            total += sums[ptk_sender_sums(a, row, part) + k];
        ptk_put(dhalves, PTK_F32, 2 * pair, sums[ptk_receiver_sums(a, row) + k], PTK_ACCUMULATES(a, PTK_EDGE_HALVES));
        ptk_put(dhalves, PTK_F32, 2 * pair + 1, total, PTK_ACCUMULATES(a, PTK_EDGE_HALVES));
    }
}
