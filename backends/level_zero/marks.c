#include "backends/level_zero/marks.h"

#include "base/memory.h"

static void destroy_mark(const ptk_ze_gpu *gpu, ptk_ze_mark *mark)
{
    if (mark->event)
        ptk_ze.zeEventDestroy(mark->event);
    if (mark->pool)
        ptk_ze.zeEventPoolDestroy(mark->pool);
    if (mark->tick)
        ptk_ze.zeMemFree(gpu->context, mark->tick);
    free(mark);
}

static ptk_status set_up_mark(ptk_ze_gpu *gpu, ptk_ze_mark *mark)
{
    const ze_event_pool_desc_t pool = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = 1};
    const ze_event_desc_t event = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST, .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    const ze_host_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    PTK_ZE_TRY("create an event", zeEventPoolCreate(gpu->context, &pool, 1, &gpu->handle, &mark->pool));
    PTK_ZE_TRY("create an event", zeEventCreate(mark->pool, &event, &mark->event));
    PTK_ZE_TRY("create an event",
               zeMemAllocHost(gpu->context, &memory, sizeof *mark->tick, sizeof *mark->tick, (void **)&mark->tick));
    return PTK_OK;
}

ptk_status ptk_ze_add_spare_mark(ptk_ze_gpu *gpu)
{
    ptk_ze_mark *mark;
    PTK_TRY(PTK_ALLOCATE(mark, 1));
    const ptk_status status = set_up_mark(gpu, mark);
    if (status != PTK_OK) {
        destroy_mark(gpu, mark);
        return status;
    }
    mark->holders = 1;
    ptk_ze_hold(gpu, &mark, NULL);
    return PTK_OK;
}

/* NULL if none is spare. */
static ptk_ze_mark *take_spare_mark(ptk_ze_gpu *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    ptk_ze_mark *mark = gpu->spare_marks;
    if (mark)
        gpu->spare_marks = mark->next;
    pthread_mutex_unlock(&gpu->lock);
    return mark;
}

void ptk_ze_hold(ptk_ze_gpu *gpu, ptk_ze_mark **holder, ptk_ze_mark *mark)
{
    pthread_mutex_lock(&gpu->lock);
    ptk_ze_mark *dropped = *holder;
    *holder = mark;
    if (mark)
        mark->holders++;
    if (dropped && --dropped->holders == 0) {
        dropped->next = gpu->spare_marks;
        gpu->spare_marks = dropped;
    }
    pthread_mutex_unlock(&gpu->lock);
}

void ptk_ze_shorten_trail(ptk_ze_gpu *gpu, ptk_ze_trail *trail, bool all)
{
    while (trail->first && (all || ptk_ze.zeEventQueryStatus(trail->first->event) == ZE_RESULT_SUCCESS)) {
        ptk_ze_mark *passed = trail->first;
        trail->first = passed->next;
        ptk_ze_hold(gpu, &passed->awaited, NULL);
        ptk_ze_hold(gpu, &passed, NULL);
    }
}

ptk_status ptk_ze_append_mark(ptk_ze_gpu *gpu, ze_command_list_handle_t list, ptk_ze_trail *trail, ptk_ze_mark *awaited)
{
    ptk_ze_mark *mark;
    ptk_ze_shorten_trail(gpu, trail, false);
    while (!(mark = take_spare_mark(gpu)))
        PTK_TRY(ptk_ze_add_spare_mark(gpu));
    ptk_status status = ptk_ze_check(ptk_ze.zeEventHostReset(mark->event), "reset an event");
    if (status == PTK_OK)
        status = ptk_ze_check(ptk_ze.zeCommandListAppendWriteGlobalTimestamp(
                                  list, mark->tick, mark->event, awaited != NULL, awaited ? &awaited->event : NULL),
                              "record an event");
    if (status != PTK_OK) {
        destroy_mark(gpu, mark);
        return status;
    }
    mark->holders = 1;
    mark->next = NULL;
    ptk_ze_hold(gpu, &mark->awaited, awaited);
    *(trail->first ? &trail->last->next : &trail->first) = mark;
    trail->last = mark;
    return PTK_OK;
}

void ptk_ze_destroy_spare_marks(ptk_ze_gpu *gpu, int count)
{
    for (ptk_ze_mark *mark; count > 0 && (mark = take_spare_mark(gpu)); count--)
        destroy_mark(gpu, mark);
}
