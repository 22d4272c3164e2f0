#include "backends/simt/launch/launch.h"

/* Enough to fill any device many times. Further items go to the same threads. */
enum { MAX_ITEM_GROUPS = 1 << 16 };

#define LIST_PLAN(name) [PTK_KERNEL_##name] = ptk_simt_##name,
static ptk_status (*const PLANS[PTK_KERNEL_COUNT])(ptk_simt *,
                                                   const ptk_kernel_launch *) = {PTK_PLANNED_KERNELS(LIST_PLAN)};

ptk_status ptk_start_grid(ptk_simt *simt, const ptk_grid *grid)
{
    ptk_note_kind(simt->queue, grid->image == PTK_IMAGE_OF_items    ? PTK_RAN_ITEM
                               : grid->image == PTK_IMAGE_OF_groups ? PTK_RAN_GROUP
                                                                    : PTK_RAN_TILE);
    simt->starts[grid->image][grid->kernel]++;
    return simt->start(simt->queue, grid);
}

ptk_status ptk_start_items(ptk_simt *simt, const ptk_kernel_launch *launch)
{
    const int64_t groups = ptk_min(ptk_groups_for_threads(simt, launch->items), MAX_ITEM_GROUPS);
    return ptk_start_grid(simt, &(ptk_grid){PTK_IMAGE_OF_items, launch->kernel, groups, 0, launch->buffer_count,
                                            launch->buffers, launch->args, launch->args_size, launch->items,
                                            groups * ptk_group_size(simt)});
}

ptk_status ptk_simt_launch(ptk_simt *simt, const ptk_kernel_launch *launch)
{
    if (simt->device->lacks_fp64 && launch->kernel == PTK_KERNEL_combine &&
        ((const ptk_combine_args *)launch->args)->out_type == PTK_F64)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "this GPU has no float64. Reduce in float32, or in host memory");
    if (simt->device->set == PTK_ITEM_SET || !PLANS[launch->kernel])
        return ptk_start_items(simt, launch);
    const ptk_status status = PLANS[launch->kernel](simt, launch), returned = ptk_return_scratch(simt);
    return status == PTK_OK ? returned : status;
}
