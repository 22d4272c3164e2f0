/* The values that we use from cuda.h and cublas_api.h. They are part of the ABI, and a test compares them. */
#pragma once

enum {
    PTK_CUDA_MULTIPROCESSORS = 16,
    PTK_CUDA_CAPABILITY_MAJOR = 75,
    PTK_CUDA_CAPABILITY_MINOR = 76,
    PTK_CUDA_SHARED_PER_MULTIPROCESSOR = 81,
    PTK_CUDA_SHARED_PER_GROUP = 97, /* for a function that has asked for more than 48 KiB */
    PTK_CUDA_MAX_DYNAMIC_SHARED = 8,
    PTK_CUDA_EXTRA_END = 0,
    PTK_CUDA_MAY_START_EARLY = 6, /* programmatic stream serialisation */
};

typedef struct ptk_cuda_launch_attribute {
    int id;
    _Alignas(8) int value[16];
} ptk_cuda_launch_attribute;

typedef struct ptk_cuda_launch {
    unsigned groups[3], threads[3], shared_bytes;
    void *stream;
    const ptk_cuda_launch_attribute *attributes;
    unsigned attribute_count;
} ptk_cuda_launch;

enum {
    PTK_CUBLAS_F32 = 0,
    PTK_CUBLAS_F16 = 2,
    PTK_CUBLAS_BF16 = 14,
    PTK_CUBLAS_AS_STORED = 0,
    PTK_CUBLAS_TRANSPOSED = 1,
    PTK_CUBLAS_COMPUTE_F32 = 68,
    PTK_CUBLAS_DEFAULT_ALGORITHM = -1,
    PTK_CUBLAS_SUM_IN_F32 = 16, /* a math mode: split sums are not rounded to the output's type */
};
