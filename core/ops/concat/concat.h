#pragma once

#include "ops/image.h"

/* In: two different tensors of one type, left [rows, L] and right [rows, R]. Out: both side by side, [rows, L + R]. */
extern const ptk_op ptk_op_concat;

typedef struct ptk_concat_attributes {
    int32_t extents[PTK_AXES];
} ptk_concat_attributes;

/* The same for each pixel of two images. */
extern const ptk_op ptk_op_concat_channels;
