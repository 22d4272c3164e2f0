/* The language of group kernels in CUDA, and NVIDIA's matrix instructions. Each ptx_ function is one instruction. */
#pragma once

/* Without a number of groups, ptxas spills registers to fit more of them on a multiprocessor. */
#define PTK_ENTRY_POINT_FOR(groups) extern "C" __global__ __launch_bounds__(PTK_GROUP_SIZE, groups) void
#define PTK_SHARED_PARAMETER
#define PTK_DECLARE_SHARED extern __shared__ __align__(128) unsigned char ptk_shared[]
#define PTK_LOCAL
#define PTK_UNROLLED _Pragma("unroll")
#define PTK_ROLLED _Pragma("unroll 1")

#define ptk_thread() ((int)threadIdx.x)
#define ptk_group() ((int)blockIdx.x)
#define ptk_barrier() __syncthreads()
#define ptk_shuffle_bits(bits, lane) __shfl_sync(0xffffffffu, bits, lane)
#define ptk_any_lane(holds) __any_sync(0xffffffffu, holds)
#define ptk_prefetch(address) asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)))

#ifdef PTK_EARLY_LAUNCH
/* Waits until the kernel before has ended, and then lets the next one come as far as this. */
#define ptk_await_turn() asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory")
#endif

PTK_FUNCTION float ptk_exp2(float x)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

PTK_FUNCTION uint32_t ptk_pack(int32_t type, float low, float high)
{
#if __CUDA_ARCH__ >= 800
    uint32_t word;
    if (type == PTK_BF16)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    else
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
#else
    return ptk_narrow_pair(type, low, high);
#endif
}

/* mma.m8n8k4 in fp16. An operand that is `across` has its depth across the lanes: .col for a, .row for b. */
PTK_FUNCTION void ptx_mma_m8n8k4(float c[8], const uint32_t a[2], int a_across, const uint32_t b[2], int b_across)
{
#define MMA(layouts)                                                                                              \
    asm volatile("mma.sync.aligned.m8n8k4." layouts ".f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "         \
                 "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"                                        \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]), "+f"(c[4]), "+f"(c[5]), "+f"(c[6]), "+f"(c[7]) \
                 : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]))
    if (a_across && b_across)
        MMA("col.row");
    else if (a_across)
        MMA("col.col");
    else if (b_across)
        MMA("row.row");
    else
        MMA("row.col");
#undef MMA
}

#ifdef PTK_ASYNC_COPIES /* Ampere and later */
PTK_FUNCTION void ptx_mma_m16n8k16(int32_t type, float c[4], const uint32_t a[4], const uint32_t b[2])
{
#define MMA(types)                                                                        \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." types ".f32 {%0, %1, %2, %3}, " \
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                          \
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                         \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
    if (type == PTK_BF16)
        MMA("bf16.bf16");
    else
        MMA("f16.f16");
#undef MMA
}

PTK_FUNCTION uint32_t ptx_shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

PTK_FUNCTION void ptx_ldmatrix_x4(uint32_t words[4], const void *row, int transposed)
{
#define LOAD(modifier)                                                                          \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])               \
                 : "r"(ptx_shared_address(row))                                                 \
                 : "memory")
    if (transposed)
        LOAD(".trans");
    else
        LOAD("");
#undef LOAD
}

/* Starts to copy one chunk into shared memory. If it is not `live`, nothing is read and zeros arrive. */
PTK_FUNCTION void ptk_copy_async(void *to, const void *from, int live)
{
    asm volatile("{ .reg .pred dead; setp.eq.s32 dead, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, dead; }"
                 :
                 : "r"(ptx_shared_address(to)), "l"(__cvta_generic_to_global(from)), "r"(live)
                 : "memory");
}

PTK_FUNCTION void ptk_copies_commit(void)
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but this thread's last `pending` commits, of which there are 0 to 2. */
PTK_FUNCTION void ptk_copies_wait(int pending)
{
    if (pending == 2)
        asm volatile("cp.async.wait_group 2;" ::: "memory");
    else if (pending == 1)
        asm volatile("cp.async.wait_group 1;" ::: "memory");
    else
        asm volatile("cp.async.wait_group 0;" ::: "memory");
}
#endif
