/* Operators that treat each channel of images alike at all pixels. The bias tells how many channels there are. */
#pragma once

#include "ops/image.h"
#include "ops/peers.h"

typedef struct ptk_channel_attributes {
    float slope; /* of the rectifier below 0: 0 for ReLU, and 1 for none */
    float epsilon;
    const ptk_peers *peers; /* optional, for batch norm, whose batch is then that of all. */
} ptk_channel_attributes;

/* y = rectifier((x - mean) / sqrt(variance + epsilon) * gain + bias + residual).
 * In: images x; optional gain; bias; optional residual like x; optional moments, the means and then the variances,
 *     without which x stays as it is. Out: y, like x. */
extern const ptk_op ptk_op_channel_map;

/* The same with the moments of all live pixels, or 0 if there are none.
 * In: x; gain; bias; optional residual. Out: y; the moments; the same with unbiased variances. */
extern const ptk_op ptk_op_batch_norm;

typedef struct ptk_running_attributes {
    float share;
} ptk_running_attributes;

/* In: no offsets; float32 x. Updates: mean = (1 - share) mean + share x. */
extern const ptk_op ptk_op_running_mean;
