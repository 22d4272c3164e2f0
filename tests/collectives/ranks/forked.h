/* Ranks that are children of the test, and find each other through an all-gather of their own. */
#pragma once

#include "ranks/job.h"

#include <partikern/comm.h>

enum { MAX_TEST_RANKS = 32 };

/* `options` are for ptk_comm_create, and have the rank and the size. */
typedef void (*rank_body)(ptk_comm_options options, const void *argument);

/* The test itself must have started no thread and opened no GPU. `environment` has NAME=value between spaces.
 * A rank that fails ends the others, unless SIGKILL ended it. */
void start_forked_ranks(test_job *job, int size, const char *environment, rank_body body, const void *argument);
/* Fails the test, with all that the ranks printed, unless each returns from `body` and exits cleanly. */
void run_forked_ranks(int size, const char *environment, rank_body body, const void *argument);
