/* Operators that take several pixels of an image for one. */
#pragma once

#include "ops/image.h"

typedef struct ptk_pixel_attributes {
    int32_t extents[PTK_AXES]; /* of the larger image */
    ptk_dtype type;            /* of that, if it is the output */
} ptk_pixel_attributes;

/* The largest value in each cube of 2 x 2 x 2, or NaN if it has one. The gradient goes to the first such in scan order.
 * In: images x, with even extents. Out: y; in training, bf16 like y, the number of that corner. */
extern const ptk_op ptk_op_max_pool;

/* In: images x. Out: float32 images of one pixel, their means. */
extern const ptk_op ptk_op_pixel_mean;

/* In: float32 images of one pixel. Out: images that have it everywhere. */
extern const ptk_op ptk_op_pixel_spread;
