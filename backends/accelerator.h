/* What the backend of the accelerator that the build chose gives to the registry. */
#pragma once

#include "hal/hal.h"

extern const ptk_backend ptk_backend_gpu;
/* NCCL or RCCL, as collectives/provider.h defines it. NULL where the backend has no such library. */
extern const struct ptk_device_library *const ptk_gpu_collectives;

/* Fails, with the reason and the remedy, unless there is at least one. */
ptk_status ptk_count_gpus(int *count);
/* It does not open the GPU. */
ptk_status ptk_identify_gpu(int index, ptk_device_identity *out);

static inline ptk_status ptk_check_gpu_index(int index, int count)
{
    if (index >= 0 && index < count)
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "there is no gpu:%d. This process sees %d, counted from gpu:0", index, count);
}
