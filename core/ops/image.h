/* Operators on images take a row for each sample: [rows, depth, height, width, channels]. A flat image has a depth
 * of 1. They go by their attributes and the number of values in a row, so a matrix will do. */
#pragma once

#include "ops/op.h"

enum { PTK_AXES = 3 };

static inline ptk_shape ptk_images(ptk_dtype type, int64_t rows, const int32_t extents[PTK_AXES], int64_t channels)
{
    return (ptk_shape){type, 5, {rows, extents[0], extents[1], extents[2], channels}};
}

static inline int64_t ptk_count_pixels(const int32_t extents[PTK_AXES])
{
    return (int64_t)extents[0] * extents[1] * extents[2];
}

/* Fails unless input 1 is floats, and each of its rows has some channels for so many pixels. */
ptk_status ptk_expect_images(const ptk_call *call, int64_t pixels);
