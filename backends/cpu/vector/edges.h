/* What the edges' forward and backward kernels share. A lane holds a sender, and a *strip* is STRIP receivers with one
 * vector of senders. A layer's values are [width][STRIP] vectors in L1, so no width is padded and no weight is packed.
 */
#pragma once

#include "backends/cpu/vector/kernels.h"

enum { STRIP = 6 };

/* One segment, as a task sees it in its scratch memory. */
typedef struct edge_task {
    ptk_edge_layers layers;
    const float *halves, *weights, *counts; /* the first and the last start at the segment */
    int64_t length, vectors;                /* of senders */
    float gain, floor;                      /* the activation is gain z above 0, and floor (exp z - 1) below */

    vec *senders;   /* [vectors][first][2]: gain v, and exp v */
    float *offsets; /* [3][first][STRIP]: gain (u + b1), floor exp(u + b1), and u + b1 */
    int64_t receiver;
    vec *first, *second, *third;
    vec edge_counts[STRIP];
} edge_task;

/* In floats, for a segment of up to `length` rows. */
#define count_edge_scratch VECTOR_SYMBOL(count_edge_scratch)
int64_t count_edge_scratch(ptk_edge_layers layers, int64_t length);
/* `buffers` are a kernel's: offsets, halves, weights and counts. Returns the scratch memory after its own. */
#define start_edge_task VECTOR_SYMBOL(start_edge_task)
vec *start_edge_task(edge_task *t, void *const *buffers, ptk_edge_layers layers, ptk_span span, float *scratch);
/* Turns to the receivers from this one on, counted within the segment. Those past its end have edges that count 0. */
#define take_receivers VECTOR_SYMBOL(take_receivers)
void take_receivers(edge_task *t, int64_t receiver);
/* Fills the three layers and the counts, for one vector of senders. */
#define compute_strip VECTOR_SYMBOL(compute_strip)
void compute_strip(edge_task *t, int64_t vector);

/* A layer's matrix or its transpose: entry [o, k] is at[o * output_step + k * input_step]. */
typedef struct edge_matrix {
    const float *at;
    int64_t outputs, inputs, output_step, input_step;
} edge_matrix;

enum { EDGE_TILE_ROWS = VECTOR_REGISTERS / 8 };

/* Adds `rows` outputs from `first` on to their sums. */
VECTOR_INLINE void multiply_strip(edge_matrix m, int64_t first, int rows, const vec *x, vec sums[][STRIP])
{
    const float *weights = m.at + first * m.output_step;
    for (int64_t k = 0; k < m.inputs; k++, x += STRIP, weights += m.input_step) {
        vec factors[EDGE_TILE_ROWS];
        PTK_UNROLL
        for (int o = 0; o < rows; o++)
            factors[o] = vec_set(weights[o * m.output_step]);
        PTK_UNROLL
        for (int r = 0; r < STRIP; r++) {
            vec value = x[r];
            vec_keep_in_register(value);
            PTK_UNROLL
            for (int o = 0; o < rows; o++)
                sums[o][r] = vec_fma(factors[o], value, sums[o][r]);
        }
    }
}

/* Runs `statement` for each tile of a layer's outputs, with a constant number of `rows` from `first` on. */
// NOLINTBEGIN(bugprone-macro-parentheses): first and rows are declared
#define FOR_EDGE_TILES(first, rows, outputs, statement)                                                              \
    for (int64_t first = 0, rows = 0; first < (outputs); first += rows) {                                            \
        rows = (outputs)-first >= EDGE_TILE_ROWS ? EDGE_TILE_ROWS : ptk_min(2, (outputs)-first);                     \
        AS(rows, EDGE_TILE_ROWS, statement) else AS(rows, EDGE_TILE_ROWS / 2, statement) else AS(rows, 1, statement) \
    }
// NOLINTEND(bugprone-macro-parentheses)
