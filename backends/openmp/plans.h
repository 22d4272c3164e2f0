/* What the plans share. Each runs tiled kernels in the place of an item kernel, whose buffers and arguments it gets. */
#pragma once

#include "backends/openmp/launch.h"
#include "base/arithmetic.h"

#define PTK_TILED_PLANS(X) \
    X(attention_backward)  \
    X(attention_forward)   \
    X(convolve) X(convolve_and_pool) X(correlate) X(linear_backward_input) X(linear_backward_weight) X(linear_forward)

#define PTK_TILED_PLAN(name) ptk_status ptk_tiled_##name(ptk_offloader *self, void *const *b, const void *args)
#define PTK_DECLARE_TILED_PLAN(name) PTK_TILED_PLAN(name);
PTK_TILED_PLANS(PTK_DECLARE_TILED_PLAN)

enum { PTK_WIDEST_TILED_HEAD = 32 };

void ptk_run_items(const ptk_offloader *self, int region, ptk_span items, void *const *buffers, int count,
                   const void *args);
/* Afterwards self->scratch has room for so many floats. */
ptk_status ptk_reserve_offload_scratch(ptk_offloader *self, int64_t count);

/* run_<kernel>(self, items, buffers..., args) for every tiled kernel, so that the compiler checks each launch. */
#define BUFFER_PARAMETER(index) void *buffer##index /* NOLINT(bugprone-macro-parentheses): a declaration */
#define BUFFER_ARGUMENT(index) buffer##index
#define DEFINE_RUN(name, count, args_type)                                                                      \
    static inline void run_##name(const ptk_offloader *self, int64_t items, PTK_EACH_##count(BUFFER_PARAMETER), \
                                  args_type args)                                                               \
    {                                                                                                           \
        void *const buffers[] = {PTK_EACH_##count(BUFFER_ARGUMENT)};                                            \
        ptk_run_items(self, PTK_REGION_##name, (ptk_span){0, items}, buffers, count, &args);                    \
    }
PTK_TILED_KERNELS(DEFINE_RUN)

static inline int64_t count_panels(int64_t cols)
{
    return ptk_ceil_div(cols, PTK_TILE_COLS);
}

/* A tile may start at any entry. An odd number of panels also spreads a column over a cache's sets. */
static inline int64_t stride_of_copy(int64_t cols)
{
    return (count_panels(cols + ptk_max(PTK_TILE_ROWS, PTK_TILE_COLS)) | 1) * PTK_TILE_COLS;
}

static inline int64_t count_parts(int64_t rows)
{
    return ptk_min(PTK_MOST_PARTS, ptk_ceil_div(rows, PTK_LEAST_PART_ROWS));
}

/* Of one part. */
static inline int64_t count_tiles(ptk_parts_args a)
{
    return a.groups * ptk_ceil_div(a.height, PTK_TILE_ROWS) * count_panels(a.cols);
}

static inline void add_up(const ptk_offloader *self, float *parts, int64_t count, void *total, ptk_parts_args a,
                          int32_t accumulate)
{
    const int64_t size = a.groups * a.height * a.cols;
    run_add_up_parts(self, ptk_ceil_div(size, PTK_TILE_LANES), parts, total,
                     (ptk_add_up_args){count, size, accumulate});
}
