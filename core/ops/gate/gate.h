/* Gates, entry by entry. All their tensors have one shape and type. */
#pragma once

#include "ops/op.h"

/* In: gate, open. Out: silu(gate) * open. */
extern const ptk_op ptk_op_silu_gate;

/* In: gate, open, shut. Out: elu(sigmoid(gate) * open + (1 - sigmoid(gate)) * shut). */
extern const ptk_op ptk_op_highway;
