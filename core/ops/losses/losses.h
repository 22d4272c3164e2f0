#pragma once

#include "ops/op.h"

/* In: float32 logits [rows, classes]; int32 labels [rows], each below `classes`; float32 scale [1].
 * Out: float32 [rows, 1], scale * (ln sum exp(logits) - the label's logit). */
extern const ptk_op ptk_op_cross_entropy;

/* The same for each pixel of images, times a weight for its label, and summed over parts of PTK_ENTROPY_PIXELS.
 * In: float32 logits [rows, pixels * classes]; int32 labels [rows, pixels]; scale; float32 weights [classes].
 * Out: float32 [rows, parts]; int32 [rows, parts * classes * classes], which counts a part's pixels by their label and
 *      then by their first largest logit. */
extern const ptk_op ptk_op_pixel_entropy;

typedef struct ptk_squared_error_attributes {
    float bound; /* positive */
} ptk_squared_error_attributes;

/* In: float32 z; targets like z; scale.
 * Out: float32 [rows, 1], scale * the sum of (prediction - target)^2; the predictions, bound * tanh(z). */
extern const ptk_op ptk_op_squared_error;

typedef struct ptk_penalty_attributes {
    float factor;
} ptk_penalty_attributes;

/* In: float32 losses [rows, 1]; float32 weights; scale. Out: losses + scale * factor * the sum of weights^2. */
extern const ptk_op ptk_op_weight_penalty;
