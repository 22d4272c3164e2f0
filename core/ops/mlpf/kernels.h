/* In all of these, the item is a row. */
#pragma once

#include "ops/mlpf/columns.h"
#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_MLPF_KERNELS(X)                     \
    X(mlpf_momentum_forward, 8, ptk_mlpf_args)  \
    X(mlpf_momentum_backward, 9, ptk_mlpf_args) \
    X(mlpf_decode, 6, ptk_mlpf_args)            \
    X(mlpf_loss_forward, 7, ptk_mlpf_args)      \
    X(mlpf_loss_backward, 10, ptk_mlpf_args)

enum { PTK_MLPF_FIRST_HEAD = 2 };
enum { PTK_MLPF_BINARY = 2, PTK_MLPF_PID, PTK_MLPF_MOMENTUM };

typedef struct ptk_mlpf_args {
    ptk_rows rows;
    int64_t features, classes;
    int32_t accumulate;
} ptk_mlpf_args;

PTK_FUNCTION float ptk_finite(float x)
{
    return ptk_abs(x) <= PTK_FLOAT_MAX ? x : 0.0f;
}

PTK_KERNEL(mlpf_momentum_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, pt),
           PTK_IN(float, eta), PTK_IN(float, sin_phi), PTK_IN(float, cos_phi), PTK_IN(float, energy),
           PTK_OUT(float, momentum), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_OUT(float, y) = momentum + row * PTK_MOMENTUM_COLUMNS;
    y[PTK_PT] = pt[row];
    y[PTK_ETA] = own[PTK_ETA] * eta[2 * row] + eta[2 * row + 1];
    y[PTK_SIN_PHI] = own[PTK_SIN_PHI] * sin_phi[2 * row] + sin_phi[2 * row + 1];
    y[PTK_COS_PHI] = own[PTK_COS_PHI] * cos_phi[2 * row] + cos_phi[2 * row + 1];
    const float transverse = ptk_exp(y[PTK_PT]) * own[PTK_PT], along = transverse * ptk_sinh(y[PTK_ETA]);
    const float massless = ptk_finite(ptk_log(ptk_sqrt(transverse * transverse + along * along) / own[PTK_ENERGY]));
    y[PTK_ENERGY] = massless + (energy[row] < 0.0f ? 0.0f : energy[row]);
}

PTK_FUNCTION void ptk_affine_gradient(PTK_OUT(float, gradient), ptk_index row, ptk_index column, PTK_IN(float, own),
                                      PTK_IN(float, dy), ptk_mlpf_args a)
{
    const int32_t accumulate = PTK_ACCUMULATES(a, PTK_MLPF_FIRST_HEAD + column);
    ptk_put(gradient, PTK_F32, 2 * row, dy[column] * own[column], accumulate);
    ptk_put(gradient, PTK_F32, 2 * row + 1, dy[column], accumulate);
}

/* No gradient passes through the massless energy. */
PTK_KERNEL(mlpf_momentum_backward, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, energy),
           PTK_IN(float, dmomentum), PTK_OUT(float, dpt), PTK_OUT(float, deta), PTK_OUT(float, dsin_phi),
           PTK_OUT(float, dcos_phi), PTK_OUT(float, denergy), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_IN(float, dy) = dmomentum + row * PTK_MOMENTUM_COLUMNS;
    ptk_put(dpt, PTK_F32, row, dy[PTK_PT], PTK_ACCUMULATES(a, PTK_MLPF_FIRST_HEAD + PTK_PT));
    ptk_affine_gradient(deta, row, PTK_ETA, own, dy, a);
    ptk_affine_gradient(dsin_phi, row, PTK_SIN_PHI, own, dy, a);
    ptk_affine_gradient(dcos_phi, row, PTK_COS_PHI, own, dy, a);
    ptk_put(denergy, PTK_F32, row, energy[row] > 0.0f ? dy[PTK_ENERGY] : 0.0f,
            PTK_ACCUMULATES(a, PTK_MLPF_FIRST_HEAD + PTK_ENERGY));
}

PTK_FUNCTION ptk_index ptk_argmax_finite(PTK_IN(float, logits), ptk_index count)
{
    ptk_index best = 0;
    for (ptk_index c = 1; c < count; c++)
        best = ptk_finite(logits[c]) > ptk_finite(logits[best]) ? c : best;
    return best;
}

PTK_KERNEL(mlpf_decode, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, binary), PTK_IN(float, pid),
           PTK_IN(float, momentum), PTK_OUT(float, particles), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_OUT(float, particle) = particles + row * PTK_PARTICLE_COLUMNS;
    const int32_t found = ptk_argmax_finite(binary + 2 * row, 2) == 1;
    particle[PTK_PARTICLE_CLASS] = found ? (float)ptk_argmax_finite(pid + row * a.classes, a.classes) : 0.0f;
    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const float predicted = ptk_finite(momentum[row * PTK_MOMENTUM_COLUMNS + c]);
        const float value = c == PTK_PT || c == PTK_ENERGY ? ptk_exp(predicted) * own[c] : predicted;
        particle[PTK_PARTICLE_MOMENTUM + c] = found ? value : 0.0f;
    }
}

PTK_FUNCTION float ptk_log_softmax(PTK_IN(float, logits), ptk_index count, ptk_index entry)
{
    float top = logits[0], total = 0.0f;
    for (ptk_index c = 1; c < count; c++)
        top = logits[c] > top ? logits[c] : top;
    for (ptk_index c = 0; c < count; c++)
        total += ptk_exp(logits[c] - top);
    return logits[entry] - top - ptk_log(total);
}

/* Spreads the gradient of one log-probability over the logits of `row`. */
PTK_FUNCTION void ptk_log_softmax_gradient(PTK_IN(float, logits), PTK_OUT(float, gradient), ptk_index row,
                                           ptk_index count, ptk_index entry, float dy, int32_t accumulate)
{
    const float log_own = ptk_log_softmax(logits + row * count, count, entry), own = logits[row * count + entry];
    for (ptk_index c = 0; c < count; c++) {
        const float log_other = log_own + (logits[row * count + c] - own);
        ptk_put(gradient, PTK_F32, row * count + c, -dy * (c == entry ? ptk_expm1(log_own) : ptk_exp(log_other)),
                accumulate);
    }
}

/* What multiplies the squared error of one momentum column. */
PTK_FUNCTION float ptk_error_weight(PTK_IN(float, target), PTK_IN(float, scales), ptk_index column)
{
    const float weight = column == PTK_PT || column == PTK_ENERGY ? target[PTK_TARGET_WEIGHT] : 1.0f;
    return weight * scales[PTK_LOSS_MOMENTUM + column];
}

PTK_KERNEL(mlpf_loss_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, binary),
           PTK_IN(float, pid), PTK_IN(float, momentum), PTK_IN(float, scales), PTK_OUT(float, losses), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    PTK_OUT(float, terms) = losses + row * PTK_LOSS_TERMS;
    const ptk_index label = (ptk_index)target[PTK_PARTICLE_CLASS];
    terms[PTK_LOSS_BINARY] = -scales[PTK_LOSS_BINARY] * ptk_log_softmax(binary + 2 * row, 2, label != 0);
    const float log_right = ptk_log_softmax(pid + row * a.classes, a.classes, label), wrong = -ptk_expm1(log_right);
    terms[PTK_LOSS_CLASS] = label ? -scales[PTK_LOSS_CLASS] * wrong * wrong * log_right : 0.0f;
    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const float error = momentum[row * PTK_MOMENTUM_COLUMNS + c] - target[PTK_PARTICLE_MOMENTUM + c];
        terms[PTK_LOSS_MOMENTUM + c] = label ? ptk_error_weight(target, scales, c) * error * error : 0.0f;
    }
}

PTK_KERNEL(mlpf_loss_backward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, binary),
           PTK_IN(float, pid), PTK_IN(float, momentum), PTK_IN(float, scales), PTK_IN(float, dlosses),
           PTK_OUT(float, dbinary), PTK_OUT(float, dpid), PTK_OUT(float, dmomentum), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    PTK_IN(float, dy) = dlosses + row * PTK_LOSS_TERMS;
    const ptk_index label = (ptk_index)target[PTK_PARTICLE_CLASS];
    ptk_log_softmax_gradient(binary, dbinary, row, 2, label != 0, -scales[PTK_LOSS_BINARY] * dy[PTK_LOSS_BINARY],
                             PTK_ACCUMULATES(a, PTK_MLPF_BINARY));

    const float log_right = ptk_log_softmax(pid + row * a.classes, a.classes, label), wrong = -ptk_expm1(log_right);
    const float focal_slope = wrong * (2.0f * ptk_exp(log_right) * log_right - wrong);
    ptk_log_softmax_gradient(pid, dpid, row, a.classes, label,
                             label ? scales[PTK_LOSS_CLASS] * dy[PTK_LOSS_CLASS] * focal_slope : 0.0f,
                             PTK_ACCUMULATES(a, PTK_MLPF_PID));

    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const ptk_index at = row * PTK_MOMENTUM_COLUMNS + c;
        const float slope =
            2.0f * ptk_error_weight(target, scales, c) * (momentum[at] - target[PTK_PARTICLE_MOMENTUM + c]);
        ptk_put(dmomentum, PTK_F32, at, label ? slope * dy[PTK_LOSS_MOMENTUM + c] : 0.0f,
                PTK_ACCUMULATES(a, PTK_MLPF_MOMENTUM));
    }
}
