#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_SEGMENT_KERNELS(X)                       \
    X(segment_sum, 3, ptk_segment_args)              \
    X(segment_broadcast, 4, ptk_segment_args)        \
    X(segment_softmax_forward, 3, ptk_softmax_args)  \
    X(segment_softmax_backward, 4, ptk_softmax_args) \
    X(segment_pool_forward, 4, ptk_pool_args)        \
    X(segment_pool_backward, 6, ptk_pool_args)       \
    X(segment_flatten_forward, 3, ptk_flatten_args)  \
    X(segment_flatten_backward, 3, ptk_flatten_args)

typedef struct ptk_segment_args {
    ptk_rows rows;
    int64_t cols;
    int32_t type; /* of the rows; a segment's own row is float32 */
    int32_t add;
} ptk_segment_args;

/* Item i is an entry of sums. Losses and gradient norms pass through here, so the sum is compensated. */
PTK_KERNEL(segment_sum, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_OUT(float, sums), ptk_segment_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / a.cols);
    float sum = 0.0f, excess = 0.0f;
    for (ptk_index row = span.begin; row < span.end; row++) {
        const float term = ptk_load(x, a.type, row * a.cols + i % a.cols) - excess, next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    ptk_put(sums, PTK_F32, i, sum, a.add);
}

/* y = x + its segment's row of `shared`, where x is optional. Item i is an entry of y. */
PTK_KERNEL(segment_broadcast, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, shared), PTK_OUT(void, y),
           ptk_segment_args a)
{
    const ptk_index row = i / a.cols;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const float value = shared[ptk_segment_of(offsets, a.rows, row) * a.cols + i % a.cols];
    ptk_put(y, a.type, i, x ? ptk_load(x, a.type, i) + value : value, a.add);
}

typedef struct ptk_softmax_args {
    ptk_rows rows;
    int64_t cols;
    float scale;
    int32_t add;
} ptk_softmax_args;

/* Item i is one column of one segment, here and in backward. */
PTK_KERNEL(segment_softmax_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_OUT(float, y),
           ptk_softmax_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / a.cols);
    const ptk_index first = span.begin * a.cols + i % a.cols, end = span.end * a.cols;
    float top = -PTK_FLOAT_MAX, total = 0.0f;
    for (ptk_index at = first; at < end; at += a.cols)
        top = x[at] > top ? x[at] : top;
    for (ptk_index at = first; at < end; at += a.cols) {
        y[at] = ptk_exp(a.scale * (x[at] - top));
        total += y[at];
    }
    for (ptk_index at = first; at < end; at += a.cols)
        y[at] /= total;
}

PTK_KERNEL(segment_softmax_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, y), PTK_IN(float, dy),
           PTK_OUT(float, dx), ptk_softmax_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / a.cols);
    const ptk_index first = span.begin * a.cols + i % a.cols, end = span.end * a.cols;
    float mean = 0.0f;
    for (ptk_index at = first; at < end; at += a.cols)
        mean += y[at] * dy[at];
    for (ptk_index at = first; at < end; at += a.cols)
        ptk_put(dx, PTK_F32, at, a.scale * y[at] * (dy[at] - mean), a.add);
}

enum { PTK_POOL_X = 1, PTK_POOL_WEIGHTS };

typedef struct ptk_pool_args {
    ptk_rows rows;
    int64_t cols, heads;
    int32_t type, accumulate;
} ptk_pool_args;

/* Item i is an entry of y. */
PTK_KERNEL(segment_pool_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, weights),
           PTK_OUT(float, y), ptk_pool_args a)
{
    const ptk_index col = i % a.cols, head = i / a.cols % a.heads;
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / (a.cols * a.heads));
    float sum = 0.0f;
    for (ptk_index row = span.begin; row < span.end; row++)
        sum += weights[row * a.heads + head] * ptk_load(x, a.type, row * a.cols + col);
    y[i] = sum;
}

/* Each row has an item for each entry of dx, then one for each entry of dweights. */
PTK_KERNEL(segment_pool_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, weights),
           PTK_IN(float, dy), PTK_OUT(void, dx), PTK_OUT(float, dweights), ptk_pool_args a)
{
    const ptk_index row = i / (a.cols + a.heads), col = i % (a.cols + a.heads);
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index pooled = ptk_segment_of(offsets, a.rows, row) * a.heads * a.cols;
    if (col < a.cols) {
        float sum = 0.0f;
        for (ptk_index head = 0; head < a.heads; head++)
            sum += weights[row * a.heads + head] * dy[pooled + head * a.cols + col];
        ptk_put(dx, a.type, row * a.cols + col, sum, PTK_ACCUMULATES(a, PTK_POOL_X));
    } else {
        const ptk_index head = col - a.cols;
        const float sum = ptk_dot(x, a.type, row * a.cols, dy, PTK_F32, pooled + head * a.cols, a.cols);
        ptk_put(dweights, PTK_F32, row * a.heads + head, sum, PTK_ACCUMULATES(a, PTK_POOL_WEIGHTS));
    }
}

typedef struct ptk_flatten_args {
    ptk_rows rows;
    int64_t cols;
    int32_t slots, add;
} ptk_flatten_args;

/* Item i is a slot of a segment. */
PTK_KERNEL(segment_flatten_forward, i, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_OUT(float, y),
           ptk_flatten_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, i / a.slots);
    const int slot = (int)(i % a.slots), last = (int)(span.end - span.begin) - 1;
    const ptk_index row = span.begin + (slot < last ? slot : last);
    for (int c = 0; c < (int)a.cols; c++)
        y[i * a.cols + c] = last < 0 ? 0.0f : x[row * a.cols + c];
}

/* Item i is a row. */
PTK_KERNEL(segment_flatten_backward, i, PTK_IN(int32_t, offsets), PTK_IN(float, dy), PTK_OUT(float, dx),
           ptk_flatten_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index segment = ptk_segment_of(offsets, a.rows, i);
    const ptk_span span = ptk_segment_span(offsets, a.rows, segment);
    const int first = (int)(i - span.begin), end = (int)(span.end - i) > 1 && first < a.slots ? first + 1 : a.slots;
    for (int c = 0; c < (int)a.cols; c++) {
        float sum = 0.0f;
        for (int slot = first; slot < end; slot++)
            sum += dy[(segment * a.slots + slot) * a.cols + c];
        ptk_put(dx, PTK_F32, i * a.cols + c, sum, a.add);
    }
}
