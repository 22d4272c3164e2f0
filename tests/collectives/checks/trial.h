/* One collective on buffers between guard bands, held against the serial result. */
#pragma once

#include "checks/checks.h"
#include "serial/serial.h"

/* For what ranks need not agree on. */
typedef enum trial_ranks { ON_NO_RANK, ON_ALL_RANKS, ON_SOME_RANKS, TRIAL_RANKS_COUNT } trial_ranks;
typedef enum trial_mode { BLOCKING, NON_BLOCKING, PERSISTENT, TRIAL_MODE_COUNT } trial_mode;
enum { MAX_TRIALS_IN_FLIGHT = 4 };

typedef struct trial {
    serial_case what; /* its size is the communicator's */
    const char *algorithm;
    trial_ranks in_library_memory, in_place;
} trial;

/* Library memory for the buffers of trials. */
typedef struct trial_arena {
    ptk_comm *comm;
    char *memory;
    size_t size, used;
} trial_arena;

/* A collective. With 0 bytes, trials must keep to users' memory. */
trial_arena open_arena(ptk_comm *comm, size_t bytes);
void close_arena(trial_arena *arena);

/* Unless blocking, they are all in flight at once. Beyond each result, it checks that inputs and guard bands are
 * untouched, that all ranks have the same bits, and that rounded results repeat. */
void run_trials(trial_arena *arena, const trial *trials, int count, trial_mode mode);
/* Blocking, on users' memory, and with no other collective. */
void run_plain_trial(ptk_comm *comm, ptk_operation_kind kind, int64_t count, const char *algorithm);

/* The steps of a trial, for checks that run the operation in their own way. */
typedef struct staged_trial {
    trial plan;
    ptk_operation operation;
    int64_t *counts;
    char *block, *original; /* guard, input, guard, output, guard; and that as it was */
    size_t block_bytes, output_bytes;
    int rank;
    bool owns_block, is_in_place;
} staged_trial;

void stage_trial(trial_arena *arena, const trial *plan, staged_trial *out);
void verify_trial(const staged_trial *staged, const char *how);
void release_trial(staged_trial *staged);
