/* How the depthwise kernels read their operands. */
#pragma once

#include "backends/cpu/vector/convolution.h"

VECTOR_INLINE vec read_operand(const void *values, int32_t type, int32_t precision, int64_t at, int64_t left)
{
    const vec value = vec_read(values, type, at, left);
    return type == precision ? value : vec_round_to(precision, value);
}

/* Makes the types constants if all are float32. */
#define FOR_ITS_TYPES(a, statement)                                                             \
    if ((a).source_type == PTK_F32 && (a).result_type == PTK_F32 && (a).precision == PTK_F32) { \
        (a).source_type = (a).result_type = (a).precision = PTK_F32;                            \
        statement;                                                                              \
    } else {                                                                                    \
        statement;                                                                              \
    }
