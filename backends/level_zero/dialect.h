/* The language of group kernels in OpenCL C, as Intel's GPUs take it. */
#pragma once

#pragma OPENCL FP_CONTRACT OFF

#define PTK_ENTRY_POINT \
    __kernel __attribute__((reqd_work_group_size(PTK_GROUP_SIZE, 1, 1), intel_reqd_sub_group_size(PTK_LANES))) void
/* The argument's type gives the memory its alignment. */
#define PTK_SHARED_PARAMETER , __local uint16 *ptk_shared
#define PTK_DECLARE_SHARED
#define PTK_LOCAL __local
#define PTK_UNROLLED _Pragma("unroll")
#define PTK_ROLLED _Pragma("unroll 1")

#define ptk_thread() ((int)get_local_id(0))
#define ptk_group() ((int)get_group_id(0))
#define ptk_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ptk_shuffle_bits(bits, lane) sub_group_shuffle((uint)(bits), (uint)(lane))
#define ptk_is_busy(has_work) ((void)(has_work), 1)
#define ptk_exp2 exp2
#define ptk_pack ptk_narrow_pair
