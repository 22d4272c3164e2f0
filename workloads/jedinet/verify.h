/* A reference case: weights `w.<name>`, jets `x` and `label`, and optionally what they should give. */
#pragma once

#include "base/verdict.h"
#include "hal/hal.h"
#include "io/tensor_list.h"

enum { PTK_JEDINET_VERDICTS = 4 };

/* Adds E, Ebar, O, logits, loss and grad.<name>, from the model that training runs. */
ptk_status ptk_jedinet_verify_compute(const ptk_safetensors *reference, ptk_device *device, ptk_tensor_list *results);
ptk_status ptk_jedinet_verify_compare(const ptk_safetensors *reference, const ptk_tensor_list *results,
                                      ptk_verdict verdicts[PTK_JEDINET_VERDICTS]);
