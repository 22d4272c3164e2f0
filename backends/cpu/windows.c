/* Each thread starts on its own share of the rows, the same in every run, and then helps with the others'. */
#include "backends/cpu/windows.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "hal/address.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Weights pass through the cache once for each window, so windows are only short where threads would otherwise idle.
 * All sizes are whole strips of a product. */
enum { USUAL_ROWS = 96, LEAST_ROWS = 48, ROW_MULTIPLE = 6 };
_Static_assert(USUAL_ROWS + LEAST_ROWS == PTK_CPU_WINDOW_ROWS, "a window may take the rest of a share with it");

/* Where one thread works. */
struct ptk_desk {
    atomic_int_fast64_t next_row; /* of its share */
    int64_t end_row;
    char padding[PTK_APART];
    ptk_team team;
    ptk_queue queue;
    ptk_scratch memory; /* the scratch of a window, and then its offsets */
    char end_padding[PTK_APART];
};

typedef struct window_job {
    const ptk_windowed_work *work;
    const int32_t *offsets;
    ptk_desk *desks;
    int threads;
    atomic_int *status;
} window_job;

/* The last segment that starts at or before the row. */
static int64_t find_segment(const window_job *job, int64_t row)
{
    int64_t low = 0, high = job->work->segments + 1;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        *(job->offsets[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

static int64_t find_cut(const window_job *job, int64_t row)
{
    return job->work->longest_segment ? job->offsets[find_segment(job, row)] : row;
}

static int64_t find_window_end(const window_job *job, int64_t first, int64_t share_end)
{
    const int64_t left = share_end - first, half = left / 2 / ROW_MULTIPLE * ROW_MULTIPLE;
    const int64_t rows = job->threads == 1 ? USUAL_ROWS : ptk_max(LEAST_ROWS, ptk_min(USUAL_ROWS, half));
    if (left < rows + LEAST_ROWS)
        return share_end;
    const int64_t end = find_cut(job, first + rows);
    return end > first ? end : job->offsets[find_segment(job, first) + 1];
}

static size_t find_offsets_place(const ptk_windowed_work *work)
{
    return (size_t)ptk_round_up((int64_t)work->scratch_bytes, PTK_APART);
}

static ptk_status run_window(const window_job *job, ptk_desk *desk, int64_t first, int64_t end)
{
    const ptk_windowed_work *work = job->work;
    const bool is_whole = work->longest_segment > 0;
    const int64_t skipped = is_whole && end > first ? find_segment(job, first) : 0;
    const int64_t segments = !is_whole ? work->segments : end > first ? find_segment(job, end - 1) + 1 - skipped : 1;
    int32_t *offsets = (int32_t *)(desk->memory.memory + find_offsets_place(work));
    for (int64_t s = 0; s <= segments; s++)
        offsets[s] = (int32_t)(ptk_max(first, ptk_min(end, job->offsets[skipped + s])) - first);
    ptk_buffer memory = ptk_buffer_wrap(desk->queue.device, PTK_MEMORY_DEVICE, desk->memory.memory, desk->memory.bytes);
    const ptk_window window = {&desk->queue, first,       ptk_max(1, end - first), {&memory, find_offsets_place(work)},
                               segments,     {&memory, 0}};
    return work->enqueue(work->context, &window);
}

static void work_through_shares(const void *context, int64_t own_share, int thread)
{
    const window_job *job = context;
    for (int step = 0; step < job->threads; step++) {
        ptk_desk *owner = &job->desks[(own_share + step) % job->threads];
        for (int_fast64_t first = atomic_load(&owner->next_row); first < owner->end_row;) {
            const int64_t end = find_window_end(job, first, owner->end_row);
            if (!atomic_compare_exchange_weak(&owner->next_row, &first, end))
                continue;
            const ptk_status status = run_window(job, &job->desks[thread], first, end);
            if (status != PTK_OK)
                atomic_store(job->status, status);
            first = atomic_load(&owner->next_row);
        }
    }
}

static ptk_status set_up_desks(ptk_team *team, ptk_device *device)
{
    PTK_TRY(PTK_ALLOCATE(team->desks, team->threads));
    for (ptk_desk *desk = team->desks; desk < team->desks + team->threads; desk++) {
        desk->queue = (ptk_queue){.device = device, .native = &desk->team};
        const ptk_status status = ptk_team_start(&desk->team, &(ptk_host_threads){.count = 1});
        if (status != PTK_OK) {
            ptk_team_drop_desks(team);
            return status;
        }
    }
    return PTK_OK;
}

void ptk_team_drop_desks(ptk_team *team)
{
    for (int t = 0; team->desks && t < team->threads; t++) {
        ptk_team_stop(&team->desks[t].team);
        free(team->desks[t].memory.memory);
    }
    free(team->desks);
    team->desks = NULL;
}

/* A window without live rows shows how much memory the kernels take, so that no other window has to allocate. */
static ptk_status rehearse(const window_job *job)
{
    const size_t bytes = find_offsets_place(job->work) + (size_t)(job->work->segments + 1) * sizeof(int32_t);
    for (ptk_desk *desk = job->desks; desk < job->desks + job->threads; desk++) {
        PTK_TRY(ptk_reserve_scratch(&desk->memory, bytes));
        PTK_TRY(desk == job->desks ? run_window(job, desk, 0, 0) : ptk_team_reserve_as(&desk->team, &job->desks->team));
    }
    return PTK_OK;
}

static ptk_status check_segments(const ptk_windowed_work *work, const int32_t *offsets)
{
    for (int64_t s = 0; work->longest_segment && s < work->segments; s++)
        if (offsets[s + 1] - offsets[s] > work->longest_segment)
            return ptk_fail(PTK_ERR_ARGUMENT, "segment %" PRId64 " has more than %" PRId64 " rows", s,
                            work->longest_segment);
    return PTK_OK;
}

ptk_status ptk_team_run_windows(ptk_team *team, ptk_queue *queue, const ptk_windowed_work *work)
{
    if (!team->desks)
        PTK_TRY(set_up_desks(team, queue->device));
    atomic_int status = PTK_OK;
    const window_job job = {work, ptk_view_address(work->offsets), team->desks, team->threads, &status};
    PTK_TRY(check_segments(work, job.offsets));
    PTK_TRY(rehearse(&job));
    queue->kinds |= ptk_queue_take_kinds(&team->desks->queue);
    const int64_t live = job.offsets[work->segments];
    const int64_t share = ptk_round_up(ptk_ceil_div(live, team->threads), ROW_MULTIPLE);
    for (int t = 0; t < team->threads; t++) {
        atomic_store_explicit(&team->desks[t].next_row, t ? team->desks[t - 1].end_row : 0, memory_order_relaxed);
        team->desks[t].end_row = find_cut(&job, ptk_min(live, (t + 1) * share));
    }
    ptk_pool_run(team->pool, team->threads, work_through_shares, &job);
    return status == PTK_OK ? PTK_OK : ptk_fail((ptk_status)status, "a kernel failed on a window of rows");
}
