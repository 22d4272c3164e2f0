#pragma once

#include "ops/image.h"

typedef struct ptk_convolution_attributes {
    int32_t extents[PTK_AXES]; /* of x */
    int32_t taps[PTK_AXES], strides[PTK_AXES], dilations[PTK_AXES];
    bool has_halo[PTK_AXES]; /* x brings its own padding along that axis */
    bool is_transposed;
    bool has_taps_first; /* the weight is [taps, inputs, outputs], as in TensorFlow */
    ptk_dtype type;      /* of y */
} ptk_convolution_attributes;

/* Along each axis, y[p] = the sum over taps t of weight[t] x[p stride + t dilation - padding]. There are zeros outside
 * x, the padding is floor(dilation (taps - 1) / 2), and y has ceil(extent / stride) pixels. With a halo there is no
 * padding, and y has the pixels whose taps all lie in x.
 *
 * The transpose adds weight[t] x[p] to y[p stride + t dilation - padding], of which there are extent * stride.
 *
 * Both operands of a product are rounded to the type of x.
 * In: images x; weight [outputs, inputs, taps], or for the transpose [inputs, outputs, taps]. Out: images y. */
extern const ptk_op ptk_op_convolution;

/* The same for each channel alone, with a weight [channels, taps], or [taps, channels]. */
extern const ptk_op ptk_op_depthwise;

/* A convolution with a cube of 2 or 3 taps that come first, and no stride or dilation, followed by ptk_op_max_pool,
 * whose outputs it has. Backward can then leave out the seven eighths of the products that the pooling makes 0. */
extern const ptk_op ptk_op_pooled_convolution;
