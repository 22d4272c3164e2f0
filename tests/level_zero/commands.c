/* Immediate command lists and events. A command runs only once the host waits for an event behind it. */
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COMPUTE_ENGINES = 1, NANOSECONDS_PER_TICK = 80, QUERIES_UNTIL_READY = 3 };

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): Level Zero's header names them
struct _ze_event_handle_t {
    bool is_signalled;
    ze_command_list_handle_t signaller; /* while that is pending */
    int waiters, queries;
};

typedef struct command {
    enum { BARRIER, COPY, FILL, KERNEL, TIMESTAMP } kind;
    void *to;
    const void *from;
    size_t bytes;
    char pattern;
    ze_kernel_handle_t kernel; /* a copy */
    uint32_t groups;
    ze_event_handle_t awaited, signal;
    struct command *next;
} command;

struct _ze_command_list_handle_t {
    command *first, *last;
    bool needs_barrier;
    ze_command_list_handle_t next;
};
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

static ze_command_list_handle_t lists;

static bool lies_in(const void *address, const void *begin, size_t bytes)
{
    return (uintptr_t)address - (uintptr_t)begin < bytes;
}

bool is_pending(const void *begin, size_t bytes)
{
    bool is_used = false;
    for (ze_command_list_handle_t list = lists; list; list = list->next) {
        for (const command *c = list->first; c; c = c->next) {
            is_used |= lies_in(c->to, begin, bytes) || lies_in(c->from, begin, bytes);
            for (cl_uint a = 0; c->kernel && a < c->kernel->argument_count; a++)
                is_used |=
                    c->kernel->arguments[a].is_pointer && lies_in(c->kernel->arguments[a].value.address, begin, bytes);
        }
    }
    return is_used;
}

static void execute(const command *c)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t tick = ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) / NANOSECONDS_PER_TICK;
    if (c->kind == COPY)
        memcpy(c->to, c->from, c->bytes);
    else if (c->kind == FILL)
        memset(c->to, c->pattern, c->bytes);
    else if (c->kind == KERNEL)
        run_kernel(c->kernel, c->groups);
    else if (c->kind == TIMESTAMP)
        memcpy(c->to, &tick, sizeof tick);
}

/* NOLINTNEXTLINE(misc-no-recursion): one list waits for another */
static void run_until(ze_event_handle_t event)
{
    while (!event->is_signalled) {
        ze_command_list_handle_t list = event->signaller;
        if (!list)
            broken_rule("something waits for an event that nothing will signal");
        command *c = list->first;
        if (c->awaited) {
            run_until(c->awaited);
            c->awaited->waiters--;
        }
        execute(c);
        if (c->signal)
            *c->signal = (struct _ze_event_handle_t){.is_signalled = true, .waiters = c->signal->waiters};
        list->first = c->next;
        free(c->kernel);
        free(c);
    }
}

static ze_result_t append(ze_command_list_handle_t list, command wanted, uint32_t wait_count,
                          ze_event_handle_t *awaited)
{
    if (wait_count > 1)
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    lock_driver();
    if (list->needs_barrier && wanted.kind != BARRIER)
        broken_rule("two commands have no barrier between them, so a GPU may run them in any order");
    list->needs_barrier = wanted.kind != BARRIER;
    if (wanted.signal && (wanted.signal->is_signalled || wanted.signal->signaller))
        broken_rule("an event is signalled twice without a reset");
    if (wanted.signal)
        wanted.signal->signaller = list;
    wanted.awaited = wait_count ? *awaited : NULL;
    if (wanted.awaited)
        wanted.awaited->waiters++;
    command *c = allocate_or_die(sizeof *c);
    *c = wanted;
    *(list->first ? &list->last->next : &list->first) = c;
    list->last = c;
    unlock_driver();
    return ZE_RESULT_SUCCESS;
}

#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *awaited

static ze_result_t append_barrier(ze_command_list_handle_t list, EVENTS)
{
    return append(list, (command){BARRIER, .signal = signal}, wait_count, awaited);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from, size_t bytes, EVENTS)
{
    return append(list, (command){COPY, to, from, bytes, .signal = signal}, wait_count, awaited);
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern, size_t pattern_bytes,
                               size_t bytes, EVENTS)
{
    if (pattern_bytes != 1)
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    return append(list, (command){FILL, to, NULL, bytes, *(const char *)pattern, .signal = signal}, wait_count,
                  awaited);
}

static ze_result_t append_kernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *grid,
                                 EVENTS)
{
    if (wait_count > 1 || grid->groupCountX == 0 || grid->groupCountY != 1 || grid->groupCountZ != 1)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    ze_kernel_handle_t copy = allocate_or_die(sizeof *copy);
    *copy = *kernel;
    return append(list, (command){KERNEL, .kernel = copy, .groups = grid->groupCountX, .signal = signal}, wait_count,
                  awaited);
}

static ze_result_t append_timestamp(ze_command_list_handle_t list, uint64_t *to, EVENTS)
{
    return append(list, (command){TIMESTAMP, to, .signal = signal}, wait_count, awaited);
}

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *wanted, ze_command_list_handle_t *out)
{
    (void)context, (void)device;
    if (wanted->ordinal != COMPUTE_ENGINES)
        broken_rule("these engines only copy");
    *out = allocate_or_die(sizeof **out);
    lock_driver();
    (*out)->next = lists;
    lists = *out;
    unlock_driver();
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_list(ze_command_list_handle_t list)
{
    lock_driver();
    while (list->first) {
        command *c = list->first;
        if (c->kind != BARRIER)
            broken_rule("a command list was destroyed while it had work");
        list->first = c->next;
        free(c);
    }
    ze_command_list_handle_t *link = &lists;
    while (*link != list)
        link = &(*link)->next;
    *link = list->next;
    unlock_driver();
    free(list);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *wanted, uint32_t device_count,
                               ze_device_handle_t *devices, ze_event_pool_handle_t *out)
{
    (void)context, (void)device_count, (void)devices;
    if (!(wanted->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *out = allocate_or_die(1);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool)
{
    free(pool);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *wanted, ze_event_handle_t *out)
{
    (void)pool, (void)wanted;
    *out = allocate_or_die(sizeof **out);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t reset_event(ze_event_handle_t event)
{
    lock_driver();
    if (event->signaller || event->waiters)
        broken_rule("an event was reset or destroyed while a command list still used it");
    event->is_signalled = false;
    unlock_driver();
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_event(ze_event_handle_t event)
{
    reset_event(event);
    free(event);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t await_event(ze_event_handle_t event, uint64_t timeout)
{
    (void)timeout;
    lock_driver();
    run_until(event);
    unlock_driver();
    return ZE_RESULT_SUCCESS;
}

/* Whoever polls gets there in the end. */
static ze_result_t query_event(ze_event_handle_t event)
{
    lock_driver();
    if (event->signaller && ++event->queries >= QUERIES_UNTIL_READY)
        run_until(event);
    const bool is_ready = event->is_signalled;
    unlock_driver();
    return is_ready ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

FILL_TABLE(CommandList, command_list, .pfnCreateImmediate = create_list, .pfnDestroy = destroy_list,
           .pfnAppendBarrier = append_barrier, .pfnAppendMemoryCopy = append_copy, .pfnAppendMemoryFill = append_fill,
           .pfnAppendLaunchKernel = append_kernel, .pfnAppendWriteGlobalTimestamp = append_timestamp)
FILL_TABLE(EventPool, event_pool, .pfnCreate = create_pool, .pfnDestroy = destroy_pool)
FILL_TABLE(Event, event, .pfnCreate = create_event, .pfnDestroy = destroy_event, .pfnHostReset = reset_event,
           .pfnHostSynchronize = await_event, .pfnQueryStatus = query_event)
