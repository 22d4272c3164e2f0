/* Takes the place of the transport in a build without UCX's headers. */
#include "collectives/transport/ucx.h"

ptk_status ptk_ucx_open(int expected_size, bool has_device, ptk_variables *variables, ptk_transport **out,
                        ptk_ucx_reach *reach)
{
    (void)expected_size, (void)has_device, (void)variables, (void)reach;
    *out = NULL;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "this build has no UCX (install libucx-dev, and build again)");
}

const void *ptk_ucx_address(const ptk_transport *transport, size_t *bytes)
{
    *bytes = 0;
    return transport;
}

ptk_status ptk_ucx_meet(ptk_transport *transport, int rank, const ptk_cards *cards, size_t offset,
                        const ptk_topology *topology, bool shares_memory)
{
    (void)transport, (void)rank, (void)cards, (void)offset, (void)topology, (void)shares_memory;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "this build has no UCX");
}
