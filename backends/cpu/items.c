/* Every item kernel as a loop over ranges of items. */
#include "backends/cpu/isa.h"

#include "base/arithmetic.h"

/* An item may be one addition or a whole event, so ranges go by the count alone. */
static int64_t choose_grain(const ptk_cpu_call *call)
{
    return ptk_ceil_div(call->items, 8 * (int64_t)call->team->threads);
}

#define BUFFER(index) call->buffers[index]
#define DEFINE_LOOP(name, buffers, args_type)                                             \
    static void name##_range(const void *job, int64_t begin, int64_t end)                 \
    {                                                                                     \
        const ptk_cpu_call *call = job;                                                   \
        const args_type args = *(const args_type *)call->args;                            \
        for (ptk_index item = begin; item < end; item++)                                  \
            ptk_item_##name(item, PTK_EACH_##buffers(BUFFER), args);                      \
    }                                                                                     \
    static ptk_status name##_loop(const ptk_cpu_call *call)                               \
    {                                                                                     \
        return ptk_run_ranges(call, call->items, choose_grain(call), name##_range, call); \
    }
PTK_KERNELS(DEFINE_LOOP)

#define LIST_LOOP(name, buffers, args_type) name##_loop,
const ptk_cpu_kernel ptk_item_kernels[PTK_KERNEL_COUNT] = {PTK_KERNELS(LIST_LOOP)};
