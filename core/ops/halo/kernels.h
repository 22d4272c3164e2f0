#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_HALO_KERNELS(X) X(copy_slab, 3, ptk_slab_args)

/* Each row is so many runs, which have their own length in each tensor. A slab is a piece of every run. */
typedef struct ptk_slab_args {
    ptk_rows rows;
    int64_t runs, length;
    int64_t from_run, from_first, to_run, to_first;
    int32_t type, add;
} ptk_slab_args;

/* Item i is an entry of the slab. Without `from` it is 0. */
PTK_KERNEL(copy_slab, i, PTK_IN(int32_t, offsets), PTK_IN(void, from), PTK_OUT(void, to), ptk_slab_args a)
{
    const ptk_index run = i / a.length, at = i % a.length;
    if (run < ptk_live_rows(offsets, a.rows) * a.runs)
        ptk_put(to, a.type, run * a.to_run + a.to_first + at,
                from ? ptk_load(from, a.type, run * a.from_run + a.from_first + at) : 0.0f, a.add);
}
