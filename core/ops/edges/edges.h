#pragma once

#include "ops/edges/layers.h"
#include "ops/op.h"

/* Sends every ordered pair of a segment's rows through three layers, and sums over the senders:
 *
 *   y[r] = sum over s of (m[s] - [r == s]) f(W3 f(W2 f(u[r] + v[s] + b1) + b2) + b3)
 *
 * Its attributes are a ptk_edge_layers, whose activation f is ReLU, ELU or SELU. No edge is stored: backward computes
 * them again. All is float32.
 * In: halves [rows, 2 * first], with the entries of u and v in turn; b1, W2, b2, W3 and b3 end to end, with each matrix
 * as [outputs, inputs]; optional m [rows], the number of equal rows that each stands for.
 * Out: y [rows, third]. */
extern const ptk_op ptk_op_edges;
