#include "backends/registry.h"

#include "backends/cpu/backend.h"

#include <string.h>

static bool names_gpu(const char *choice)
{
    if (strncmp(choice, "gpu:", 4) == 0)
        return choice[4] && strspn(choice + 4, "0123456789") == strlen(choice + 4);
    return strcmp(choice, "gpu") == 0;
}

ptk_status ptk_open_chosen_device(const char *choice, int threads, ptk_device **out)
{
    *out = NULL;
    if (names_gpu(choice))
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "there is no device '%s': this build has only the CPU backend. "
                        "Use --device cpu",
                        choice);
    if (strcmp(choice, "auto") != 0 && strcmp(choice, "cpu") != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "the device is '%s', expected auto, cpu, gpu or gpu:N", choice);
    return ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = threads}, out);
}
