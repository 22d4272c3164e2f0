#pragma once

#include "ops/op.h"

/* In: float32 logits [rows, classes]; int32 labels [rows], each below `classes`; float32 scale [1].
 * Out: float32 [rows, 1], scale * (ln sum exp(logits) - the label's logit). */
extern const ptk_op ptk_op_cross_entropy;
