/* What follows MLPF's heads. Every tensor is float32, with the columns of ops/mlpf/columns.h. */
#pragma once

#include "ops/mlpf/columns.h"
#include "ops/op.h"

/* In: the features x; the heads for pt [rows, 1], eta, sin phi and cos phi [rows, 2] each, and energy [rows, 1].
 * Out: the predicted momentum. A two-column head scales and shifts the element's own value. The energy is that of a
 *      massless particle, which passes no gradient and is 0 where not finite, plus relu of its head. */
extern const ptk_op ptk_op_mlpf_momentum;

/* In: x, binary logits [rows, 2], class logits [rows, classes], momentum. Values that are not finite count as 0.
 * Out: particles in GeV; all zero where the binary logits say that there is none. */
extern const ptk_op ptk_op_mlpf_decode;

/* In: targets, binary logits, class logits, momentum, and a factor for each loss term [PTK_LOSS_TERMS].
 * Out: each row's terms: binary cross-entropy, and for a particle the focal loss (gamma 2) and five squared errors. */
extern const ptk_op ptk_op_mlpf_loss;
