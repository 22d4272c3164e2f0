/* Follows a run: its schedule, its quality, its clock and its log. */
#pragma once

#include "mlperf/training.h"

/* Fills in the trainable's members for those. */
void ptk_appoint_referee(ptk_mlperf_training *training);
bool ptk_is_target_met(const ptk_mlperf_training *training);
