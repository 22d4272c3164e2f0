/* Random events of an exact size, for benchmarks. They are drawn as the PyTorch peer draws its own. */
#pragma once

#include "mlpf/batch.h"

/* Appends events whose lengths fall evenly from `elements` to `min_fill` of that. All count as padded to `elements`. */
ptk_status ptk_mlpf_add_synthetic(ptk_mlpf_batch *batch, const ptk_mlpf_config *config, int64_t events,
                                  int64_t elements, double min_fill, uint64_t seed);
