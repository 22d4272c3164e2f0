/* The stages that plans are made of. */
#pragma once

#include "collectives/engine/world.h"

/* Every collective starts with one of these two. The second copies a device's input to the host, and works there. */
extern const ptk_stage ptk_stage_stay, ptk_stage_download;
/* The end of the second, and of all that works on a device. */
extern const ptk_stage ptk_stage_upload, ptk_stage_drain;

/* The whole collective in shared memory, or by the request's schedule. */
extern const ptk_stage ptk_stage_shared, ptk_stage_schedule;
/* A hierarchy whose first and last phase are in shared memory. */
extern const ptk_stage ptk_stage_node_reduce, ptk_stage_cross_nodes, ptk_stage_node_spread;
/* A barrier, in shared memory or by the schedule, shows that the ranks agree. Only then may an offload run. */
extern const ptk_stage ptk_stage_agree_shared, ptk_stage_agree_schedule, ptk_stage_queue_up, ptk_stage_offload,
    ptk_stage_divide;
/* Polls an offload that has been opened. */
extern const ptk_stage ptk_stage_connect;

/* A send or a receive, whole. */
extern const ptk_stage ptk_stage_message;

/* Whether the transport can be given addresses on the device. */
static inline bool ptk_reaches_device(const ptk_world *world)
{
    return world->link.transport->moves_device_memory && world->variables.settings.device_direct;
}
