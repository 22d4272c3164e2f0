/* Every item kernel as a loop over ranges of items. */
#include "backends/cpu/isa.h"

#include "base/arithmetic.h"

static ptk_status run_items(const ptk_cpu_call *call, int kernel, ptk_range_task range)
{
    if (!ptk_uses_team(kernel)) {
        range(call, 0, call->items);
        return PTK_OK;
    }
    /* An item may be one addition or a whole event, so ranges go by the count alone. */
    const int64_t grain = ptk_ceil_div(call->items, 8 * (int64_t)call->team->threads);
    return ptk_run_ranges(call, call->items, grain, range, call);
}

#define BUFFER(index) call->buffers[index]
#define DEFINE_LOOP(name, buffers, args_type)                             \
    static void name##_range(const void *job, int64_t begin, int64_t end) \
    {                                                                     \
        const ptk_cpu_call *call = job;                                   \
        const args_type args = *(const args_type *)call->args;            \
        for (ptk_index item = begin; item < end; item++)                  \
            ptk_item_##name(item, PTK_EACH_##buffers(BUFFER), args);      \
    }                                                                     \
    static ptk_status name##_loop(const ptk_cpu_call *call)               \
    {                                                                     \
        return run_items(call, PTK_KERNEL_##name, name##_range);          \
    }
PTK_KERNELS(DEFINE_LOOP)

#define LIST_LOOP(name, buffers, args_type) name##_loop,
const ptk_cpu_kernel ptk_item_kernels[PTK_KERNEL_COUNT] = {PTK_KERNELS(LIST_LOOP)};
#define LIST_RANGE(name, buffers, args_type) name##_range,
const ptk_range_task ptk_item_ranges[PTK_KERNEL_COUNT] = {PTK_KERNELS(LIST_RANGE)};
