#include "backends/registry.h"

#include "backends/cpu/backend.h"
#include "collectives/provider.h"
#include "hal/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef PTK_HAS_GPU
#include "backends/accelerator.h"

static const ptk_backend *const accelerator = &ptk_backend_gpu;

ptk_status ptk_count_accelerators(int *count)
{
    return ptk_count_gpus(count);
}

ptk_status ptk_identify_accelerator(int index, ptk_device_identity *out)
{
    return ptk_identify_gpu(index, out);
}
#else
static const ptk_backend *const accelerator = NULL;

ptk_status ptk_count_accelerators(int *count)
{
    *count = 0;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "this build has only the CPU backend. Build with an accelerator's preset");
}

ptk_status ptk_identify_accelerator(int index, ptk_device_identity *out)
{
    *out = (ptk_device_identity){0};
    return ptk_count_accelerators(&index);
}
#endif

int ptk_read_gpu_index(const char *choice)
{
    enum { MAX_DIGITS = 6 };
    if (strncmp(choice, "gpu:", 4) != 0)
        return strcmp(choice, "gpu") == 0 ? 0 : -1;
    const size_t digits = strspn(choice + 4, "0123456789");
    return digits > 0 && digits <= MAX_DIGITS && !choice[4 + digits] ? (int)strtol(choice + 4, NULL, 10) : -1;
}

static ptk_status open_best_device(const ptk_device_options *options, ptk_device **out)
{
    int count;
    char reason[sizeof(*out)->info.advice] = "";
    if (accelerator && ptk_count_accelerators(&count) == PTK_OK)
        return ptk_device_open(accelerator, options, out);
    if (accelerator)
        snprintf(reason, sizeof reason, "no GPU is used, because %s", ptk_error_message());
    PTK_TRY(ptk_device_open(&ptk_backend_cpu, options, out));
    memcpy((*out)->info.advice, reason, sizeof reason);
    return PTK_OK;
}

ptk_status ptk_open_chosen_device(const char *choice, int threads, ptk_device **out)
{
    const ptk_device_options options = {.index = ptk_read_gpu_index(choice), .threads = threads};
    *out = NULL;
    if (strcmp(choice, "cpu") == 0)
        return ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = threads}, out);
    if (strcmp(choice, "auto") == 0)
        return open_best_device(&(ptk_device_options){.threads = threads}, out);
    if (options.index < 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "the device is '%s', expected auto, cpu, gpu or gpu:N", choice);
    int count;
    if (ptk_count_accelerators(&count) == PTK_OK)
        return ptk_device_open(accelerator, &options, out);
    char reason[PTK_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", ptk_error_message());
    return ptk_fail(PTK_ERR_UNSUPPORTED, "there is no device '%s': %s. Or use --device cpu", choice, reason);
}

const struct ptk_device_library *ptk_accelerator_collectives(void)
{
#ifdef PTK_HAS_GPU
    return ptk_gpu_collectives;
#else
    return NULL;
#endif
}

const char *ptk_name_accelerator_collectives(void)
{
    return ptk_accelerator_collectives() ? ptk_accelerator_collectives()->name : NULL;
}

ptk_status ptk_device_select(const char *choice, ptk_device **out)
{
    if (!choice || !out)
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_device_select was given NULL");
    return ptk_open_chosen_device(choice, 1, out);
}
