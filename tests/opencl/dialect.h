/* The language of group kernels in OpenCL C, for Oclgrind. It has no shuffles, and barriers that stood in for them
 * would hide races, so a subgroup is one thread. */
#pragma once

#if PTK_LANES != 1
#error "This dialect has no shuffles"
#endif

#define PTK_ENTRY_POINT __kernel __attribute__((reqd_work_group_size(PTK_GROUP_SIZE, 1, 1))) void
#define PTK_SHARED_PARAMETER , __local unsigned char *ptk_shared
#define PTK_DECLARE_SHARED
#define PTK_LOCAL __local
#define PTK_UNROLLED
#define PTK_ROLLED

#define ptk_thread() ((int)get_local_id(0))
#define ptk_group() ((int)get_group_id(0))
#define ptk_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ptk_shuffle_bits(bits, lane) ((void)(lane), (bits))
#define ptk_exp2 exp2
#define ptk_pack ptk_narrow_pair
