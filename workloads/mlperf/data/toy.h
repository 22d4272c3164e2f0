/* Toy samples that the models can learn, of any size. They imitate neither a universe nor the weather. */
#pragma once

#include "mlperf/data/sample.h"

void ptk_draw_toy_sample(const ptk_mlperf_config *config, bool is_validation, int64_t index, ptk_stored_sample sample);
/* As ptk_read_range gives it. */
void ptk_toy_range(const ptk_mlperf_config *config, float *range);
