/* ptk_launch_<kernel>(queue, items, views..., args) for every kernel, so that the compiler checks each launch. */
#pragma once

#include "hal/hal.h"
#include "ops/kernels.h"

#define PTK_VIEW_PARAMETER(index) ptk_view view##index
#define PTK_VIEW_ARGUMENT(index) view##index
#define PTK_DEFINE_LAUNCH(name, count, args_type)                                                                     \
    static inline ptk_status ptk_launch_##name(ptk_queue *queue, int64_t items, PTK_EACH_##count(PTK_VIEW_PARAMETER), \
                                               args_type args)                                                        \
    {                                                                                                                 \
        const ptk_view buffers[] = {PTK_EACH_##count(PTK_VIEW_ARGUMENT)};                                             \
        return ptk_launch(queue, &(ptk_kernel_launch){PTK_KERNEL_##name, items, count, buffers, &args, sizeof args}); \
    }

PTK_KERNELS(PTK_DEFINE_LAUNCH)
