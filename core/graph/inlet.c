#include "graph/inlet.h"

size_t ptk_inlet_device_bytes(const ptk_device *device, size_t bytes)
{
    return ptk_device_describe(device)->is_accelerator ? bytes : 0;
}

ptk_status ptk_inlet_start(ptk_inlet *inlet, ptk_queue *queue, size_t bytes)
{
    ptk_device *device = ptk_queue_device(queue);
    *inlet = (ptk_inlet){.queue = queue, .bytes = bytes};
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        PTK_TRY(ptk_staging_reserve(&inlet->stagings[s], device, bytes));
    if (!ptk_inlet_device_bytes(device, bytes))
        return PTK_OK;
    PTK_TRY(ptk_queue_create(device, &inlet->upload_queue));
    PTK_TRY(ptk_queue_event_create(device, &inlet->landing_emptied));
    PTK_TRY(ptk_queue_event_record(inlet->landing_emptied, queue));
    return ptk_buffer_create(device, PTK_MEMORY_DEVICE, bytes, &inlet->landing);
}

void ptk_inlet_release(ptk_inlet *inlet)
{
    ptk_queue_destroy(inlet->upload_queue);
    ptk_queue_event_destroy(inlet->landing_emptied);
    ptk_buffer_destroy(inlet->landing);
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        ptk_staging_release(&inlet->stagings[s]);
    *inlet = (ptk_inlet){0};
}

ptk_status ptk_inlet_advance(ptk_inlet *inlet)
{
    inlet->current = (inlet->current + 1) % PTK_RUNS_IN_FLIGHT;
    return ptk_staging_await(&inlet->stagings[inlet->current]);
}

void *ptk_inlet_host(const ptk_inlet *inlet)
{
    return ptk_staging_host(&inlet->stagings[inlet->current]);
}

ptk_status ptk_inlet_deliver(ptk_inlet *inlet, ptk_view to)
{
    ptk_staging *staging = &inlet->stagings[inlet->current];
    if (!inlet->landing)
        return ptk_staging_send(staging, inlet->queue, to, inlet->bytes);
    const ptk_view landing = {inlet->landing, 0};
    PTK_TRY(ptk_queue_wait(inlet->upload_queue, inlet->landing_emptied));
    PTK_TRY(ptk_staging_send(staging, inlet->upload_queue, landing, inlet->bytes));
    PTK_TRY(ptk_queue_wait(inlet->queue, staging->copied));
    PTK_TRY(ptk_copy(inlet->queue, to, landing, inlet->bytes));
    return ptk_queue_event_record(inlet->landing_emptied, inlet->queue);
}
