/* cuBLAS's own header, which then checks the stand-in's prototypes. A minimal toolkit lacks it, so there the values are
 * those of cuBLAS's documentation, "cuBLAS Datatypes Reference". */
#pragma once

#ifdef EMU_HAS_CUBLAS_HEADER
#include <cublas_v2.h>
#else
#include <driver_types.h>
#include <library_types.h>

typedef struct cublasContext *cublasHandle_t;
typedef enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
} cublasStatus_t;
typedef enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 } cublasOperation_t;
typedef enum { CUBLAS_DEFAULT_MATH = 0, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 } cublasMath_t;
typedef enum { CUBLAS_COMPUTE_32F = 68 } cublasComputeType_t;
typedef enum { CUBLAS_GEMM_DEFAULT = -1 } cublasGemmAlgo_t;
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#endif
