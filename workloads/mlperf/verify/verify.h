/* Reference cases of CosmoFlow and DeepCAM. docs/mlperf.md says what they hold. */
#pragma once

#include "base/verdict.h"
#include "io/tensor_list.h"
#include "mlperf/models/config.h"

enum { PTK_MLPERF_VERDICTS = 16 };

/* From the case's inputs alone, and through the models that training runs. */
ptk_status ptk_mlperf_verify_compute(ptk_mlperf_kind kind, const ptk_safetensors *reference, ptk_device *device,
                                     ptk_tensor_list *results);
ptk_status ptk_mlperf_verify_compare(ptk_mlperf_kind kind, const ptk_safetensors *reference,
                                     const ptk_tensor_list *results, ptk_verdict verdicts[PTK_MLPERF_VERDICTS],
                                     int *count);
