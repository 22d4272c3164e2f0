/* A forked rank with a GPU. Its trials are those of the host's tests, with a twin of their memory on the device. */
#pragma once

#include "checks/trial.h"
#include "hal/hal.h"
#include "ranks/forked.h"

/* On the emulator each rank has a GPU of its own, as the real NCCL demands. */
#define DEVICE_RANK_ENVIRONMENT "PTK_EMULATOR_DEVICE_COUNT=3 PTK_EMULATOR_NCCL=exclusive PTK_EMULATOR_THREADS=1 "

enum { TWIN_BYTES = 4 << 20 };

typedef struct device_rank {
    ptk_device *device;
    ptk_queue *queue;
    ptk_buffer *twin;
    char *address; /* of the twin */
    ptk_comm *comm;
    int rank, size;
} device_rank;

/* Yields the status of ptk_comm_create. Leave in either case. */
ptk_status join_with_device(device_rank *self, ptk_comm_options options, const char *settings);
void leave_with_device(device_rank *self);

/* Checks the result, the input and the guard bands, and that the replicas of an allreduce have the same bits. */
void run_device_trial(const device_rank *self, const trial *plan, trial_mode mode);
/* In place, on whatever the twin holds. */
ptk_operation device_allreduce(const device_rank *self, ptk_type type, int64_t count);
