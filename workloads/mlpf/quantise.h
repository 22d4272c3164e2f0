/* Inference with int8 products in the wide linear layers, and bf16 elsewhere. */
#pragma once

#include "mlpf/model.h"

/* Replaces a model on a CPU by such a one, which only predicts. Each input of a layer gets the range that it has on the
 * batch. On failure *model stays as it was. */
ptk_status ptk_mlpf_quantise(ptk_mlpf_model **model, const ptk_mlpf_batch *batch);
/* The same, on the first events of a dataset. *events is how many it took. */
ptk_status ptk_mlpf_quantise_on_data(ptk_mlpf_model **model, ptk_dataset *data, int64_t *events);
