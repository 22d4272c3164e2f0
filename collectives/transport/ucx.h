/* The transport over UCX, which is loaded at run time. */
#pragma once

#include "collectives/launch/launcher.h"
#include "collectives/provider.h"
#include "collectives/variables.h"

/* What UCX found on this node, as far as UCX_TLS and UCX_NET_DEVICES let it. */
typedef struct ptk_ucx_reach {
    bool shared_memory;
    bool fabric; /* any network but TCP */
} ptk_ucx_reach;

/* Fails with PTK_ERR_UNSUPPORTED where the build or the machine has no UCX, and otherwise if UCX does not start.
 * `variables` must outlive it. */
ptk_status ptk_ucx_open(int expected_size, bool has_device, ptk_variables *variables, ptk_transport **out,
                        ptk_ucx_reach *reach);
/* What the other ranks need to connect to this one. It lasts as long as the transport. */
const void *ptk_ucx_address(const ptk_transport *transport, size_t *bytes);
/* Each card has that at `offset`, a multiple of 8. Both must outlive the transport. No connection is made yet. */
ptk_status ptk_ucx_meet(ptk_transport *transport, int rank, const ptk_cards *cards, size_t offset,
                        const ptk_topology *topology, bool shares_memory);
