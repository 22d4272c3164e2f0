#include "backends/cpu/isa.h"

#include <stdio.h>
#include <stdlib.h>

static bool always(void)
{
    return true;
}

#ifdef __x86_64__
extern const ptk_cpu_kernel ptk_avx2_kernels[], ptk_avx512_kernels[], ptk_avx512bf16_kernels[];

/* F16C is older than AVX2, and every processor with these two has it. */
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#ifdef PTK_AVX512_IS_EMULATED
#define has_avx512 has_avx2
#define has_avx512bf16 has_avx2
#else
static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

static bool has_avx512bf16(void)
{
    return has_avx512() && __builtin_cpu_supports("avx512bf16");
}
#endif
#endif

const ptk_cpu_isa ptk_cpu_isas[] = {
    {"item", always, ptk_item_kernels},
#ifdef __x86_64__
    {"avx2", has_avx2, ptk_avx2_kernels},
    {"avx512", has_avx512, ptk_avx512_kernels},
    {"avx512bf16", has_avx512bf16, ptk_avx512bf16_kernels},
#endif
    {NULL, NULL, NULL},
};

ptk_status ptk_cpu_choose_isa(const ptk_cpu_isa **out)
{
    const char *wanted = getenv("PTK_CPU_ISA");
    char usable[128] = "";
    bool known = false;
    *out = NULL;
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
        const bool fits = !wanted || !*wanted || strcmp(wanted, isa->name) == 0;
        known |= fits;
        if (!isa->runs_here())
            continue;
        const size_t length = strlen(usable);
        snprintf(usable + length, sizeof usable - length, "%s%s", length ? ", " : "", isa->name);
        if (fits)
            *out = isa;
    }
    if (*out)
        return PTK_OK;
    return ptk_fail(known ? PTK_ERR_UNSUPPORTED : PTK_ERR_ARGUMENT,
                    "PTK_CPU_ISA is '%s', which %s. Unset it, or choose from: %s", wanted,
                    known ? "this processor lacks" : "is no instruction set of this build", usable);
}
