#include "backends/openmp/plans.h"

#include "hal/address.h"

#include <string.h>

void ptk_run_items(const ptk_offloader *self, int region, ptk_span items, void *const *buffers, int count,
                   const void *args)
{
    ptk_region_launch launch = {self->device, self->threads, items.begin, items.end, .args = args};
    memcpy(launch.buffers, buffers, (size_t)count * sizeof *buffers);
    ptk_run_region(region, &launch);
}

void ptk_offloader_release(ptk_offloader *self)
{
    if (self->scratch)
        ptk_offload_release(self->device, self->scratch);
    self->scratch = NULL;
    self->scratch_count = 0;
}

/* It starts as zeros, since tiles read past their operands, and a subnormal number there would slow them down. */
ptk_status ptk_reserve_offload_scratch(ptk_offloader *self, int64_t count)
{
    if (count <= self->scratch_count)
        return PTK_OK;
    ptk_offloader_release(self);
    const size_t bytes = (size_t)count * sizeof(float);
    self->scratch = ptk_offload_allocate(self->device, bytes);
    if (!self->scratch)
        return ptk_fail(PTK_ERR_MEMORY, "the OpenMP device cannot give %.3g MB more. Use a smaller batch or model",
                        (double)bytes / 1e6);
    ptk_offload_clear(self->device, self->scratch, bytes);
    self->scratch_count = count;
    return PTK_OK;
}

typedef ptk_status (*tiled_plan)(ptk_offloader *self, void *const *buffers, const void *args);

static tiled_plan find_plan(const ptk_kernel_launch *launch)
{
#define LIST_PLAN(name) [PTK_KERNEL_##name] = ptk_tiled_##name,
    static const tiled_plan PLANS[PTK_KERNEL_COUNT] = {PTK_TILED_PLANS(LIST_PLAN)};
    const tiled_plan plan = PLANS[launch->kernel];
    const bool attends = plan == ptk_tiled_attention_forward || plan == ptk_tiled_attention_backward;
    return attends && ((const ptk_attention_args *)launch->args)->head_size > PTK_WIDEST_TILED_HEAD ? NULL : plan;
}

ptk_status ptk_offload(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    ptk_offloader *self = queue->native;
    void *buffers[PTK_MAX_KERNEL_BUFFERS];
    for (int b = 0; b < launch->buffer_count; b++)
        buffers[b] = ptk_view_address(launch->buffers[b]);
    const tiled_plan plan = self->has_tiles ? find_plan(launch) : NULL;
    ptk_note_kind(queue, plan ? PTK_RAN_TILE : PTK_RAN_ITEM);
    if (plan)
        return plan(self, buffers, launch->args);
    ptk_run_items(self, launch->kernel, (ptk_span){0, launch->items}, buffers, launch->buffer_count, launch->args);
    return PTK_OK;
}
