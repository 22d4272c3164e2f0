#include "mlperf/data/staging.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "mlperf/data/copier.h"
#include "mlperf/data/files.h"

#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_MEETINGS = 0.2;

/* The first nodes take one more. */
static int64_t find_start(int64_t count, int nodes, int node)
{
    return count / nodes * node + ptk_min(node, count % nodes);
}

static ptk_copy_order find_order(ptk_staging_request request, int split, const ptk_node_crew *node)
{
    const ptk_listing *from = &request.splits[split];
    return (ptk_copy_order){
        .from = from,
        .begin = find_start(from->count, node->nodes, node->number) + node->crew.rank,
        .end = find_start(from->count, node->nodes, node->number + 1),
        .step = node->crew.size,
        .kind = request.kind,
        .is_validation = split,
    };
}

static ptk_status make_area(ptk_staging_area *area, const char *within, double bytes)
{
    struct statvfs disk;
    PTK_TRY(ptk_make_folder(within));
    if (statvfs(within, &disk) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "measure", within);
    const double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (bytes > room)
        return ptk_fail(
            PTK_ERR_INPUT,
            "this node's share takes %.4g GB, but %s has %.4g GB free. Choose another --stage, or more nodes",
            bytes / 1e9, within, room / 1e9);
    area->folder = ptk_run_path(within, "partikern-XXXXXX");
    if (!mkdtemp(area->folder.text))
        return ptk_fail_errno(PTK_ERR_SYSTEM, "make a folder in", within);
    area->is_own = true;
    for (int split = 0; split < PTK_SPLITS; split++)
        PTK_TRY(ptk_make_folder(ptk_run_path(area->folder.text, ptk_split_names[split]).text));
    return PTK_OK;
}

/* Even one core gains from a second thread, which reads while the first writes. */
static int count_threads(const ptk_node_crew *node)
{
    return (int)ptk_max(2, sysconf(_SC_NPROCESSORS_ONLN) / node->crew.size);
}

/* The ranks meet while they work. So one that waits for hours does not time out unless another is stuck, and one
 * rank's failure or signal ends all at once. *is_done is this rank's, and becomes that of all. */
static ptk_status meet(ptk_crew *job, const atomic_int *stop, ptk_status own, bool *is_done)
{
    if (own == PTK_OK && stop && atomic_load(stop))
        own = ptk_fail(PTK_ERR_SYSTEM, "stopped while staging, before any step");
    PTK_TRY(ptk_crew_agree(job, own));
    double busy_ranks = !*is_done;
    PTK_TRY(ptk_crew_reduce(job, &busy_ranks, 1, PTK_SUM));
    *is_done = busy_ranks == 0;
    return PTK_OK;
}

static ptk_status measure(ptk_copy_order order, const atomic_int *stop, ptk_crew *job, double *bytes)
{
    for (bool is_done = false; !is_done;) {
        const double end = ptk_seconds() + SECONDS_BETWEEN_MEETINGS;
        ptk_status status = PTK_OK;
        for (; order.begin < order.end && status == PTK_OK && ptk_seconds() < end; order.begin += order.step)
            status = ptk_measure_entry(order.from, order.begin, bytes);
        is_done = order.begin >= order.end;
        PTK_TRY(meet(job, stop, status, &is_done));
    }
    return PTK_OK;
}

static ptk_status await_all(ptk_copier *copier, const atomic_int *stop, ptk_crew *job)
{
    for (bool is_done = false; !is_done;)
        PTK_TRY(meet(job, stop, ptk_copier_await(copier, SECONDS_BETWEEN_MEETINGS, &is_done), &is_done));
    return PTK_OK;
}

static bool lies_in_memory(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

ptk_status ptk_stage(ptk_staging_area *area, ptk_staging_request request, ptk_crew *job, const ptk_node_crew *node)
{
    const ptk_copy_order orders[PTK_SPLITS] = {find_order(request, 0, node), find_order(request, 1, node)};
    for (int split = 0; split < PTK_SPLITS; split++)
        PTK_TRY(measure(orders[split], request.stop, job, &area->bytes));
    double share = area->bytes;
    PTK_TRY(ptk_crew_reduce(&node->crew, &share, 1, PTK_SUM));
    PTK_TRY(ptk_crew_reduce(job, &area->bytes, 1, PTK_SUM));
    PTK_TRY(ptk_crew_agree(job, node->crew.rank == 0 ? make_area(area, request.within, share) : PTK_OK));
    PTK_TRY(ptk_crew_broadcast(&node->crew, &area->folder, sizeof area->folder, 0));
    area->bytes_in_memory = lies_in_memory(area->folder.text) ? share : 0;
    ptk_copier *copier = NULL;
    ptk_status status = ptk_crew_agree(job, ptk_copier_start(orders, area->folder.text, count_threads(node), &copier));
    if (status == PTK_OK)
        status = await_all(copier, request.stop, job);
    ptk_copier_destroy(copier);
    if (job->has_failed_together) /* the folder can be removed only once no rank writes there */
        ptk_crew_linger(&node->crew);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void ptk_clear_staging_area(ptk_staging_area *area)
{
    enum { OPEN_FOLDERS = 4 };
    if (area->is_own)
        nftw(area->folder.text, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    *area = (ptk_staging_area){0};
}
