#include "backends/cpu/vector/kernels.h"

#define LIST_KERNEL(name) [PTK_KERNEL_##name] = VECTOR_SYMBOL(name),
const ptk_cpu_kernel VECTOR_SYMBOL(kernels)[PTK_KERNEL_COUNT] = {VECTOR_KERNELS(LIST_KERNEL)};
