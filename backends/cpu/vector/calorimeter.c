/* The item kernels' own source, with a channel in each lane of a vector. */
#include "backends/cpu/vector/list.h"

#define PTK_FIT_HAS_OWN_LANES
typedef vec ptk_lanes;
typedef vec_integers ptk_mask;
enum { PTK_FIT_LANES = LANES };

#define PTK_FIT_FUNCTION VECTOR_INLINE
#define ptk_all(value) vec_set((float)(value))
#define ptk_lanes_fma vec_fma
#define ptk_lanes_fnma vec_fnma
#define ptk_larger vec_max
#define ptk_smaller vec_min
/* Stands before a loop within one channel. Unrolled first, it would not be vectorised. */
#define PTK_AS_ONE_VECTOR _Pragma("GCC unroll 1")
/* The matrices do not fit the registers. This leaves them in their place in memory, where the compiler would keep a
 * second copy of each entry among its spills. */
#define PTK_END_OF_STAGE(results) __asm__("" : "+m"(results))

VECTOR_INLINE vec ptk_choose(ptk_mask where, vec then, vec otherwise)
{
    return (vec)((where & (ptk_mask)then) | (~where & (ptk_mask)otherwise));
}

VECTOR_INLINE int ptk_count_lanes(ptk_mask where)
{
#ifdef vec_count_negative
    return vec_count_negative(where);
#else
    return (int)vec_sum(ptk_choose(where, vec_set(1.0f), vec_zero()));
#endif
}

VECTOR_INLINE void ptk_fetch_ahead(const char *address, int64_t bytes)
{
    enum { LINE_BYTES = 64 };
    for (int64_t at = 0; at < bytes + LINE_BYTES - 1; at += LINE_BYTES)
        __builtin_prefetch(address + ptk_min(at, bytes - 1));
}

#if VECTOR_IS_UNROLLED
#define PTK_FIT_UNROLL PTK_UNROLL
#endif

#include "ops/calorimeter/fit.h"

/* Lanes idle at the end of a range, so ranges are long. There are still several for each thread, as their costs vary.
 */
static int64_t choose_grain(const ptk_cpu_call *call)
{
    const int threads = call->team->threads;
    return ptk_max(32 * LANES, ptk_ceil_div(call->items, threads > 1 ? 4 * threads : 1));
}

#define FIT_KERNEL(name, detector)                                                        \
    static void name##_range(const void *job, int64_t begin, int64_t end)                 \
    {                                                                                     \
        const ptk_fit_job own = *(const ptk_fit_job *)job;                                \
        ptk_fit_digis(detector, &own, (int32_t)begin, (int32_t)end);                      \
    }                                                                                     \
    VECTOR_KERNEL(name)                                                                   \
    {                                                                                     \
        ptk_fit_job job;                                                                  \
        PTK_BIND(job, call);                                                              \
        return ptk_run_ranges(call, call->items, choose_grain(call), name##_range, &job); \
    }

FIT_KERNEL(ecal_fit, PTK_FIT_ECAL)
FIT_KERNEL(hcal_fit, PTK_FIT_HCAL)
