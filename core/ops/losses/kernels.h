#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_LOSSES_KERNELS(X) X(cross_entropy_forward, 5, ptk_matrix_args) X(cross_entropy_backward, 6, ptk_matrix_args)

enum { PTK_LOSS_LOGITS = 1, PTK_LOSS_LABELS, PTK_LOSS_SCALE };

/* The softmax of a row is exp(logit - top) / total. */
typedef struct ptk_softmax_scale {
    float top, total;
} ptk_softmax_scale;

PTK_FUNCTION ptk_softmax_scale ptk_find_softmax_scale(PTK_IN(float, logits), int classes)
{
    ptk_softmax_scale found = {-PTK_FLOAT_MAX, 0.0f};
    for (int c = 0; c < classes; c++)
        found.top = logits[c] > found.top ? logits[c] : found.top;
    for (int c = 0; c < classes; c++)
        found.total += ptk_exp(logits[c] - found.top);
    return found;
}

/* Item i is a row, here and in backward. */
PTK_KERNEL(cross_entropy_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, logits), PTK_IN(int32_t, labels),
           PTK_IN(float, scale), PTK_OUT(float, losses), ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_softmax_scale softmax = ptk_find_softmax_scale(logits + i * a.cols, (int)a.cols);
    losses[i] = scale[0] * (softmax.top - logits[i * a.cols + labels[i]] + ptk_log(softmax.total));
}

PTK_KERNEL(cross_entropy_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, logits), PTK_IN(int32_t, labels),
           PTK_IN(float, scale), PTK_IN(float, dlosses), PTK_OUT(float, dlogits), ptk_matrix_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_softmax_scale softmax = ptk_find_softmax_scale(logits + i * a.cols, (int)a.cols);
    for (int c = 0; c < (int)a.cols; c++) {
        const float share = ptk_exp(logits[i * a.cols + c] - softmax.top) / softmax.total;
        ptk_put(dlogits, PTK_F32, i * a.cols + c, scale[0] * dlosses[i] * (share - (c == labels[i] ? 1.0f : 0.0f)),
                PTK_ACCUMULATES(a, PTK_LOSS_LOGITS));
    }
}
