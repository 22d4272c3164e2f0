#include "backends/synchronous.h"

#include "base/clock.h"
#include "base/memory.h"

ptk_status ptk_idle_queue_sync(ptk_queue *queue)
{
    (void)queue;
    return PTK_OK;
}

ptk_status ptk_idle_queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    (void)queue, (void)event;
    return PTK_OK;
}

ptk_status ptk_clock_event_create(ptk_queue_event *event)
{
    event->native = ptk_allocate(1, sizeof(double));
    return event->native ? PTK_OK : PTK_ERR_MEMORY;
}

void ptk_clock_event_destroy(ptk_queue_event *event)
{
    free(event->native);
}

ptk_status ptk_clock_event_record(ptk_queue_event *event, ptk_queue *queue)
{
    (void)queue;
    *(double *)event->native = ptk_seconds();
    return PTK_OK;
}

ptk_status ptk_clock_event_sync(ptk_queue_event *event)
{
    (void)event;
    return PTK_OK;
}

ptk_status ptk_clock_event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds)
{
    *seconds = *(const double *)stop->native - *(const double *)start->native;
    return PTK_OK;
}
