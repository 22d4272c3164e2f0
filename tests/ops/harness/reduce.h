/* The kernels of collectives against their reference, bit for bit but for which NaN they give. */
#pragma once

#include "hal/hal.h"

void check_combine(ptk_queue *queue, bool is_thorough);
void check_scaled_coding(ptk_queue *queue, bool is_thorough);
