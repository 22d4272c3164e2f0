#include "cli/bench/session.h"

#include "backends/registry.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/place.h"
#include "hal/address.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const HOST_MEMORY_NAMES[] = {[LIBRARY_MEMORY] = "library", [USER_MEMORY] = "user", NULL};

ptk_status parse_session(session *s, const option *first, const option *second, const char *example, bool *helped)
{
    int64_t threads;
    int memory = -1;
    s->device = "auto";
    const option shared[] = {
        {"--memory", "M", "library (the default), from ptk_comm_allocate, or user, from malloc", .choice = &memory,
         .choices = HOST_MEMORY_NAMES},
        {"--device", "D", "where the buffers lie: auto (the default) or cpu for the host, or gpu[:N]",
         .text = &s->device},
        {"--threads", "N", "has no effect: each rank works on one thread", .integer = &threads, .min = 1, .max = 4096},
        {"--csv", NULL, "CSV on standard output", .flag = &s->csv},
        {"--json", NULL, "JSON lines on standard output", .flag = &s->c->json},
        {0},
    };
    PTK_TRY(
        parse_options(s->c, (const option *[3]){first, second ? second : (option[]){{0}}, shared}, example, helped));
    if (s->csv && s->c->json)
        return ptk_fail(PTK_ERR_ARGUMENT, "--csv and --json both choose the output. Give only one");
    const bool on_host = strcmp(s->device, "auto") == 0 || strcmp(s->device, "cpu") == 0;
    if (!on_host && memory >= 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "--memory chooses a kind of host memory. Leave out that or --device %s",
                        s->device);
    s->memory = !on_host ? DEVICE_MEMORY : memory >= 0 ? memory : LIBRARY_MEMORY;
    return PTK_OK;
}

static ptk_status join_with_gpu(session *s)
{
    if (is_launched())
        return take_place(s->c, s->device, 1);
    PTK_TRY(ptk_open_chosen_device(s->device, 1, &s->c->device));
    return join_job(s->c, s->c->device);
}

static ptk_status enter_job(session *s)
{
    s->comm = s->c->comm;
    s->rank = ptk_comm_rank(s->comm);
    s->ranks = ptk_comm_size(s->comm);
    return s->memory == DEVICE_MEMORY ? ptk_queue_create(s->c->device, &s->queue) : PTK_OK;
}

ptk_status open_session_in_job(session *s)
{
    s->memory = ptk_device_describe(s->c->device)->is_accelerator ? DEVICE_MEMORY : LIBRARY_MEMORY;
    return enter_job(s);
}

ptk_status open_session(session *s)
{
    PTK_TRY(s->memory == DEVICE_MEMORY ? join_with_gpu(s) : join_job(s->c, NULL));
    PTK_TRY(enter_job(s));
    if (s->rank == 0 && s->c->device)
        tell_device(s->c->device);
    if (s->rank == 0)
        tell("provider: %s", read_variable(s->c, "choice").text);
    return PTK_OK;
}

void close_session(session *s)
{
    for (region *r = s->regions; r < s->regions + s->region_count; r++) {
        if (s->memory == LIBRARY_MEMORY)
            ptk_comm_free(s->comm, r->host);
        else
            free(r->host);
        ptk_buffer_destroy(r->buffer);
    }
    ptk_queue_destroy(s->queue);
}

const char *memory_name(const session *s)
{
    return s->memory == DEVICE_MEMORY ? "device" : HOST_MEMORY_NAMES[s->memory];
}

ptk_status allocate_region(session *s, int64_t bytes, region *out)
{
    if (s->region_count == MAX_REGIONS)
        return ptk_fail(PTK_ERR_MEMORY, "a benchmark has at most %d buffers", MAX_REGIONS);
    region *r = &s->regions[s->region_count++];
    const size_t size = (size_t)ptk_max(bytes, 1);
    if (s->memory == LIBRARY_MEMORY)
        PTK_TRY(ptk_comm_allocate(s->comm, size, &r->host));
    else
        r->host = malloc(size);
    if (!r->host)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a buffer of %" PRId64 " bytes. Choose a smaller size", bytes);
    if (s->memory == DEVICE_MEMORY)
        PTK_TRY(ptk_buffer_create(s->c->device, PTK_MEMORY_DEVICE, size, &r->buffer));
    r->address = r->buffer ? ptk_buffer_address(r->buffer) : r->host;
    *out = *r;
    return PTK_OK;
}

ptk_status publish_region(const session *s, const region *r, int64_t bytes)
{
    return r->buffer ? ptk_upload(s->queue, (ptk_view){r->buffer, 0}, r->host, (size_t)bytes) : PTK_OK;
}

ptk_status fetch_region(const session *s, const region *r, int64_t bytes)
{
    return r->buffer ? ptk_download(s->queue, r->host, (ptk_view){r->buffer, 0}, (size_t)bytes) : PTK_OK;
}

ptk_status time_slowest(const session *s, ptk_status (*work)(void *state), void *state, double *seconds)
{
    PTK_TRY(ptk_barrier(s->comm));
    const double start = ptk_seconds();
    PTK_TRY(work(state));
    const double mine = ptk_seconds() - start;
    return ptk_allreduce(s->comm, &mine, seconds, 1, PTK_FLOAT64, PTK_MAXIMUM);
}
