/* A job's start and end, in one process. */
#pragma once

#include "collectives/provider.h"
#include "hal/hal.h"

typedef struct ptk_world ptk_world;

/* What lies above this layer, and is handed down. */
typedef struct ptk_machine {
    const ptk_backend *host;
    const ptk_device_library *device_library; /* or NULL */
} ptk_machine;

/* ptk_comm_create, on that machine. */
ptk_status ptk_comm_create_on(const ptk_machine *machine, const ptk_comm_options *options, ptk_comm **out);

/* Its progress thread runs. On failure *out is NULL. */
ptk_status ptk_world_create(const ptk_machine *machine, const ptk_comm_options *options, ptk_world **out);
void ptk_world_destroy(ptk_world *world);
