/* Grows a model's plans to fit its batches, within the device's memory. */
#pragma once

#include "mlpf/model.h"

/* Leaves a plan for the task that the batch fits. When memory is short it gives up spare rows and the other tasks'
 * plans. If even that fails, the message names a batch size that fits. */
ptk_status ptk_mlpf_make_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);
void ptk_mlpf_drop_plans(ptk_mlpf_model *model);
