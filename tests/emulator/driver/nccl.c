/* A stand-in for the part of NCCL and RCCL that the product uses, from NCCL's documentation. It works on the stand-in
 * driver, and has only communicators that do not block. */
#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/nccl_work.h"
#include "emulator/driver/settings.h"
#include "emulator/driver/streams.h"

#include <stdio.h>
#include <unistd.h>

#define DECLARE_CALL(result, member, name, parameters) result name parameters;
PTK_NCCL_CALLS(DECLARE_CALL)

/* Mistakes and failures on request have NCCL's codes where it has one of that number. */
#define NCCL_CALL(traits, call) as_result(EMU_CALL(traits, (emu_error)(call)))

enum { POLLS_TOO_EARLY = 2 };

typedef enum activity { READY, JOINING, ENQUEUEING, FINALISING, FINALISED } activity;

typedef struct communicator {
    emu_object object;
    emu_meeting meeting;
    activity activity;
    int polls;   /* of that activity */
    int error;   /* for good */
    int started; /* collectives */
    emu_collective_call call;
    emu_work work; /* while it is being enqueued */
    emu_stream *stream;
} communicator;

static char last_warning[128];

static int as_result(int error)
{
    return error <= PTK_NCCL_IN_PROGRESS ? error : PTK_NCCL_DEVICE_ERROR;
}

static int begin(communicator *comm, activity next)
{
    comm->activity = next;
    comm->polls = 0;
    return PTK_NCCL_IN_PROGRESS;
}

static int get_version(int *version)
{
    const emu_nccl_kind kind = emu_get_settings()->nccl;
    *version = kind == EMU_NCCL_OLD ? 21304 : 22809;
    return kind == EMU_NCCL_ABSENT ? PTK_NCCL_SYSTEM_ERROR : PTK_NCCL_SUCCESS;
}

static int init(void **out, int size, const ptk_nccl_id *id, int rank, const ptk_nccl_config *config)
{
    if (!config || config->magic != PTK_NCCL_MAGIC || config->size < sizeof *config ||
        config->version < PTK_NCCL_LEAST_VERSION || config->blocking != 0)
        return (int)emu_complain(EMU_INVALID_VALUE, "the emulator has only communicators that do not block");
    if (rank < 0 || rank >= size || size > EMU_MOST_RANKS)
        return (int)emu_complain(EMU_INVALID_VALUE, "it is rank %d of %d, of at most %d", rank, size, EMU_MOST_RANKS);
    emu_meeting meeting = {.rank = rank, .size = size};
    if (!emu_join_meeting(&meeting, id, emu_current_device()))
        return (int)emu_complain(EMU_INVALID_VALUE, "the identifier is not from ncclGetUniqueId");
    communicator *comm = *out = emu_create_object(EMU_COMMUNICATOR, sizeof *comm);
    comm->meeting = meeting;
    return begin(comm, JOINING);
}

static void end_joining(communicator *comm)
{
    const int rival = emu_get_settings()->nccl == EMU_NCCL_EXCLUSIVE ? emu_find_rival(&comm->meeting) : -1;
    comm->activity = READY;
    if (rival < 0)
        return;
    snprintf(last_warning, sizeof last_warning, "Duplicate GPU detected : rank %d and rank %d both on CUDA device %d",
             comm->meeting.rank, rival, comm->object.device);
    comm->error = PTK_NCCL_INVALID_USAGE;
}

/* What the real library's threads do meanwhile. */
static void advance(communicator *comm)
{
    if (comm->activity == JOINING && emu_all_have_joined(&comm->meeting)) {
        end_joining(comm);
    } else if (comm->activity == ENQUEUEING) {
        comm->error = as_result((int)emu_submit(comm->stream, &comm->work));
        comm->activity = READY;
    } else if (comm->activity == FINALISING && emu_all_have_finished(&comm->meeting)) {
        comm->activity = FINALISED;
    }
}

static int get_state(communicator *comm, int *state)
{
    EMU_TRY(emu_check_handle(comm, EMU_COMMUNICATOR));
    if (comm->polls < POLLS_TOO_EARLY)
        comm->polls++;
    else if (!comm->error)
        advance(comm);
    const bool is_busy = comm->activity != READY && comm->activity != FINALISED;
    *state = comm->error ? comm->error : is_busy ? PTK_NCCL_IN_PROGRESS : PTK_NCCL_SUCCESS;
    return PTK_NCCL_SUCCESS;
}

static emu_error check_ready(const communicator *comm)
{
    EMU_TRY(emu_check_handle(comm, EMU_COMMUNICATOR));
    if (comm->error || comm->activity != READY)
        return emu_complain(EMU_INVALID_VALUE, "the communicator is in progress, has failed, or is finalised");
    return EMU_OK;
}

/* As with the real library, a call may or may not have reached the stream when it returns. */
static int enqueue(communicator *comm, emu_collective collective, const void *input, void *output, void *stream)
{
    EMU_TRY(check_ready(comm));
    comm->call = (emu_collective_call){&comm->meeting, collective};
    comm->stream = stream;
    EMU_TRY(emu_describe_collective(&comm->call, input, output, &comm->work));
    return comm->started++ % 2 ? (int)emu_submit(stream, &comm->work) : begin(comm, ENQUEUEING);
}

static int finalize(communicator *comm)
{
    EMU_TRY(check_ready(comm));
    emu_finish_meeting(&comm->meeting);
    return begin(comm, FINALISING);
}

static int release(communicator *comm, bool aborts)
{
    EMU_TRY(emu_check_handle(comm, EMU_COMMUNICATOR));
    if (!aborts && comm->activity != FINALISED)
        emu_complain(EMU_OK, "the communicator is not finalised, so this may wait for other ranks for ever");
    emu_leave_meeting(&comm->meeting);
    emu_retire_object(&comm->object);
    return PTK_NCCL_SUCCESS;
}

int ncclGetVersion(int *version)
{
    return NCCL_CALL(EMU_STARTS, get_version(version));
}

const char *ncclGetErrorString(int code)
{
    static const char *const TEXTS[] = {"no error",
                                        "unhandled cuda error",
                                        "unhandled system error",
                                        "internal error",
                                        "invalid argument",
                                        "invalid usage",
                                        "remote process exited or there was a network error",
                                        "NCCL operation in progress"};
    return code >= 0 && code <= PTK_NCCL_IN_PROGRESS ? TEXTS[code] : "unknown result code";
}

const char *ncclGetLastError(void *comm)
{
    (void)comm;
    return last_warning;
}

int ncclGetUniqueId(ptk_nccl_id *id)
{
    return NCCL_CALL(EMU_STARTS, (emu_announce_meeting(id), PTK_NCCL_SUCCESS));
}

int ncclCommInitRankConfig(void **comm, int size, ptk_nccl_id id, int rank, ptk_nccl_config *config)
{
    *comm = NULL;
    return NCCL_CALL(EMU_IN_CONTEXT, init(comm, size, &id, rank, config));
}

/* A failure on request is one of the communicator's, and not of this call. */
int ncclCommGetAsyncError(void *comm, int *state)
{
    const int result = NCCL_CALL(EMU_IN_CONTEXT, get_state(comm, state));
    *state = result ? result : *state;
    return PTK_NCCL_SUCCESS;
}

int ncclCommFinalize(void *comm)
{
    return NCCL_CALL(EMU_IN_CONTEXT, finalize(comm));
}

int ncclCommDestroy(void *comm)
{
    return NCCL_CALL(EMU_IN_CONTEXT | EMU_RELEASES, release(comm, false));
}

int ncclCommAbort(void *comm)
{
    while (emu_get_settings()->nccl == EMU_NCCL_STUCK)
        pause();
    return NCCL_CALL(EMU_IN_CONTEXT | EMU_RELEASES, release(comm, true));
}

int ncclAllReduce(const void *input, void *output, size_t count, int type, int rule, void *comm, void *stream)
{
    const emu_collective collective = {count, PTK_ALLREDUCE, type, rule, 0};
    return NCCL_CALL(EMU_IN_CONTEXT, enqueue(comm, collective, input, output, stream));
}

int ncclReduceScatter(const void *input, void *output, size_t count, int type, int rule, void *comm, void *stream)
{
    const emu_collective collective = {count, PTK_REDUCE_SCATTER, type, rule, 0};
    return NCCL_CALL(EMU_IN_CONTEXT, enqueue(comm, collective, input, output, stream));
}

int ncclAllGather(const void *input, void *output, size_t count, int type, void *comm, void *stream)
{
    const emu_collective collective = {count, PTK_ALLGATHER, type, 0, 0};
    return NCCL_CALL(EMU_IN_CONTEXT, enqueue(comm, collective, input, output, stream));
}

int ncclBroadcast(const void *input, void *output, size_t count, int type, int root, void *comm, void *stream)
{
    const emu_collective collective = {count, PTK_BROADCAST, type, 0, root};
    return NCCL_CALL(EMU_IN_CONTEXT, enqueue(comm, collective, input, output, stream));
}
