/* An actor for each channel of each rank, which goes through the rounds of its schedules. */
#include "simulate/scaling/simgrid.h"

#include "base/arithmetic.h"
#include "base/library.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <simgrid/actor.h>
#include <simgrid/comm.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/mailbox.h>
#include <simgrid/version.h>

#define SIMGRID_FUNCTIONS(X) \
    X(simgrid_init)          \
    X(simgrid_load_platform) \
    X(simgrid_run)           \
    X(simgrid_get_clock)     \
    X(sg_host_by_name)       \
    X(sg_actor_init)         \
    X(sg_actor_start_)       \
    X(sg_actor_sleep_for)    \
    X(sg_mailbox_by_name)    \
    X(sg_mailbox_put_async)  \
    X(sg_mailbox_get)        \
    X(sg_comm_wait)

static struct {
    SIMGRID_FUNCTIONS(PTK_FUNCTION_MEMBER)
} simgrid;

/* An actor gets nothing but strings. */
static struct {
    const ptk_network_job *job;
    const ptk_topology *topology;
    ptk_status status;
    int finished;
    double end;
} run;

bool ptk_has_network_simulator(void)
{
    return true;
}

static ptk_status load(void)
{
#define LIST(name) PTK_FUNCTION_SYMBOL(simgrid, name)
    static const ptk_symbol SYMBOLS[] = {SIMGRID_FUNCTIONS(LIST){0}};
    char file[32];
    snprintf(file, sizeof file, "libsimgrid.so.%d.%d", SIMGRID_VERSION_MAJOR, SIMGRID_VERSION_MINOR);
    if (ptk_load_library((const char *[]){file, "libsimgrid.so", NULL}, SYMBOLS) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "this needs SimGrid (Debian: libsimgrid-dev)");
    return PTK_OK;
}

static sg_mailbox_t mailbox(int channel, int from, int to)
{
    char name[48];
    snprintf(name, sizeof name, "%d:%d>%d", channel, from, to);
    return simgrid.sg_mailbox_by_name(name);
}

static void pause_for(double seconds)
{
    if (seconds > 1e-12)
        simgrid.sg_actor_sleep_for(seconds);
}

static void take_round(const ptk_round *round, const ptk_traffic *traffic, int rank)
{
    const ptk_platform *platform = run.job->platform;
    const bool sends = round->send.content != PTK_NOTHING, receives = round->receive.content != PTK_NOTHING;
    if (sends && round->send.peer == rank)
        return;
    sg_comm_t sending = NULL;
    if (sends)
        sending = simgrid.sg_mailbox_put_async(mailbox(traffic->channel, rank, round->send.peer), &run,
                                               (long)ptk_max(1, round->send.range.count * traffic->value_bytes));
    if (receives)
        simgrid.sg_mailbox_get(mailbox(traffic->channel, round->receive.peer, rank));
    if (sends)
        simgrid.sg_comm_wait(sending);
    const double bytes = (double)round->receive.range.count * sizeof(float);
    if (round->receive.content == PTK_PARTIAL && !traffic->is_on_host && bytes > 0)
        pause_for(platform->reduce_latency + (platform->reduce_bandwidth > 0 ? bytes / platform->reduce_bandwidth : 0));
}

static ptk_status take_part(const ptk_traffic *traffic, int rank, ptk_schedule *schedule)
{
    const ptk_network_job *job = run.job;
    const ptk_pattern pattern = ptk_allreduce_pattern(run.topology, traffic->count);
    PTK_TRY(ptk_schedule_build(&pattern, ptk_choose_algorithm(&pattern, job->wanted), rank, schedule));
    if (job->compute_seconds)
        pause_for(traffic->ready * job->compute_seconds[rank] - simgrid.simgrid_get_clock());
    for (int r = 0; r < schedule->count; r++)
        take_round(&schedule->rounds[r], traffic, rank);
    return PTK_OK;
}

static void act(int argc, char **argv)
{
    const int number = (int)strtol(argv[argc - 1], NULL, 10), rank = number % run.job->ranks;
    ptk_schedule schedule = {0};
    for (int t = 0; t < run.job->traffic_count; t++) {
        const ptk_traffic *traffic = &run.job->traffic[t];
        const ptk_status status =
            traffic->channel == number / run.job->ranks ? take_part(traffic, rank, &schedule) : PTK_OK;
        run.status = status == PTK_OK ? run.status : status;
    }
    free(schedule.rounds);
    run.end = fmax(run.end, simgrid.simgrid_get_clock());
    run.finished++;
}

ptk_status ptk_run_simgrid(const ptk_network_job *job, const ptk_topology *topology, const char *path, double *seconds)
{
    /* Plain sharing of links: the other models, and these corrections, describe TCP. */
    char *words[] = {"partikern",
                     "--log=root.thresh:error",
                     "--cfg=network/model:CM02",
                     "--cfg=network/crosstraffic:0",
                     "--cfg=network/TCP-gamma:0",
                     "--cfg=contexts/stack-size:128",
                     "--cfg=contexts/guard-size:0",
                     NULL};
    int word_count = PTK_COUNT(words) - 1;
    PTK_TRY(load());
    run.job = job;
    run.topology = topology;
    simgrid.simgrid_init(&word_count, words);
    simgrid.simgrid_load_platform(path);
    for (int number = 0; number < job->ranks * job->channels; number++) {
        char name[16], host[24];
        snprintf(name, sizeof name, "%d", number);
        snprintf(host, sizeof host, "node%d", topology->node_of[number % job->ranks]);
        simgrid.sg_actor_start_(simgrid.sg_actor_init(name, simgrid.sg_host_by_name(host)), act, 1,
                                (const char *[]){name});
    }
    simgrid.simgrid_run();
    *seconds = run.end;
    PTK_TRY(run.status);
    return run.finished == job->ranks * job->channels ? PTK_OK
                                                      : ptk_fail(PTK_ERR_SYSTEM, "the schedule has deadlocked");
}
