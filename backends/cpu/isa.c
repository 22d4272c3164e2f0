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
    return has_avx512() && __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vnni");
}
#endif

#elif defined(__aarch64__)
#include <sys/prctl.h>

extern const ptk_cpu_kernel ptk_neon_kernels[], ptk_sve128_kernels[], ptk_sve256_kernels[], ptk_sve512_kernels[];

/* Without SVE the call fails. */
#define DEFINE_HAS_SVE(bits)                                               \
    static bool has_sve##bits(void)                                        \
    {                                                                      \
        const int length = prctl(PR_SVE_GET_VL);                           \
        return length >= 0 && 8 * (length & PR_SVE_VL_LEN_MASK) == (bits); \
    }
DEFINE_HAS_SVE(128)
DEFINE_HAS_SVE(256)
DEFINE_HAS_SVE(512)

#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#include <sys/auxv.h>

extern const ptk_cpu_kernel ptk_vsx_kernels[];

static bool has_vsx(void)
{
    return getauxval(AT_HWCAP2) & PPC_FEATURE2_ARCH_3_00;
}
#endif

const ptk_cpu_isa ptk_cpu_isas[] = {
    {"item", always, ptk_item_kernels, .is_tuned = false},
#ifdef __x86_64__
    {"avx2", has_avx2, ptk_avx2_kernels, .is_tuned = true},
    {"avx512", has_avx512, ptk_avx512_kernels, .is_tuned = true},
    {"avx512bf16", has_avx512bf16, ptk_avx512bf16_kernels, .is_tuned = true, .has_int8_products = true},
#elif defined(__aarch64__)
    {"neon", always, ptk_neon_kernels, .is_tuned = false},
    {"sve128", has_sve128, ptk_sve128_kernels, .is_tuned = false},
    {"sve256", has_sve256, ptk_sve256_kernels, .is_tuned = false},
    {"sve512", has_sve512, ptk_sve512_kernels, .is_tuned = false},
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
    {"vsx", has_vsx, ptk_vsx_kernels, .is_tuned = false},
#endif
    {0},
};

ptk_status ptk_cpu_choose_isa(bool is_fastest, const ptk_cpu_isa **out)
{
    const char *wanted = is_fastest ? NULL : getenv("PTK_CPU_ISA");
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
