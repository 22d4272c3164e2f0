/* The acceptance test: computes all that a reference case can hold from its weights and inputs, and compares. */
#pragma once

#include "base/verdict.h"
#include "mlpf/model.h"
#include "train/weights.h"

/* Start from all zeros. */
typedef struct ptk_mlpf_verification {
    ptk_mlpf_model *model;
    ptk_mlpf_batch batch;
    int64_t padded_length;
    ptk_tensor_list results; /* under the reference's names and shapes; padded rows are zero */
} ptk_mlpf_verification;

/* `overrides` is as for ptk_mlpf_model_load. */
ptk_status ptk_mlpf_verify_compute(ptk_mlpf_verification *verification, const ptk_safetensors *reference,
                                   const json_t *overrides, ptk_device *device);
void ptk_mlpf_verification_release(ptk_mlpf_verification *verification);

enum { PTK_VERIFY_GROUPS = 10 };

/* Judges the expected tensors that the case has. One that was not computed, or not in that shape, fails the case. */
ptk_status ptk_mlpf_verify_compare(const ptk_mlpf_verification *verification, const ptk_safetensors *reference,
                                   ptk_verdict verdicts[PTK_VERIFY_GROUPS]);
