/* Grows a model's plans to fit its batches, within the device's memory. */
#pragma once

#include "mlpf/model.h"

bool ptk_mlpf_has_room(const ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);
/* Each leaves a plan for the task with that much room. */
ptk_status ptk_mlpf_reserve(ptk_mlpf_model *model, ptk_mlpf_capacity least, ptk_mlpf_task task);
ptk_status ptk_mlpf_make_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);
/* For when memory is short: the same with no spare rows, and with no other task's plan beside it. */
ptk_status ptk_mlpf_make_least_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);
/* For when even that was too much. It fails, with a message that names a batch size that fits. */
ptk_status ptk_mlpf_explain_shortage(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);
void ptk_mlpf_drop_plans(ptk_mlpf_model *model);
/* Adds the operations of a pass for training on one event, without making its plan. */
ptk_status ptk_mlpf_count_training(ptk_mlpf_model *model, int64_t length, ptk_gradient_progress *flops);
