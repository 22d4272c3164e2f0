#pragma once

#include "collectives/engine/world.h"

/* With the launcher open: exchanges cards, lays out the nodes, and picks and opens the transport. */
ptk_status ptk_wire_up(ptk_world *world, bool is_embedded);
