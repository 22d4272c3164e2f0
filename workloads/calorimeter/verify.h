/* The acceptance test: fits a case's digis in every configuration, and compares. */
#pragma once

#include "base/verdict.h"
#include "calorimeter/digis.h"
#include "io/tensor_list.h"

enum { PTK_MAX_FIT_VERDICTS = 28 };

/* Adds the results under the reference's names and shapes. */
ptk_status ptk_calorimeter_verify_compute(const ptk_digis *digis, ptk_device *device, ptk_tensor_list *results);
/* Judges the expected tensors that the case has. One of another type or shape fails it. */
ptk_status ptk_calorimeter_verify_compare(const ptk_digis *digis, const ptk_tensor_list *results,
                                          ptk_verdict verdicts[PTK_MAX_FIT_VERDICTS], int *count);
