/* What a rank tells all others at the start, in the job's one exchange. UCX's address follows it. */
#pragma once

#include "collectives/launch/launcher.h"
#include "collectives/variables.h"

typedef struct ptk_card {
    uint32_t protocol; /* first, so that every release can read it */
    int32_t provider, shared_memory, node_size;
    uint64_t nonce;
    uint64_t host_key; /* equal for ranks that can share memory and wake each other */
    int32_t first_core, cores;
    bool has_ucx, ucx_has_failed, ucx_shares_memory, has_fabric, allows_tcp;
    bool has_adapter; /* a fabric's, whether UCX knows it or not */
    bool peer_errors, has_device_library;
    char host[32];
} ptk_card;

_Static_assert(sizeof(ptk_card) % 8 == 0, "what follows is aligned");

/* All but what concerns UCX. */
ptk_card ptk_own_card(const ptk_comm_settings *settings);
/* Fails if a rank has another protocol or other start-up settings than this one. */
ptk_status ptk_check_cards(const ptk_cards *cards, int rank, int size);
/* Whether more ranks share this one's cores than there are of those. */
bool ptk_is_oversubscribed(const ptk_cards *cards, int rank, int size);

static inline const ptk_card *ptk_card_of(const ptk_cards *cards, int rank)
{
    return (const ptk_card *)(cards->data + (size_t)rank * cards->stride);
}
