/* JEDI-net in float64, edge by edge and slot by slot, with none of the product's shortcuts. */
#pragma once

#include "io/tensor_list.h"
#include "jedinet/config.h"

/* To a case with `w.<name>`, `x` and `label`, adds E, Ebar, O, logits, loss and `grad.<name>`. */
void solve_in_float64(const ptk_jedinet_config *config, ptk_tensor_list *tensors);
