#include "gpu.h"

#include "hal/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_gpu(void)
{
    int count;
    if (ptk_count_gpus(&count) == PTK_OK)
        return true;
    fprintf(stderr, "%s\n", ptk_error_message());
    return false;
}

void require_gpu(void)
{
    if (!has_gpu())
        skip();
}

ptk_status open_gpu_target(test_target *t, const char *kernels)
{
    *t = (test_target){.kernels = kernels};
    if (!has_gpu())
        return PTK_OK;
    setenv("PTK_GPU_KERNELS", kernels, true);
    const ptk_status status = open_target(t, &ptk_backend_gpu, kernels);
    unsetenv("PTK_GPU_KERNELS");
    if (has_group_kernels() && strcmp(kernels, "item") != 0)
        t->units = (matrix_units){.round_operands = true, .flush_subnormals = strcmp(PTK_PRESET, "hip-gfx90a") == 0};
    return status;
}

bool has_group_kernels(void)
{
    return strcmp(ptk_backend_gpu.name, "openmp") != 0;
}

const char *default_gpu_kernels(void)
{
    return has_group_kernels() ? "group" : "tiled";
}

int64_t count_starts(const ptk_queue *queue, ptk_image image, const char *part)
{
    int64_t count = 0;
#ifdef PTK_HAS_SIMT
    for (int kernel = 0; kernel < ptk_count_entries(image); kernel++)
        if (strstr(ptk_name_entry(image, kernel).text, part))
            count += ptk_gpu_simt(queue)->starts[image][kernel];
#else
    (void)queue, (void)image, (void)part;
#endif
    return count;
}

bool gpu_has_type(ptk_dtype type)
{
    return type != PTK_BF16 || strcmp(PTK_PRESET, "cuda-volta") != 0;
}
