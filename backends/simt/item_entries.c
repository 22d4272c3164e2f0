/* The entry point of every item kernel, for CUDA, HIP and OpenCL C.
 *
 * ptk_entry_<kernel> takes the kernel's buffers, its arguments and the number of items. A one-dimensional grid of any
 * size covers them all, so a backend may cap the grid at its device's limit. */

#if defined(__OPENCL_C_VERSION__)
#define ENTRY_POINT __kernel void
#define FIRST_ITEM ((ptk_index)get_global_id(0))
#define GRID_SIZE ((ptk_index)get_global_size(0))
#define BUFFER_ARGUMENT(index) buffer##index

#elif defined(__CUDACC__) || defined(__HIP__)
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#define ENTRY_POINT extern "C" __global__ void
#define FIRST_ITEM ((ptk_index)blockIdx.x * blockDim.x + threadIdx.x)
#define GRID_SIZE ((ptk_index)gridDim.x * blockDim.x)
#define BUFFER_ARGUMENT(index) (untyped_buffer{buffer##index})

/* The list of kernels does not give the buffers' types, and C++ does not convert a void pointer unasked. */
struct untyped_buffer {
    void *address;
    template <typename element> __device__ operator element *() const
    {
        return static_cast<element *>(address);
    }
};

#else
#error "Compile this file as CUDA, HIP or OpenCL C"
#endif

#include "ops/kernels.h"

#define BUFFER_PARAMETER(index) PTK_GLOBAL void *buffer##index /* NOLINT(bugprone-macro-parentheses): a declaration */
#define DEFINE_ENTRY(name, buffers, args_type)                                                                      \
    ENTRY_POINT ptk_entry_##name(PTK_EACH_##buffers(BUFFER_PARAMETER), const args_type args, const ptk_index items) \
    {                                                                                                               \
        for (ptk_index item = FIRST_ITEM; item < items; item += GRID_SIZE)                                          \
            ptk_item_##name(item, PTK_EACH_##buffers(BUFFER_ARGUMENT), args);                                       \
    }

PTK_KERNELS(DEFINE_ENTRY)
