#pragma once

#include "collectives/engine/world.h"

/* A collective. Gives a new communicator NCCL or RCCL, on all ranks or on none. None is a failure only if
 * PTK_PROVIDER asks for it. */
ptk_status ptk_connect_device_offload(ptk_comm *comm);
