/* The language of group kernels in HIP, and AMD's matrix instructions. It uses Clang's builtins and no ROCm header.
 * Each amd_ function is one instruction. */
#pragma once

#if defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
#error "These kernels are for AMD's Instinct GPUs, which have 64 lanes and MFMA"
#endif

/* With no least number of waves, Clang keeps sums in accumulation registers and copies them in and out at every stage,
 * and the large product then leaves no room for a second group. */
#define PTK_ENTRY_POINT                                                                            \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(PTK_GROUP_SIZE, PTK_GROUP_SIZE), \
                              amdgpu_waves_per_eu(2))) void
#define PTK_SHARED_PARAMETER
#define PTK_DECLARE_SHARED extern __attribute__((shared, aligned(128))) unsigned char ptk_shared[]
#define PTK_LOCAL
#define PTK_UNROLLED _Pragma("unroll")
#define PTK_ROLLED _Pragma("unroll 1")

#define ptk_thread() ((int)__builtin_amdgcn_workitem_id_x())
#define ptk_group() ((int)__builtin_amdgcn_workgroup_id_x())
#define ptk_shuffle_bits(bits, lane) ((uint32_t)__builtin_amdgcn_ds_bpermute(4 * (lane), (int)(bits)))
#define ptk_exp2 __builtin_amdgcn_exp2f
#define ptk_pack ptk_narrow_pair

PTK_FUNCTION void ptk_barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

typedef float amd_floats __attribute__((ext_vector_type(4)));
typedef _Float16 amd_fp16s __attribute__((ext_vector_type(4)));
typedef short amd_bf16s __attribute__((ext_vector_type(4)));
typedef uint32_t amd_words __attribute__((ext_vector_type(2)));

PTK_FUNCTION void amd_mfma_16x16x16(int32_t type, float c[4], const uint32_t a[2], const uint32_t b[2])
{
    const amd_words x = {a[0], a[1]}, y = {b[0], b[1]};
    amd_floats d = {c[0], c[1], c[2], c[3]};
    if (type == PTK_BF16)
        d = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k((amd_bf16s)x, (amd_bf16s)y, d, 0, 0, 0);
    else
        d = __builtin_amdgcn_mfma_f32_16x16x16f16((amd_fp16s)x, (amd_fp16s)y, d, 0, 0, 0);
    c[0] = d[0], c[1] = d[1], c[2] = d[2], c[3] = d[3];
}

PTK_FUNCTION void amd_mfma_16x16x4_f32(float c[4], float a, float b)
{
    amd_floats d = {c[0], c[1], c[2], c[3]};
    d = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, d, 0, 0, 0);
    c[0] = d[0], c[1] = d[1], c[2] = d[2], c[3] = d[3];
}
