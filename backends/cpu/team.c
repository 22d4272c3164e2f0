#include "backends/cpu/team.h"

#include "backends/cpu/windows.h"
#include "base/arithmetic.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20 };

ptk_status ptk_allocate_aligned(size_t bytes, void **out)
{
    const bool huge = bytes >= HUGE_PAGE;
    if (posix_memalign(out, huge ? HUGE_PAGE : PAGE, bytes ? bytes : 1)) {
        *out = NULL;
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate %.0f MB. Use a smaller batch or model", (double)bytes / 1e6);
    }
    if (huge)
        madvise(*out, bytes, MADV_HUGEPAGE); /* only a hint */
    return PTK_OK;
}

ptk_status ptk_team_start(ptk_team *team, const ptk_host_threads *threads)
{
    *team = (ptk_team){.threads = threads->count};
    if (threads->lent)
        return ptk_pool_borrow(threads->count, threads->lent, threads->context, &team->pool);
    return ptk_pool_create(threads->count, &team->pool);
}

void ptk_team_stop(ptk_team *team)
{
    ptk_team_drop_desks(team);
    ptk_pool_destroy(team->pool);
    free(team->shared.memory);
    free(team->private_parts.memory);
}

ptk_status ptk_reserve_scratch(ptk_scratch *scratch, size_t bytes)
{
    if (scratch->memory && bytes <= scratch->bytes)
        return PTK_OK;
    free(scratch->memory);
    void *memory;
    const ptk_status status = ptk_allocate_aligned(bytes, &memory);
    *scratch = (ptk_scratch){memory, memory ? bytes : 0};
    return status;
}

ptk_status ptk_team_reserve_as(ptk_team *team, const ptk_team *other)
{
    PTK_TRY(ptk_reserve_scratch(&team->shared, other->shared.bytes));
    return ptk_reserve_scratch(&team->private_parts, other->private_parts.bytes);
}

ptk_status ptk_shared_scratch(const ptk_cpu_call *call, int64_t count, float **out)
{
    PTK_TRY(ptk_reserve_scratch(&call->team->shared, (size_t)count * sizeof(float)));
    *out = (float *)call->team->shared.memory;
    return PTK_OK;
}

typedef struct task_list {
    ptk_task task;
    const void *job;
    char *scratch;
    size_t scratch_stride;
} task_list;

static void run_task(const void *context, int64_t task, int thread)
{
    const task_list *list = context;
    list->task(list->job, task, (float *)(list->scratch + (size_t)thread * list->scratch_stride));
}

ptk_status ptk_run_tasks(const ptk_cpu_call *call, int64_t count, int64_t scratch_count, ptk_task task, const void *job)
{
    ptk_team *team = call->team;
    const size_t stride = (size_t)ptk_round_up(scratch_count * (int64_t)sizeof(float), PAGE);
    PTK_TRY(ptk_reserve_scratch(&team->private_parts, stride * (size_t)team->threads));
    ptk_pool_run(team->pool, count, run_task, &(task_list){task, job, team->private_parts.memory, stride});
    return PTK_OK;
}

typedef struct range_list {
    ptk_range_task task;
    const void *job;
    int64_t count, grain;
} range_list;

static void run_range(const void *context, int64_t task, int thread)
{
    (void)thread;
    const range_list *list = context;
    list->task(list->job, task * list->grain, ptk_min(list->count, (task + 1) * list->grain));
}

ptk_status ptk_run_ranges(const ptk_cpu_call *call, int64_t count, int64_t grain, ptk_range_task task, const void *job)
{
    ptk_pool_run(call->team->pool, ptk_ceil_div(count, grain), run_range, &(range_list){task, job, count, grain});
    return PTK_OK;
}
