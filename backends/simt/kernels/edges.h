/* The network on the edges. A group takes a square of receivers and senders at a time, and keeps each layer's values
 * in shared memory as a row of edges for each unit. Weights come through the cache. */
#pragma once

#include "backends/simt/kernels/quads.h"
#include "backends/simt/kernels/spans.h"

enum { SQUARE_EDGES = PTK_EDGE_SIDE * PTK_EDGE_SIDE, EDGE_QUADS = SQUARE_EDGES / PTK_QUAD };
/* A thread's tile of a product has so many rows, and a quad of edges or as many other rows. */
enum { EDGE_TILE = 4 };

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_OWN_TASKS(task, count) \
    PTK_ROLLED                     \
    for (int task = ptk_thread(); (task) < (count); (task) += PTK_GROUP_SIZE)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Rows count from the start of the buffers. Those from `end` on repeat the last, and their edges count 0. */
typedef struct edge_square {
    int receiver, sender, end;
} edge_square;

/* The values of a layer lie right after those of its input. */
typedef struct edge_rows {
    PTK_LOCAL float *values;
    int count;
} edge_rows;

PTK_FUNCTION edge_rows rows_after(edge_rows before, int count)
{
    const edge_rows rows = {before.values + before.count * PTK_EDGE_STRIDE, count};
    return rows;
}

/* The two layers that have a matrix share their code, which keeps a kernel's scalars within AMD's registers. */
enum { MATRICES = 2 };

typedef struct edge_layer {
    edge_rows x, y;
    int place; /* of its weights */
} edge_layer;

PTK_FUNCTION edge_layer find_edge_layer(ptk_edge_layers layers, edge_rows first, int number)
{
    const ptk_edge_places at = ptk_place_edge_layers(layers);
    const edge_rows x = {first.values + number * first.count * PTK_EDGE_STRIDE, number ? layers.second : first.count};
    const edge_layer found = {x, rows_after(x, number ? layers.third : layers.second), number ? at.third : at.second};
    return found;
}

PTK_FUNCTION PTK_LOCAL ptk_quad *edge_quad(edge_rows rows, int row, int quad)
{
    return (PTK_LOCAL ptk_quad *)(rows.values + ptk_least(row, rows.count - 1) * PTK_EDGE_STRIDE) + quad;
}

PTK_FUNCTION float activate_edge(int32_t activation, float z)
{
    const float floor = activation == PTK_SELU ? PTK_SELU_FLOOR : 1.0f;
    const float below = activation == PTK_RELU ? 0.0f : ptk_fma(ptk_exp2(z * PTK_LOG2_E), floor, -floor);
    return z < 0.0f ? below : activation == PTK_SELU ? PTK_SELU_GAIN * z : z;
}

/* Forward, y = f(weights x + bias). Backward, y becomes (weights^T x) f', with the slope read off y. */
PTK_FUNCTION void multiply_edges(PTK_IN(float, weights), edge_rows x, edge_rows y, int32_t activation, int is_backward)
{
    FOR_OWN_TASKS (task, (y.count + EDGE_TILE - 1) / EDGE_TILE * EDGE_QUADS) {
        const int first = task / EDGE_QUADS * EDGE_TILE, quad = task % EDGE_QUADS;
        int places[EDGE_TILE];
        ptk_quad sums[EDGE_TILE];
        PTK_FOR (o, EDGE_TILE) {
            const int row = ptk_least(first + o, y.count - 1);
            places[o] = is_backward ? row : row * x.count;
            PTK_FOR (e, PTK_QUAD)
                sums[o].at[e] = is_backward ? 0.0f : weights[y.count * x.count + row];
        }
        for (int k = 0; k < x.count; k++) {
            const ptk_quad values = *edge_quad(x, k, quad);
            PTK_FOR (o, EDGE_TILE) {
                const float weight = weights[places[o] + (is_backward ? k * y.count : k)];
                PTK_FOR (e, PTK_QUAD)
                    sums[o].at[e] = ptk_fma(weight, values.at[e], sums[o].at[e]);
            }
        }
        PTK_FOR (o, EDGE_TILE) {
            if (first + o >= y.count)
                continue;
            ptk_quad result = is_backward ? *edge_quad(y, first + o, quad) : sums[o];
            PTK_FOR (e, PTK_QUAD)
                result.at[e] = is_backward ? sums[o].at[e] * ptk_slope_from_output(activation, result.at[e])
                                           : activate_edge(activation, result.at[e]);
            *edge_quad(y, first + o, quad) = result;
        }
    }
    ptk_barrier();
}

PTK_FUNCTION void compute_square(PTK_IN(float, halves), PTK_IN(float, weights), ptk_edge_layers layers, edge_square s,
                                 edge_rows first)
{
    FOR_OWN_TASKS (task, first.count * PTK_EDGE_SIDE) {
        const int k = task % first.count, r = task / first.count;
        const ptk_index receiver = ptk_least(s.receiver + r, s.end - 1);
        const float u = halves[2 * (receiver * first.count + k)] + weights[k];
        PTK_FOR (quad, PTK_EDGE_SIDE / PTK_QUAD) {
            ptk_quad values;
            PTK_FOR (e, PTK_QUAD) {
                const ptk_index sender = ptk_least(s.sender + quad * PTK_QUAD + e, s.end - 1);
                values.at[e] = activate_edge(layers.activation, u + halves[2 * (sender * first.count + k) + 1]);
            }
            *edge_quad(first, k, r * PTK_EDGE_SIDE / PTK_QUAD + quad) = values;
        }
    }
    ptk_barrier();
    PTK_ROLLED
    for (int number = 0; number < MATRICES; number++) {
        const edge_layer own = find_edge_layer(layers, first, number);
        multiply_edges(weights + own.place, own.x, own.y, layers.activation, 0);
    }
}

PTK_FUNCTION float count_square_edge(PTK_IN(float, counts), edge_square s, int edge)
{
    const int receiver = s.receiver + edge / PTK_EDGE_SIDE, sender = s.sender + edge % PTK_EDGE_SIDE;
    return receiver < s.end && sender < s.end ? ptk_edge_count(counts, receiver, sender) : 0.0f;
}

/* A group takes PTK_EDGE_SIDE receivers. */
PTK_GROUP_KERNEL(edges_forward, PTK_IN(int32_t, offsets), PTK_IN(float, halves), PTK_IN(float, weights),
                 PTK_IN(float, counts), PTK_OUT(float, y), ptk_edges_args a)
{
    const ptk_slot slot = ptk_find_slot(offsets, a.rows, ptk_group(), PTK_EDGE_SIDE);
    const int begin = slot.begin;
    const edge_rows first = {(PTK_LOCAL float *)shared, a.layers.first};
    const edge_rows third = find_edge_layer(a.layers, first, MATRICES - 1).y;
    edge_square s = {begin + slot.first, begin, begin + slot.length};
    for (; s.receiver < s.end && s.sender < s.end; s.sender += PTK_EDGE_SIDE) {
        compute_square(halves, weights, a.layers, s, first);
        FOR_OWN_TASKS (task, third.count * ptk_least(PTK_EDGE_SIDE, s.end - s.receiver)) {
            const int o = task % third.count, corner = task / third.count * PTK_EDGE_SIDE;
            float sum = 0.0f;
            PTK_FOR (e, PTK_EDGE_SIDE)
                sum = ptk_fma(count_square_edge(counts, s, corner + e), third.values[o * PTK_EDGE_STRIDE + corner + e],
                              sum);
            ptk_put(y, PTK_F32, (ptk_index)s.receiver * third.count + task, sum, s.sender > begin);
        }
    }
}

PTK_FUNCTION void add_bias_gradients(edge_rows dz, PTK_OUT(float, dbias))
{
    FOR_OWN_TASKS (o, dz.count) {
        ptk_quad sum = ptk_zero_quad();
        PTK_ROLLED
        for (int quad = 0; quad < EDGE_QUADS; quad++)
            sum = ptk_add_quads(sum, *edge_quad(dz, o, quad));
        dbias[o] += (sum.at[0] + sum.at[1]) + (sum.at[2] + sum.at[3]);
    }
}

/* A tile's inputs lie `across` apart, so that neighbouring threads read different banks and write one line. */
PTK_FUNCTION void add_weight_gradients(edge_rows x, edge_rows dz, PTK_OUT(float, dweights))
{
    const int across = (x.count + EDGE_TILE - 1) / EDGE_TILE;
    FOR_OWN_TASKS (task, (dz.count + EDGE_TILE - 1) / EDGE_TILE * across) {
        const int output = task / across * EDGE_TILE, input = task % across;
        float sums[EDGE_TILE][EDGE_TILE] = {{0.0f}};
        PTK_ROLLED
        for (int quad = 0; quad < EDGE_QUADS; quad++) {
            ptk_quad inputs[EDGE_TILE];
            PTK_FOR (k, EDGE_TILE)
                inputs[k] = *edge_quad(x, input + k * across, quad);
            PTK_FOR (o, EDGE_TILE) {
                const ptk_quad slopes = *edge_quad(dz, output + o, quad);
                PTK_FOR (k, EDGE_TILE)
                    PTK_FOR (e, PTK_QUAD)
                        sums[o][k] = ptk_fma(slopes.at[e], inputs[k].at[e], sums[o][k]);
            }
        }
        PTK_FOR (o, EDGE_TILE)
            PTK_FOR (k, EDGE_TILE)
                if (output + o < dz.count && input + k * across < x.count)
                    dweights[(output + o) * x.count + input + k * across] += sums[o][k];
    }
}

PTK_FUNCTION void undo_square_layer(PTK_IN(float, weights), PTK_OUT(float, dweights), edge_rows x, edge_rows dz,
                                    int32_t activation)
{
    add_weight_gradients(x, dz, dweights);
    add_bias_gradients(dz, dweights + dz.count * x.count);
    ptk_barrier();
    multiply_edges(weights, dz, x, activation, 1);
}

PTK_FUNCTION void start_undoing_square(PTK_IN(float, counts), PTK_IN(float, dy), edge_square s, edge_rows third,
                                       int32_t activation)
{
    FOR_OWN_TASKS (task, third.count * SQUARE_EDGES) {
        const int o = task / SQUARE_EDGES, edge = task % SQUARE_EDGES;
        const ptk_index receiver = ptk_least(s.receiver + edge / PTK_EDGE_SIDE, s.end - 1);
        PTK_LOCAL float *own = third.values + o * PTK_EDGE_STRIDE + edge;
        *own = count_square_edge(counts, s, edge) * dy[receiver * third.count + o] *
               ptk_slope_from_output(activation, *own);
    }
    ptk_barrier();
}

PTK_FUNCTION void add_node_gradients(edge_rows first, edge_square s, int part, PTK_OUT(float, sums), ptk_edges_args a)
{
    FOR_OWN_TASKS (task, first.count * PTK_EDGE_SIDE) {
        const int k = task % first.count, place = task / first.count;
        float du = 0.0f, dv = 0.0f;
        PTK_FOR (other, PTK_EDGE_SIDE) {
            du += first.values[k * PTK_EDGE_STRIDE + place * PTK_EDGE_SIDE + other];
            dv += first.values[k * PTK_EDGE_STRIDE + other * PTK_EDGE_SIDE + place];
        }
        if (s.receiver + place < s.end)
            sums[ptk_receiver_sums(a, s.receiver + place) + k] += du;
        if (s.sender + place < s.end)
            sums[ptk_sender_sums(a, s.sender + place, part) + k] += dv;
    }
    ptk_barrier();
}

/* A group is a part of a segment, and takes every PTK_EDGE_PARTS-th square's receivers. */
PTK_GROUP_KERNEL(edges_backward, PTK_IN(int32_t, offsets), PTK_IN(float, halves), PTK_IN(float, weights),
                 PTK_IN(float, counts), PTK_IN(float, dy), PTK_OUT(float, sums), ptk_edges_args a)
{
    const int part = ptk_group() % PTK_EDGE_PARTS;
    const ptk_span span = ptk_segment_span(offsets, a.rows, ptk_group() / PTK_EDGE_PARTS);
    const int begin = (int)span.begin, end = (int)span.end;
    const edge_rows first = {(PTK_LOCAL float *)shared, a.layers.first};
    const edge_rows third = find_edge_layer(a.layers, first, MATRICES - 1).y;
    PTK_OUT(float, dweights) = sums + ptk_weight_sums(a, ptk_group() / PTK_EDGE_PARTS, part);
    FOR_OWN_TASKS (w, ptk_place_edge_layers(a.layers).end)
        dweights[w] = 0.0f;
    FOR_OWN_TASKS (task, (end - begin) * first.count) {
        const int row = task / first.count, k = task % first.count;
        sums[ptk_sender_sums(a, begin + row, part) + k] = 0.0f;
        if (row / PTK_EDGE_SIDE % PTK_EDGE_PARTS == part)
            sums[ptk_receiver_sums(a, begin + row) + k] = 0.0f;
    }
    edge_square s = {begin + part * PTK_EDGE_SIDE, begin, end};
    while (s.receiver < end) {
        compute_square(halves, weights, a.layers, s, first);
        start_undoing_square(counts, dy, s, third, a.layers.activation);
        PTK_ROLLED
        for (int number = MATRICES - 1; number >= 0; number--) {
            const edge_layer layer = find_edge_layer(a.layers, first, number);
            undo_square_layer(weights + layer.place, dweights + layer.place, layer.x, layer.y, a.layers.activation);
        }
        add_bias_gradients(first, dweights);
        add_node_gradients(first, s, part, sums, a);
        s.sender = s.sender + PTK_EDGE_SIDE < end ? s.sender + PTK_EDGE_SIDE : begin;
        s.receiver += s.sender == begin ? PTK_EDGE_PARTS * PTK_EDGE_SIDE : 0;
    }
}
