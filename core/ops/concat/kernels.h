/* In both, the item is an entry of the joined matrix. */
#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_CONCAT_KERNELS(X) X(concat_forward, 4, ptk_concat_args) X(concat_backward, 4, ptk_concat_args)

enum { PTK_CONCAT_LEFT = 1, PTK_CONCAT_RIGHT };

typedef struct ptk_concat_args {
    ptk_rows rows;
    int64_t pixels; /* each is joined as if it were a row */
    int64_t left_cols, right_cols;
    int32_t type, accumulate;
} ptk_concat_args;

PTK_KERNEL(concat_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, left), PTK_IN(void, right), PTK_OUT(void, y),
           ptk_concat_args a)
{
    const ptk_index row = i / (a.left_cols + a.right_cols), col = i % (a.left_cols + a.right_cols);
    if (row >= ptk_live_rows(offsets, a.rows) * a.pixels)
        return;
    ptk_store(y, a.type, i,
              col < a.left_cols ? ptk_load(left, a.type, row * a.left_cols + col)
                                : ptk_load(right, a.type, row * a.right_cols + col - a.left_cols));
}

PTK_KERNEL(concat_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, dy), PTK_OUT(void, dleft), PTK_OUT(void, dright),
           ptk_concat_args a)
{
    const ptk_index row = i / (a.left_cols + a.right_cols), col = i % (a.left_cols + a.right_cols);
    if (row >= ptk_live_rows(offsets, a.rows) * a.pixels)
        return;
    const float gradient = ptk_load(dy, a.type, i);
    if (col < a.left_cols)
        ptk_put(dleft, a.type, row * a.left_cols + col, gradient, PTK_ACCUMULATES(a, PTK_CONCAT_LEFT));
    else
        ptk_put(dright, a.type, row * a.right_cols + col - a.left_cols, gradient, PTK_ACCUMULATES(a, PTK_CONCAT_RIGHT));
}
