#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_PERMUTE_KERNELS(X) X(copy_rows, 4, ptk_copy_args)

typedef struct ptk_copy_args {
    ptk_rows rows;
    int64_t cols;
    int32_t from_type, to_type;
    int32_t scatter; /* `order` names where each row goes, not where it comes from */
    int32_t add;
} ptk_copy_args;

/* Item i is an entry. Without `order`, rows keep their places. */
PTK_KERNEL(copy_rows, i, PTK_IN(int32_t, offsets), PTK_IN(int32_t, order), PTK_IN(void, from), PTK_OUT(void, to),
           ptk_copy_args a)
{
    const ptk_index row = i / a.cols;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index moved = order ? order[row] * a.cols + i % a.cols : i;
    ptk_put(to, a.to_type, a.scatter ? moved : i, ptk_load(from, a.from_type, a.scatter ? i : moved), a.add);
}
