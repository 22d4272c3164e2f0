/* Where the public API meets the backends of this build. */
#include "backends/cpu/backend.h"
#include "backends/registry.h"
#include "collectives/engine/startup.h"

ptk_status ptk_comm_create(const ptk_comm_options *options, ptk_comm **out)
{
    return ptk_comm_create_on(&(ptk_machine){&ptk_backend_cpu, ptk_accelerator_collectives()}, options, out);
}
