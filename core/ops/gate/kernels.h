/* In all of these, item i is one entry of every tensor. */
#pragma once

#include "ops/activation.h"
#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_GATE_KERNELS(X)                   \
    X(silu_gate_forward, 4, ptk_matrix_args)  \
    X(silu_gate_backward, 6, ptk_matrix_args) \
    X(highway_forward, 5, ptk_matrix_args)    \
    X(highway_backward, 9, ptk_matrix_args)

enum { PTK_GATE = 1, PTK_GATE_OPEN, PTK_GATE_SHUT };

PTK_KERNEL(silu_gate_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, gate), PTK_IN(void, open), PTK_OUT(void, y),
           ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const float z = ptk_load(gate, a.type, i);
    ptk_store(y, a.type, i, z * ptk_sigmoid(z) * ptk_load(open, a.type, i));
}

PTK_KERNEL(silu_gate_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, gate), PTK_IN(void, open), PTK_IN(void, dy),
           PTK_OUT(void, dgate), PTK_OUT(void, dopen), ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const float z = ptk_load(gate, a.type, i), share = ptk_sigmoid(z), passed = ptk_load(dy, a.type, i) * share;
    ptk_put(dgate, a.type, i, passed * (1.0f + z * (1.0f - share)) * ptk_load(open, a.type, i),
            PTK_ACCUMULATES(a, PTK_GATE));
    ptk_put(dopen, a.type, i, passed * z, PTK_ACCUMULATES(a, PTK_GATE_OPEN));
}

PTK_KERNEL(highway_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, gate), PTK_IN(void, open), PTK_IN(void, shut),
           PTK_OUT(void, y), ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const float share = ptk_sigmoid(ptk_load(gate, a.type, i));
    const float mixed = share * ptk_load(open, a.type, i) + (1.0f - share) * ptk_load(shut, a.type, i);
    ptk_store(y, a.type, i, ptk_activate(PTK_ELU, mixed));
}

PTK_KERNEL(highway_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, gate), PTK_IN(void, open), PTK_IN(void, shut),
           PTK_IN(void, y), PTK_IN(void, dy), PTK_OUT(void, dgate), PTK_OUT(void, dopen), PTK_OUT(void, dshut),
           ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const float share = ptk_sigmoid(ptk_load(gate, a.type, i));
    const float dmixed = ptk_load(dy, a.type, i) * ptk_slope_from_output(PTK_ELU, ptk_load(y, a.type, i));
    const float contrast = ptk_load(open, a.type, i) - ptk_load(shut, a.type, i);
    ptk_put(dgate, a.type, i, dmixed * share * (1.0f - share) * contrast, PTK_ACCUMULATES(a, PTK_GATE));
    ptk_put(dopen, a.type, i, dmixed * share, PTK_ACCUMULATES(a, PTK_GATE_OPEN));
    ptk_put(dshut, a.type, i, dmixed * (1.0f - share), PTK_ACCUMULATES(a, PTK_GATE_SHUT));
}
