/* A pool of threads that share out numbered tasks. Idle threads spin briefly and then sleep. */
#pragma once

#include "base/status.h"

#include <partikern/device.h>

#include <stdint.h>

/* What threads write lies this far apart: twice a cache line, since processors fetch them in pairs. */
enum { PTK_APART = 128 };

typedef struct ptk_pool ptk_pool;

/* `thread` is below the pool's size, and no two tasks run with the same one at once. */
typedef void (*ptk_pool_task)(const void *context, int64_t task, int thread);

/* The caller of ptk_pool_run is one of the `threads`. */
ptk_status ptk_pool_create(int threads, ptk_pool **out);
/* Starts no thread. A run is up to `threads` shares of the lent loop, which each take tasks until none is left. */
ptk_status ptk_pool_borrow(int threads, ptk_parallel_for lent, void *context, ptk_pool **out);
void ptk_pool_destroy(ptk_pool *pool);

/* Runs tasks 0 to count - 1, with subnormal numbers flushed to zero. Each thread starts on an even share of successive
 * tasks, in order, and then helps the others. So from one kernel to the next it mostly meets the same rows, which are
 * in its cache and which it touched first. The call waits for the tasks and not for the threads, so one that has lost
 * its core holds nobody up. One caller at a time. */
void ptk_pool_run(ptk_pool *pool, int64_t count, ptk_pool_task task, const void *context);
