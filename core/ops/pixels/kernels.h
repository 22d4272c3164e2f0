#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_PIXELS_KERNELS(X)                  \
    X(max_pool_forward, 4, ptk_max_pool_args)  \
    X(max_pool_backward, 4, ptk_max_pool_args) \
    X(sum_pixels, 3, ptk_pixel_args)           \
    X(spread_pixels, 3, ptk_pixel_args)

enum { PTK_POOL_CORNERS = 8 };

typedef struct ptk_max_pool_args {
    ptk_rows rows;
    int32_t depth, height, width; /* of y */
    int32_t channels, type, add;
} ptk_max_pool_args;

PTK_FUNCTION ptk_index ptk_count_pooled(PTK_IN(int32_t, offsets), ptk_max_pool_args a)
{
    return ptk_live_rows(offsets, a.rows) * a.depth * a.height * a.width;
}

/* Where the channels of x start, at the first corner of the cube of a pixel of y. */
PTK_FUNCTION ptk_index ptk_find_cube(ptk_max_pool_args a, ptk_index pixel)
{
    const ptk_index line = pixel / a.width, plane = line / a.height;
    return 2 * ((2 * plane * a.height + line % a.height) * 2 * a.width + pixel % a.width) * a.channels;
}

/* From the first, in scan order. */
PTK_FUNCTION ptk_index ptk_step_to_corner(ptk_max_pool_args a, int corner)
{
    return (((ptk_index)(corner / 4) * 2 * a.height + corner / 2 % 2) * 2 * a.width + corner % 2) * a.channels;
}

typedef struct ptk_maximum {
    float top;
    int corner;
} ptk_maximum;

/* Corners come in order. The first wins a tie, and NaN always wins. */
PTK_FUNCTION ptk_maximum ptk_challenge(ptk_maximum so_far, float value, int corner)
{
    if (corner == 0 || value > so_far.top || value != value) {
        so_far.top = value;
        so_far.corner = corner;
    }
    return so_far;
}

/* Item i is an entry of y, here and in backward. */
PTK_KERNEL(max_pool_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_OUT(void, y), PTK_OUT(void, corners),
           ptk_max_pool_args a)
{
    if (i / a.channels >= ptk_count_pooled(offsets, a))
        return;
    const ptk_index first = ptk_find_cube(a, i / a.channels) + i % a.channels;
    ptk_maximum found = {0.0f, 0};
    for (int corner = 0; corner < PTK_POOL_CORNERS; corner++)
        found = ptk_challenge(found, ptk_load(x, a.type, first + ptk_step_to_corner(a, corner)), corner);
    ptk_store(y, a.type, i, found.top);
    ptk_put(corners, PTK_BF16, i, (float)found.corner, 0);
}

PTK_KERNEL(max_pool_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, corners), PTK_IN(void, dy), PTK_OUT(void, dx),
           ptk_max_pool_args a)
{
    if (i / a.channels >= ptk_count_pooled(offsets, a))
        return;
    const ptk_index first = ptk_find_cube(a, i / a.channels) + i % a.channels;
    const int chosen = (int)ptk_load(corners, PTK_BF16, i);
    for (int corner = 0; corner < PTK_POOL_CORNERS; corner++)
        ptk_put(dx, a.type, first + ptk_step_to_corner(a, corner), corner == chosen ? ptk_load(dy, a.type, i) : 0.0f,
                a.add);
}

/* Between images and one float32 pixel for each. */
typedef struct ptk_pixel_args {
    ptk_rows rows;
    int64_t pixels, channels;
    float factor;
    int32_t type, add;
} ptk_pixel_args;

/* Item i is an entry of `to`, in both. */
PTK_KERNEL(sum_pixels, i, PTK_IN(int32_t, offsets), PTK_IN(void, from), PTK_OUT(float, to), ptk_pixel_args a)
{
    const ptk_index row = i / a.channels;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    float sum = 0.0f;
    for (ptk_index pixel = row * a.pixels; pixel < (row + 1) * a.pixels; pixel++)
        sum += ptk_load(from, a.type, pixel * a.channels + i % a.channels);
    ptk_put(to, PTK_F32, i, a.factor * sum, a.add);
}

PTK_KERNEL(spread_pixels, i, PTK_IN(int32_t, offsets), PTK_IN(float, from), PTK_OUT(void, to), ptk_pixel_args a)
{
    const ptk_index row = i / (a.pixels * a.channels);
    if (row < ptk_live_rows(offsets, a.rows))
        ptk_put(to, a.type, i, a.factor * from[row * a.channels + i % a.channels], a.add);
}
