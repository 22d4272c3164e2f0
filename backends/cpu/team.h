/* What a CPU kernel works with: its launch, the threads, and scratch memory that only ever grows. */
#pragma once

#include "backends/cpu/pool.h"
#include "hal/hal.h"

#include <stddef.h>
#include <string.h>

typedef struct ptk_scratch {
    char *memory;
    size_t bytes;
} ptk_scratch;

ptk_status ptk_reserve_scratch(ptk_scratch *scratch, size_t bytes);

typedef struct ptk_desk ptk_desk;

typedef struct ptk_team {
    ptk_pool *pool;
    int threads;
    ptk_scratch shared, private_parts;
    ptk_desk *desks; /* for windows: one for each thread, once they are needed */
} ptk_team;

ptk_status ptk_team_start(ptk_team *team, const ptk_host_threads *threads);
void ptk_team_stop(ptk_team *team);
/* Makes its scratch as large as the other's. */
ptk_status ptk_team_reserve_as(ptk_team *team, const ptk_team *other);

/* Aligned for any vector, on huge pages if it is large, and not cleared. Release it with free(). */
ptk_status ptk_allocate_aligned(size_t bytes, void **out);

typedef struct ptk_cpu_call {
    ptk_team *team;
    int64_t items;
    void *const *buffers;
    const void *args;
    const ptk_view *views; /* of the buffers */
} ptk_cpu_call;

typedef ptk_status (*ptk_cpu_kernel)(const ptk_cpu_call *call);

/* Fills a struct whose first members are the kernel's buffers, in order, followed by its arguments as `a`. */
#define PTK_BIND(job, call)                                                        \
    (memcpy(&(job), (call)->buffers, (size_t)((char *)&(job).a - (char *)&(job))), \
     memcpy(&(job).a, (call)->args, sizeof(job).a))

/* Floats that all tasks of this launch see. */
ptk_status ptk_shared_scratch(const ptk_cpu_call *call, int64_t count, float **out);

/* Each task gets `scratch_count` floats of its own. */
typedef void (*ptk_task)(const void *job, int64_t task, float *scratch);
ptk_status ptk_run_tasks(const ptk_cpu_call *call, int64_t count, int64_t scratch_count, ptk_task task,
                         const void *job);

/* Cuts 0 .. count - 1 into ranges of `grain`. */
typedef void (*ptk_range_task)(const void *job, int64_t begin, int64_t end);
ptk_status ptk_run_ranges(const ptk_cpu_call *call, int64_t count, int64_t grain, ptk_range_task task, const void *job);

/* A grain for work that streams through memory: enough values to hide the cost of claiming a task. */
enum { PTK_STREAM_GRAIN = 16384 };

static inline int64_t ptk_row_grain(int64_t cols)
{
    return (PTK_STREAM_GRAIN + cols - 1) / cols;
}
