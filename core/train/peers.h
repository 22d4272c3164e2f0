/* Lets operators work across ranks, by way of the host. */
#pragma once

#include "ops/peers.h"
#include "train/crew.h"

typedef struct ptk_peer_group {
    ptk_crew crew;
    ptk_peers peers;
} ptk_peer_group;

/* A collective. Each `size` ranks in a row form a group. It must stay where it is; release it also if this fails. */
ptk_status ptk_peer_group_form(ptk_peer_group *group, const ptk_crew *all, int size);
/* Accepts all zeros. */
void ptk_peer_group_release(ptk_peer_group *group);
