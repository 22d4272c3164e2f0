/* The kernels of collectives, exactly. A value is its bits, in the low end of 64. */
#pragma once

#include "ops/reduce/kernels.h"

#include <stdbool.h>

bool is_nan_of(ptk_dtype type, uint64_t bits);
/* `second` may be NULL. */
uint64_t combine_exactly(ptk_combine_args a, uint64_t first, const uint64_t *second);
void encode_block_exactly(ptk_dtype type, const uint64_t *plain, int64_t count, uint64_t coded[PTK_SCALED_STRIDE]);
uint64_t decode_exactly(ptk_dtype type, uint64_t value, uint64_t scale);
