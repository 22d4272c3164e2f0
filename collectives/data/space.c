#include "collectives/data/space.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "hal/address.h"
#include "ops/launch.h"

#include <string.h>

#define IS_SAME(type, dtype) ((int)(type) == (int)(dtype))
_Static_assert(IS_SAME(PTK_FLOAT32, PTK_F32) && IS_SAME(PTK_BFLOAT16, PTK_BF16) && IS_SAME(PTK_FLOAT16, PTK_F16) &&
                   IS_SAME(PTK_INT32, PTK_I32) && IS_SAME(PTK_FLOAT64, PTK_F64) && IS_SAME(PTK_INT64, PTK_I64),
               "kernels take the public types as they are");

ptk_status ptk_space_open(ptk_space *space, ptk_device *device, ptk_counters *counters)
{
    *space = (ptk_space){device, NULL, counters, ptk_device_describe(device)->is_accelerator};
    return ptk_queue_create(device, &space->queue);
}

void ptk_space_close(ptk_space *space)
{
    ptk_queue_destroy(space->queue);
    *space = (ptk_space){0};
}

static ptk_buffer wrap(const ptk_space *space, const void *address)
{
    return ptk_buffer_wrap(space->device, PTK_MEMORY_DEVICE, address, SIZE_MAX);
}

static ptk_view view_of(ptk_buffer *buffer)
{
    return ptk_buffer_address(buffer) ? (ptk_view){buffer, 0} : PTK_NO_VIEW;
}

static ptk_status count_launch(const ptk_space *space, int64_t count, ptk_status status)
{
    space->counters->device_launches += space->is_device && count > 0;
    return status;
}

ptk_status ptk_space_combine(const ptk_space *space, ptk_values out, ptk_values first, ptk_values second, int64_t count,
                             ptk_reduction reduction, int divisor)
{
    static const int32_t RULES[] = {PTK_COMBINE_ADD, PTK_COMBINE_ADD, PTK_COMBINE_MINIMUM, PTK_COMBINE_MAXIMUM};
    ptk_buffer a = wrap(space, first.address), b = wrap(space, second.address), c = wrap(space, out.address);
    const ptk_combine_args args = {first.type, (int32_t)(second.address ? second.type : first.type), out.type,
                                   RULES[reduction], divisor};
    return count_launch(space, count,
                        ptk_launch_combine(space->queue, count, view_of(&a), view_of(&b), view_of(&c), args));
}

static ptk_status copy(const ptk_space *space, void *to, ptk_memory_kind to_kind, const void *from,
                       ptk_memory_kind from_kind, size_t bytes)
{
    if (bytes == 0)
        return PTK_OK;
    if (!space->is_device) {
        memcpy(to, from, bytes);
        return PTK_OK;
    }
    ptk_buffer target = ptk_buffer_wrap(space->device, to_kind, to, bytes);
    ptk_buffer source = ptk_buffer_wrap(space->device, from_kind, from, bytes);
    space->counters->device_copies++;
    return ptk_copy(space->queue, view_of(&target), view_of(&source), bytes);
}

ptk_status ptk_space_convert(const ptk_space *space, ptk_values out, ptk_values in, int64_t count, int divisor)
{
    if (out.type != in.type || divisor != 1)
        return ptk_space_combine(space, out, in, PTK_NO_VALUES, count, PTK_SUM, divisor);
    const size_t bytes = out.address == in.address ? 0 : (size_t)count * ptk_type_size(in.type);
    return copy(space, out.address, PTK_MEMORY_DEVICE, in.address, PTK_MEMORY_DEVICE, bytes);
}

ptk_status ptk_space_encode_scaled(const ptk_space *space, void *coded, ptk_values plain, int64_t count)
{
    ptk_buffer from = wrap(space, plain.address), to = wrap(space, coded);
    return count_launch(space, count,
                        ptk_launch_scaled_encode(space->queue, ptk_ceil_div(count, PTK_SCALED_BLOCK), view_of(&from),
                                                 view_of(&to), (ptk_scaled_args){.count = count, .type = plain.type}));
}

ptk_status ptk_space_decode_scaled(const ptk_space *space, ptk_values plain, const void *coded, int64_t count)
{
    ptk_buffer from = wrap(space, coded), to = wrap(space, plain.address);
    return count_launch(space, count,
                        ptk_launch_scaled_decode(space->queue, count, view_of(&from), view_of(&to),
                                                 (ptk_scaled_args){.count = count, .type = plain.type}));
}

ptk_status ptk_space_download(const ptk_space *space, void *pinned, const void *from, size_t bytes)
{
    return copy(space, pinned, PTK_MEMORY_PINNED, from, PTK_MEMORY_DEVICE, bytes);
}

ptk_status ptk_space_upload(const ptk_space *space, void *to, const void *pinned, size_t bytes)
{
    return copy(space, to, PTK_MEMORY_DEVICE, pinned, PTK_MEMORY_PINNED, bytes);
}

ptk_status ptk_workspace_reserve(ptk_workspace *workspace, const ptk_space *space, ptk_memory_kind kind, size_t bytes)
{
    if (workspace->buffer && bytes <= workspace->bytes)
        return PTK_OK;
    if (workspace->buffer && space->is_device) {
        ptk_workspace *outgrown;
        PTK_TRY(PTK_ALLOCATE(outgrown, 1));
        *outgrown = *workspace;
        *workspace = (ptk_workspace){.outgrown = outgrown};
        bytes = (size_t)ptk_max((int64_t)bytes, (int64_t)(outgrown->bytes + outgrown->bytes / 2));
    }
    ptk_buffer_destroy(workspace->buffer);
    PTK_TRY(ptk_buffer_create(space->device, kind, bytes ? bytes : 1, &workspace->buffer));
    workspace->address = ptk_buffer_address(workspace->buffer);
    workspace->bytes = bytes;
    return PTK_OK;
}

void ptk_workspace_release(ptk_workspace *workspace)
{
    ptk_buffer_destroy(workspace->buffer);
    for (ptk_workspace *old; (old = workspace->outgrown); free(old)) {
        ptk_buffer_destroy(old->buffer);
        workspace->outgrown = old->outgrown;
    }
    *workspace = (ptk_workspace){0};
}

ptk_status ptk_mark_set(ptk_mark *mark, const ptk_space *space)
{
    if (!space->is_device)
        return PTK_OK;
    if (!mark->event)
        PTK_TRY(ptk_queue_event_create(space->device, &mark->event));
    mark->is_pending = true;
    return ptk_queue_event_record(mark->event, space->queue);
}

ptk_status ptk_mark_test(ptk_mark *mark)
{
    bool has_passed = true;
    if (mark->is_pending)
        PTK_TRY(ptk_queue_event_query(mark->event, &has_passed));
    mark->is_pending = !has_passed;
    return PTK_OK;
}

void ptk_mark_release(ptk_mark *mark)
{
    ptk_queue_event_destroy(mark->event);
    *mark = (ptk_mark){0};
}
