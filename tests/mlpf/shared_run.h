/* Toy runs on forked ranks. The test itself must start no thread and open no GPU. */
#pragma once

#include "support/testing.h"

/* The tiny preset as it is, for 10 steps with a batch that no tested number of ranks divides. */
#define TEN_STEPS "'num_steps': 10, 'batch_size': 7, 'val_freq': 5, 'nvalid': 11"

typedef struct shared_run {
    int ranks;
    const char *device;      /* cpu or gpu; the ranks take the GPUs in turn */
    const char *settings;    /* as for test_settings */
    const char *environment; /* optional; NAME=value between spaces */
    const char *folder;      /* NULL makes a new one; otherwise the run there goes on */
    const char *data;        /* toy:clic by default */
    int64_t killed_at;       /* if set, the first rank is killed as it logs this step */
} shared_run;

/* Returns the folder. Unless a rank is killed, the run must end with the same bits on all ranks. */
const char *shared_train(shared_run run);

/* How far the weights of runs on different ranks may be apart. */
double shared_tolerance(const char *optimiser);
/* The weights, and each loss of the log. */
void assert_runs_agree(const char *run, const char *other, double tolerance);
