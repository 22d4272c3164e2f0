/* Sums the ranks' gradients, bucket by bucket while backward goes on. */
#pragma once

#include "train/recipe.h"
#include "train/shard.h"

typedef struct ptk_exchange ptk_exchange;

/* A collective of several ranks. It lends the parameters their gradients and buckets, so it comes before their first
 * plan for training, and no such plan runs after it is destroyed. Destroy *out also if this fails. */
ptk_status ptk_exchange_create(const ptk_crew *crew, const ptk_recipe *recipe, ptk_parameters *parameters,
                               const ptk_gradient_progress *flops, ptk_queue *queue, ptk_exchange **out);
/* Needs no other rank. Accepts NULL. */
void ptk_exchange_destroy(ptk_exchange *exchange);
/* NULL unless the optimiser is sharded. A rank then gets only its own pieces of the sum. */
const ptk_shard *ptk_exchange_shard(const ptk_exchange *exchange);

/* A step makes these calls in this order. */

/* As `hand_on` of a plan's run: the next bucket leaves once the queue gets here. It does not wait. */
ptk_status ptk_exchange_offer(void *exchange, int bucket);
/* Sends all that is left, waiting for the queue. Without loss scaling, it tells if this rank's gradients were finite.
 */
ptk_status ptk_exchange_flush(ptk_exchange *exchange, bool *were_finite);
/* Waits for the other ranks. Later work on the queue finds the sums. */
ptk_status ptk_exchange_await(ptk_exchange *exchange);
/* Only with shards, after the optimiser's step: gives all ranks all new weights. */
ptk_status ptk_exchange_spread_weights(ptk_exchange *exchange);
