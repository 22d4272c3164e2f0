/* Whole collectives through NCCL or RCCL. Its communicators do not block: a call may only begin to enqueue its work,
 * and the communicator's state says when it has. An event behind that work then says when it has run. */
#include "backends/accelerator.h"
#include "backends/gpu/device.h"
#include "backends/gpu/nccl_calls.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "ops/op.h"

#include <stdio.h>
#include <string.h>

/* How long closing lets the other ranks take what was sent, and how long it lasts at most. */
static const double FLUSH_SECONDS = 1.0, CLOSE_SECONDS = 4.0, POLL_SECONDS = 0.001;

typedef enum stage { IDLE, CONNECTING, ENQUEUEING, RUNNING } stage;

typedef struct connection {
    ptk_offload offload; /* first, so that a call finds the rest */
    ptk_queue *queue;
    ptk_queue_event *event;
    void *comm;
    void *context; /* with `handle`, a copy for the thread that closes, which may outlive the device */
    int handle;
    stage stage;
    bool has_failed;
} connection;

static ptk_nccl_calls nccl;
static ptk_status load_status;
static char load_failure[PTK_MESSAGE_SIZE / 2];

#define NCCL_SYMBOL(result, member, name, parameters) {#name, &nccl.member},

static ptk_status find_library(void)
{
    static const ptk_symbol SYMBOLS[] = {PTK_NCCL_CALLS(NCCL_SYMBOL){0}};
    PTK_TRY(ptk_load_library(ptk_gpu_vendor.collectives_files, SYMBOLS));
    int version = 0;
    const int code = nccl.get_version(&version);
    if (code != PTK_NCCL_SUCCESS)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "it does not give its version: %s", nccl.explain(code));
    if (version < PTK_NCCL_LEAST_VERSION)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "its version, %d, is too old", version);
    return PTK_OK;
}

static void load_once(void)
{
    load_status = find_library();
    if (load_status != PTK_OK)
        snprintf(load_failure, sizeof load_failure, "%s", ptk_error_message());
}

static ptk_status load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    if (load_status != PTK_OK)
        return ptk_fail(load_status, "%s cannot be loaded (%s). Put release 2.14 or later on LD_LIBRARY_PATH",
                        ptk_collectives_name, load_failure);
    const char *blocking = getenv("NCCL_COMM_BLOCKING");
    if (blocking && strtol(blocking, NULL, 0) == 1)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "NCCL_COMM_BLOCKING=1 would make %s wait with no deadline. Unset it",
                        ptk_collectives_name);
    return PTK_OK;
}

static ptk_status check(int code, stage doing)
{
    static const char *const DOINGS[] = {"make an identifier", "connect the ranks", "start a collective",
                                         "run a collective"};
    if (code == PTK_NCCL_SUCCESS || code == PTK_NCCL_IN_PROGRESS)
        return PTK_OK;
    const char *warning = nccl.last_warning(NULL);
    const bool has_warning = warning && *warning, may_share_gpu = doing == CONNECTING && code == PTK_NCCL_INVALID_USAGE;
    return ptk_fail(code == PTK_NCCL_REMOTE_ERROR ? PTK_ERR_PEER : PTK_ERR_DEVICE,
                    "%s failed to %s: %s (error %d)%s%.300s. %sNCCL_DEBUG=WARN shows more, and PTK_PROVIDER=ucx or mpi "
                    "does without it",
                    ptk_collectives_name, DOINGS[doing], nccl.explain(code), code,
                    has_warning ? "; it last warned: " : "", has_warning ? warning : "",
                    may_share_gpu ? "It refuses two ranks on one GPU, so give each its own. " : "");
}

static ptk_status make_id(char id[PTK_OFFLOAD_ID_SIZE])
{
    ptk_nccl_id made;
    PTK_TRY(load());
    PTK_TRY(check(nccl.make_id(&made), IDLE));
    memcpy(id, made.bytes, sizeof made.bytes);
    return PTK_OK;
}

static bool reduces(const ptk_operation *operation)
{
    return operation->kind == PTK_ALLREDUCE || operation->kind == PTK_REDUCE_SCATTER;
}

/* Its minimum and maximum of floats drop a NaN, and it adds 16-bit types in their own precision. */
static bool takes(const ptk_offload *self, const ptk_operation *operation)
{
    (void)self;
    const ptk_type type = operation->type;
    if (!operation->on_device || !reduces(operation))
        return operation->on_device && (operation->kind == PTK_ALLGATHER || operation->kind == PTK_BROADCAST);
    if (type == PTK_INT32 || type == PTK_INT64)
        return operation->reduction != PTK_MEAN;
    return (type == PTK_FLOAT32 || type == PTK_FLOAT64) && operation->reduction == PTK_SUM;
}

static int enqueue(const connection *self, const ptk_operation *o)
{
    static const int TYPES[] = {[PTK_FLOAT32] = PTK_NCCL_FLOAT32,
                                [PTK_INT32] = PTK_NCCL_INT32,
                                [PTK_FLOAT64] = PTK_NCCL_FLOAT64,
                                [PTK_INT64] = PTK_NCCL_INT64};
    static const int RULES[] = {[PTK_SUM] = PTK_NCCL_SUM, [PTK_MINIMUM] = PTK_NCCL_MIN, [PTK_MAXIMUM] = PTK_NCCL_MAX};
    void *stream = ptk_gpu_stream(self->queue);
    if (reduces(o))
        return (o->kind == PTK_ALLREDUCE ? nccl.allreduce : nccl.reduce_scatter)(
            o->input, o->output, (size_t)o->count, TYPES[o->type], RULES[o->reduction], self->comm, stream);
    const size_t bytes = (size_t)o->count * (o->type == PTK_BYTE ? 1 : ptk_dtype_size((ptk_dtype)o->type));
    if (o->kind == PTK_ALLGATHER)
        return nccl.allgather(o->input, o->output, bytes, PTK_NCCL_UINT8, self->comm, stream);
    return nccl.broadcast(o->output, o->output, bytes, PTK_NCCL_UINT8, o->peer, self->comm, stream);
}

static ptk_status start(ptk_offload *offload, const ptk_operation *operation)
{
    connection *self = (connection *)offload;
    if (!takes(offload, operation))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s was given an operation that it does not take", offload->name);
    self->stage = ENQUEUEING;
    PTK_TRY(ptk_gpu_enter(ptk_queue_device(self->queue)));
    return check(enqueue(self, operation), ENQUEUEING);
}

static int state_of(void *comm)
{
    int state = PTK_NCCL_SUCCESS;
    const int code = nccl.get_state(comm, &state);
    return code == PTK_NCCL_SUCCESS ? state : code;
}

static ptk_status test(ptk_offload *offload, bool *ended)
{
    connection *self = (connection *)offload;
    *ended = false;
    PTK_TRY(ptk_gpu_enter(ptk_queue_device(self->queue)));
    const int state = state_of(self->comm);
    if (state != PTK_NCCL_SUCCESS)
        return check(state, self->stage);
    if (self->stage == ENQUEUEING) {
        PTK_TRY(ptk_queue_event_record(self->event, self->queue));
        self->stage = RUNNING;
    }
    bool passed = true;
    if (self->stage == RUNNING)
        PTK_TRY(ptk_queue_event_query(self->event, &passed));
    if (passed)
        self->stage = IDLE;
    *ended = passed;
    return PTK_OK;
}

/* A collective may have ended here while its last bytes still wait for the network, and an abort would drop them. */
static bool flush(void *comm)
{
    const double deadline = ptk_seconds() + FLUSH_SECONDS;
    const struct timespec pause = ptk_timespec(POLL_SECONDS);
    int state = nccl.finalize(comm);
    while (state == PTK_NCCL_IN_PROGRESS && ptk_seconds() < deadline) {
        nanosleep(&pause, NULL);
        state = state_of(comm);
    }
    return state == PTK_NCCL_SUCCESS;
}

static void *disconnect(void *argument)
{
    const connection *self = argument;
    ptk_gpu_vendor.context_enter(self->handle, self->context);
    if (!self->has_failed && flush(self->comm))
        nccl.destroy(self->comm);
    else
        nccl.abort(self->comm);
    return NULL;
}

/* Even an abort can hang, as on a network that has failed. */
static bool disconnects_in_time(connection *self)
{
    pthread_t thread;
    if (ptk_start_quiet_thread(&thread, "ptk-nccl-close", disconnect, self) != PTK_OK)
        return false;
    const struct timespec deadline = ptk_timespec(ptk_read_clock(CLOCK_REALTIME) + CLOSE_SECONDS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

static void close_connection(ptk_offload *offload, bool failed)
{
    connection *self = (connection *)offload;
    self->has_failed = failed || self->stage != IDLE;
    if (self->comm && !disconnects_in_time(self))
        return; /* the queue may never drain, so it is abandoned too */
    ptk_queue_event_destroy(self->event);
    ptk_queue_destroy(self->queue);
    free(self);
}

static ptk_status begin_to_connect(connection *self, ptk_device *device, const char *id, int rank, int size)
{
    PTK_TRY(ptk_queue_create(device, &self->queue));
    PTK_TRY(ptk_queue_event_create(device, &self->event));
    ptk_nccl_id copy;
    memcpy(copy.bytes, id, sizeof copy.bytes);
    ptk_nccl_config config = {sizeof config, PTK_NCCL_MAGIC, PTK_NCCL_LEAST_VERSION, .blocking = 0};
    return check(nccl.init(&self->comm, size, copy, rank, &config), CONNECTING);
}

static ptk_status open_connection(ptk_device *device, const char id[PTK_OFFLOAD_ID_SIZE], int rank, int size,
                                  ptk_offload **out)
{
    *out = NULL;
    if (device->backend != &ptk_backend_gpu)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s needs a GPU, but the communicator's device is the %s",
                        ptk_collectives_name, device->info.backend);
    PTK_TRY(load());
    const ptk_gpu *gpu = device->native;
    connection *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    *self = (connection){.offload = {ptk_collectives_name, takes, start, test, close_connection},
                         .context = gpu->context,
                         .handle = gpu->handle,
                         .stage = CONNECTING};
    const ptk_status status = begin_to_connect(self, device, id, rank, size);
    if (status == PTK_OK)
        *out = &self->offload;
    else
        close_connection(&self->offload, true);
    return status;
}

static const ptk_device_library LIBRARY = {ptk_collectives_name, load, make_id, open_connection};
const ptk_device_library *const ptk_gpu_collectives = &LIBRARY;
