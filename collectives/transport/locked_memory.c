#include "collectives/transport/locked_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* The transport rc alone takes 38 MiB. */
enum { LEAST_BYTES = 64 << 20 };

bool ptk_find_locked_memory_limit(unsigned long long *out)
{
    struct rlimit limit;
    if (access("/dev/infiniband", F_OK) != 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return false;
    *out = limit.rlim_cur >> 10;
    return limit.rlim_cur != RLIM_INFINITY;
}

ptk_status ptk_check_locked_memory(void)
{
    unsigned long long limit;
    if (!ptk_find_locked_memory_limit(&limit) || limit >= LEAST_BYTES >> 10)
        return PTK_OK;
    /* A privileged process may exceed its limit. */
    void *trial = mmap(NULL, LEAST_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (trial == MAP_FAILED)
        return ptk_fail(PTK_ERR_SYSTEM,
                        "UCX cannot start. " PTK_LOCKED_MEMORY_ADVICE ". On one node, UCX_TLS=sm,self will do", limit);
    munmap(trial, LEAST_BYTES);
    return PTK_OK;
}
