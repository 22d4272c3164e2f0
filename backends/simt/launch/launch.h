/* What the files of this folder share. Each plans the launches that take the place of some item kernels. */
#pragma once

#include "backends/simt/simt.h"
#include "base/arithmetic.h"
#include "hal/backend.h"
#include "ops/launch.h"
#include "ops/op.h"

/* The item kernels that have a plan. It gets their buffers and arguments. */
#define PTK_PLANNED_KERNELS(X)  \
    X(activation_backward)      \
    X(attention_backward)       \
    X(attention_forward)        \
    X(bin_adjacency_backward)   \
    X(bin_adjacency_forward)    \
    X(bin_product_backward)     \
    X(bin_product_forward)      \
    X(bin_softmax_backward)     \
    X(bin_softmax_forward)      \
    X(chunk_squares)            \
    X(convolve)                 \
    X(convolve_and_pool)        \
    X(correlate)                \
    X(copy_rows)                \
    X(edges_backward)           \
    X(edges_forward)            \
    X(lamb_step)                \
    X(linear_backward_input)    \
    X(linear_backward_weight)   \
    X(linear_forward)           \
    X(norm_backward)            \
    X(norm_forward)             \
    X(segment_broadcast)        \
    X(segment_pool_backward)    \
    X(segment_pool_forward)     \
    X(segment_softmax_backward) \
    X(segment_softmax_forward)  \
    X(segment_sort)             \
    X(segment_sum)              \
    X(signed_argmax)

#define PTK_PLAN(name) ptk_status ptk_simt_##name(ptk_simt *simt, const ptk_kernel_launch *launch)
#define PTK_DECLARE_PLAN(name) PTK_PLAN(name);
PTK_PLANNED_KERNELS(PTK_DECLARE_PLAN)

/* For the sizes and types that a plan does not cover. */
ptk_status ptk_start_items(ptk_simt *simt, const ptk_kernel_launch *launch);
ptk_status ptk_start_grid(ptk_simt *simt, const ptk_grid *grid);

/* ptk_start_<kernel>(simt, groups, shared bytes, views..., args) for every group kernel. */
#define PTK_DEFINE_START(name, count, args_type)                                                                    \
    static inline ptk_status ptk_start_##name(ptk_simt *simt, int64_t groups, size_t shared_bytes,                  \
                                              PTK_EACH_##count(PTK_VIEW_PARAMETER), args_type args)                 \
    {                                                                                                               \
        const ptk_view buffers[] = {PTK_EACH_##count(PTK_VIEW_ARGUMENT)};                                           \
        return ptk_start_grid(simt, &(ptk_grid){PTK_IMAGE_OF_groups, PTK_GROUP_KERNEL_##name, groups, shared_bytes, \
                                                count, buffers, &args, sizeof args, 0, 0});                         \
    }
PTK_GROUP_KERNELS(PTK_DEFINE_START)

static inline ptk_image ptk_tile_image(int32_t type)
{
    return (ptk_image)(PTK_IMAGE_OF_fp32 + type);
}

static inline bool ptk_has_tiles(const ptk_simt *simt, int32_t type)
{
    return simt->device->has_image[ptk_tile_image(type)];
}

static inline int ptk_group_size(const ptk_simt *simt)
{
    return PTK_SUBGROUPS * simt->device->lanes;
}

static inline int64_t ptk_groups_for_threads(const ptk_simt *simt, int64_t threads)
{
    return ptk_ceil_div(threads, ptk_group_size(simt));
}

static inline int64_t ptk_groups_for_subgroups(int64_t subgroups)
{
    return ptk_ceil_div(subgroups, PTK_SUBGROUPS);
}

/* See ptk_find_slot. */
static inline int64_t ptk_count_slots(ptk_rows rows, int size)
{
    return rows.capacity / size + rows.segments;
}

/* Buffers themselves are aligned to more than a chunk. */
static inline bool ptk_are_aligned(const ptk_view *views, int count)
{
    size_t offsets = 0;
    for (int v = 0; v < count; v++)
        offsets |= views[v].offset;
    return offsets % PTK_CHUNK_BYTES == 0;
}

/* The width for rows of `cols` values in the given views. */
#define PTK_WIDTH(cols, ...)                                                                                      \
    ((cols) % PTK_QUAD == 0 && ptk_are_aligned((ptk_view[]){__VA_ARGS__}, PTK_COUNT(((ptk_view[]){__VA_ARGS__}))) \
         ? PTK_QUAD                                                                                               \
         : 1)

/* Copies rows, and adds to each its segment's row if there are any. `order` and `from` are optional too. */
ptk_status ptk_move_rows(ptk_simt *simt, ptk_view offsets, ptk_view order, ptk_view from, ptk_view segment_rows,
                         ptk_view to, ptk_copy_args a);

/* Device memory that lasts until the current plan's launches have run. */
ptk_status ptk_take_scratch(ptk_simt *simt, int64_t count, ptk_dtype type, ptk_view *out);
/* Ends a plan. */
ptk_status ptk_return_scratch(ptk_simt *simt);
