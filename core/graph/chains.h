/* Chains are runs of steps that treat rows apart. A device with windows takes a few rows through a whole chain at once,
 * and tensors that no other step sees then exist only for those rows. */
#pragma once

#include "graph/layout.h"
#include "hal/windows.h"

/* Groups the scheduled steps, and moves blocks from the arena to the windows' scratch. Call it before placing them. */
ptk_status ptk_find_chains(ptk_layout *layout, const ptk_device *device);
/* The steps' calls must have their views of whole tensors. `offsets` is that of the chain's. */
ptk_status ptk_run_chain(const ptk_layout *layout, const ptk_chain *chain, ptk_view offsets, ptk_queue *queue);
