#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_LOSSES_KERNELS(X)                         \
    X(cross_entropy_forward, 5, ptk_matrix_args)      \
    X(cross_entropy_backward, 6, ptk_matrix_args)     \
    X(pixel_entropy_forward, 7, ptk_entropy_args)     \
    X(pixel_entropy_backward, 7, ptk_entropy_args)    \
    X(squared_error_forward, 6, ptk_regression_args)  \
    X(squared_error_backward, 6, ptk_regression_args) \
    X(penalty_squares, 2, ptk_regression_args)        \
    X(penalty_forward, 5, ptk_regression_args)        \
    X(penalty_backward, 5, ptk_regression_args)

enum { PTK_ENTROPY_PIXELS = 256, PTK_PENALTY_WEIGHTS = 1024 }; /* in a part of a sum */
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

PTK_FUNCTION void ptk_put_entropy_gradient(PTK_IN(float, logits), int classes, int32_t label, float factor,
                                           PTK_OUT(float, dlogits), int32_t add)
{
    const ptk_softmax_scale softmax = ptk_find_softmax_scale(logits, classes);
    for (int c = 0; c < classes; c++) {
        const float share = ptk_exp(logits[c] - softmax.top) / softmax.total;
        ptk_put(dlogits, PTK_F32, c, factor * (share - (c == label ? 1.0f : 0.0f)), add);
    }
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
    if (i < ptk_live_rows(offsets, a.rows))
        ptk_put_entropy_gradient(logits + i * a.cols, (int)a.cols, labels[i], scale[0] * dlosses[i],
                                 dlogits + i * a.cols, PTK_ACCUMULATES(a, PTK_LOSS_LOGITS));
}

typedef struct ptk_entropy_args {
    ptk_rows rows;
    int64_t pixels, parts; /* of a row */
    int32_t classes, add;
} ptk_entropy_args;

/* Item i is a part of a row. */
PTK_KERNEL(pixel_entropy_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, logits), PTK_IN(int32_t, labels),
           PTK_IN(float, scale), PTK_IN(float, weights), PTK_OUT(float, losses), PTK_OUT(int32_t, confusion),
           ptk_entropy_args a)
{
    const ptk_index row = i / a.parts, first = i % a.parts * PTK_ENTROPY_PIXELS;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_GLOBAL int32_t *counts = confusion + i * a.classes * a.classes;
    for (int cell = 0; cell < a.classes * a.classes; cell++)
        counts[cell] = 0;
    float sum = 0.0f;
    for (ptk_index pixel = first; pixel < first + PTK_ENTROPY_PIXELS && pixel < a.pixels; pixel++) {
        PTK_IN(float, own) = logits + (row * a.pixels + pixel) * a.classes;
        const int32_t label = labels[row * a.pixels + pixel];
        const ptk_softmax_scale softmax = ptk_find_softmax_scale(own, a.classes);
        int guess = 0;
        while (guess + 1 < a.classes && own[guess] != softmax.top)
            guess++;
        counts[label * a.classes + guess]++;
        sum += weights[label] * (softmax.top - own[label] + ptk_log(softmax.total));
    }
    losses[i] = scale[0] * sum;
}

/* Item i is a pixel. */
PTK_KERNEL(pixel_entropy_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, logits), PTK_IN(int32_t, labels),
           PTK_IN(float, scale), PTK_IN(float, weights), PTK_IN(float, dlosses), PTK_OUT(float, dlogits),
           ptk_entropy_args a)
{
    const ptk_index row = i / a.pixels, part = row * a.parts + i % a.pixels / PTK_ENTROPY_PIXELS;
    if (row < ptk_live_rows(offsets, a.rows))
        ptk_put_entropy_gradient(logits + i * a.classes, a.classes, labels[i],
                                 scale[0] * weights[labels[i]] * dlosses[part], dlogits + i * a.classes, a.add);
}

typedef struct ptk_regression_args {
    ptk_rows rows;
    int64_t cols;
    float factor; /* the predictions' bound, or the penalty's weight */
    int32_t add;
} ptk_regression_args;

/* Item i is a row. */
PTK_KERNEL(squared_error_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, z), PTK_IN(float, targets),
           PTK_IN(float, scale), PTK_OUT(float, losses), PTK_OUT(float, predictions), ptk_regression_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows))
        return;
    float sum = 0.0f;
    for (ptk_index at = i * a.cols; at < (i + 1) * a.cols; at++) {
        const float prediction = a.factor * ptk_tanh(z[at]);
        predictions[at] = prediction;
        sum += (prediction - targets[at]) * (prediction - targets[at]);
    }
    losses[i] = scale[0] * sum;
}

/* Item i is an entry of dz. */
PTK_KERNEL(squared_error_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, predictions), PTK_IN(float, targets),
           PTK_IN(float, scale), PTK_IN(float, dlosses), PTK_OUT(float, dz), ptk_regression_args a)
{
    if (i / a.cols >= ptk_live_rows(offsets, a.rows))
        return;
    const float slope = a.factor - predictions[i] * predictions[i] / a.factor;
    ptk_put(dz, PTK_F32, i, 2.0f * scale[0] * dlosses[i / a.cols] * (predictions[i] - targets[i]) * slope, a.add);
}

/* In these three, `cols` counts the weights. */
PTK_KERNEL(penalty_squares, part, PTK_IN(float, weight), PTK_OUT(float, squares), ptk_regression_args a)
{
    float sum = 0.0f;
    for (ptk_index at = part * PTK_PENALTY_WEIGHTS; at < (part + 1) * PTK_PENALTY_WEIGHTS && at < a.cols; at++)
        sum += weight[at] * weight[at];
    squares[part] = sum;
}

PTK_KERNEL(penalty_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, losses), PTK_IN(float, squares),
           PTK_IN(float, scale), PTK_OUT(float, totals), ptk_regression_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    float sum = 0.0f;
    for (ptk_index part = 0; part * PTK_PENALTY_WEIGHTS < a.cols; part++)
        sum += squares[part];
    totals[row] = losses[row] + a.factor * scale[0] * sum;
}

/* Item i is a weight. */
PTK_KERNEL(penalty_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, weight), PTK_IN(float, scale),
           PTK_IN(float, dtotals), PTK_OUT(float, dweight), ptk_regression_args a)
{
    float sum = 0.0f;
    for (ptk_index row = 0; row < ptk_live_rows(offsets, a.rows); row++)
        sum += dtotals[row];
    ptk_put(dweight, PTK_F32, i, 2.0f * a.factor * scale[0] * sum * weight[i], a.add);
}
