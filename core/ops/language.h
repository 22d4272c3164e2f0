/* The language of item kernels: the part of C that CUDA, HIP and OpenCL C accept too.
 *
 * An item kernel computes item `i` of a launch. Each output has one writer, and there is no barrier, no double and no
 * library call but those below. Buffers come first, then one struct of fixed-width scalars. */
#pragma once

#if defined(__OPENCL_C_VERSION__)
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define PTK_GLOBAL __global
#define PTK_MATH(name) name
#elif defined(__HIP__) || defined(__AMDGCN__)
#include <stdint.h>
#define PTK_GLOBAL
#define PTK_MATH(name) __builtin_##name##f
#else
#include <math.h>
#include <stdint.h>
#define PTK_GLOBAL
#define PTK_MATH(name) name##f
#endif

/* On a GPU a call that is not inlined puts its arguments in memory. */
#if defined(__CUDACC__) || defined(__HIP__)
#define PTK_FUNCTION static inline __attribute__((device, always_inline))
#else
#define PTK_FUNCTION static inline
#endif

#define ptk_abs PTK_MATH(fabs)
#define ptk_exp PTK_MATH(exp)
#define ptk_fma PTK_MATH(fma)
#define ptk_log PTK_MATH(log)
#define ptk_max_float PTK_MATH(fmax)
#define ptk_sqrt PTK_MATH(sqrt)
#ifdef PTK_NO_MATH_LIBRARY
#include "ops/functions.h"
#else
#define ptk_atan2 PTK_MATH(atan2)
#define ptk_erf PTK_MATH(erf)
#define ptk_expm1 PTK_MATH(expm1)
#define ptk_sinh PTK_MATH(sinh)
#define ptk_tanh PTK_MATH(tanh)
#endif
#define PTK_FLOAT_MAX 3.402823466e38f

typedef int64_t ptk_index;

/* An optional buffer that is left out arrives as a null pointer. */
#define PTK_IN(type, name) PTK_GLOBAL const type *name
#define PTK_OUT(type, name) PTK_GLOBAL type *name
#define PTK_KERNEL(name, item, ...) PTK_FUNCTION void ptk_item_##name(const ptk_index item, __VA_ARGS__)

/* PTK_EACH_n(F) is F(0), ..., F(n - 1). Entry points spell their buffers with it. */
#define PTK_EACH_1(F) F(0)
#define PTK_EACH_2(F) PTK_EACH_1(F), F(1)
#define PTK_EACH_3(F) PTK_EACH_2(F), F(2)
#define PTK_EACH_4(F) PTK_EACH_3(F), F(3)
#define PTK_EACH_5(F) PTK_EACH_4(F), F(4)
#define PTK_EACH_6(F) PTK_EACH_5(F), F(5)
#define PTK_EACH_7(F) PTK_EACH_6(F), F(6)
#define PTK_EACH_8(F) PTK_EACH_7(F), F(7)
#define PTK_EACH_9(F) PTK_EACH_8(F), F(8)
#define PTK_EACH_10(F) PTK_EACH_9(F), F(9)
#define PTK_EACH_11(F) PTK_EACH_10(F), F(10)
#define PTK_EACH_12(F) PTK_EACH_11(F), F(11)
