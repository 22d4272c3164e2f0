/* Writes a batch into a network's inputs, with all the offsets and orders that follow from it. */
#pragma once

#include "graph/plan.h"
#include "mlpf/batch.h"
#include "mlpf/network/network.h"

/* What each loss term is divided by: the batch's elements, or its particles. */
int64_t ptk_mlpf_loss_count(const ptk_mlpf_batch *batch, int term);

/* The batch must fit the network's capacity. */
void ptk_mlpf_feed(const ptk_mlpf_network *network, const ptk_plan *plan, const ptk_mlpf_config *config,
                   const ptk_mlpf_batch *batch);
