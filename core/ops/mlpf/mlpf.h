/* MLPF's own operators. Every tensor is float32, with the columns of ops/mlpf/columns.h. */
#pragma once

#include "ops/mlpf/columns.h"
#include "ops/op.h"

typedef struct ptk_coordinate_attributes {
    float scale;
    int32_t impact_column; /* of the eta and the phi at which a track meets the calorimeter; 0 if x lacks them */
} ptk_coordinate_attributes;

/* In: the features x.
 * Out: [rows, 3], the scale times eta, sin phi and cos phi: those of the impact, or the element's own where both of the
 *      impact's are 0. */
extern const ptk_op ptk_op_mlpf_coordinates;

typedef struct ptk_momentum_attributes {
    int32_t forms[PTK_MOMENTUM_COLUMNS];
} ptk_momentum_attributes;

/* In: the features x; the heads for pt, eta, sin phi, cos phi and energy, [rows, 2] if linear and else [rows, 1].
 * Out: the predicted momentum, each column by its head's form. The energy is that of a massless particle, which passes
 *      no gradient and is 0 where not finite, plus relu of that. */
extern const ptk_op ptk_op_mlpf_momentum;

/* Leaves out the rows that are no particles. It runs on one thread, which suits only a CPU.
 * In: int32 order [rows]; binary logits [rows, 2], which that indexes; an int32, which if 0 keeps all rows.
 * Out: what is left of the order, followed by zeros; its offsets. */
extern const ptk_op ptk_op_mlpf_select;

/* In: x, binary logits [rows, 2], class logits [rows, classes], momentum. Values that are not finite count as 0.
 * Out: particles in GeV; all zero where the binary logits say that there is none. */
extern const ptk_op ptk_op_mlpf_decode;

typedef struct ptk_loss_attributes {
    bool weighs_all_errors; /* by the target's weight, and not only those of pt and energy */
} ptk_loss_attributes;

/* In: targets, binary logits, class logits, momentum, a factor for each loss term [PTK_LOSS_TERMS], and optionally a
 *     second such factor, the task weights.
 * Out: each row's terms: binary cross-entropy, and for a particle the focal loss (gamma 2) and five squared errors. */
extern const ptk_op ptk_op_mlpf_loss;

/* In: targets, logits [rows, 2] for no and yes or [rows, 1] for yes against 0, and a factor [1].
 * Out: [rows, 1], for a particle the cross-entropy of whether it comes from pile-up. */
extern const ptk_op ptk_op_mlpf_pileup_loss;
