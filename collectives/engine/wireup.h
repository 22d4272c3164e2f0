#pragma once

#include "collectives/engine/world.h"

/* Opens the launcher, exchanges cards, lays out the nodes, and picks and opens the transport. */
ptk_status ptk_wire_up(ptk_world *world, const ptk_comm_options *options);
