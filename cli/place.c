#include "cli/place.h"

#include "backends/registry.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/job.h"
#include "cli/output.h"
#include "collectives/launch/environment.h"
#include "placement/advice.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct verdict {
    seat seat;
    node_use use; /* zeros, but for the first rank of a node */
} verdict;

/* Each array has an entry for each rank of the job. */
typedef struct survey {
    int size;
    rank_facts *facts;
    verdict *verdicts;
} survey;

/* A choice that cannot be had counts as no GPU here, and is refused when it is opened. */
static ptk_status find_gpus(const char *device, rank_facts *own)
{
    const bool takes_any = strcmp(device, "auto") == 0 || strcmp(device, "gpu") == 0;
    const int named = ptk_read_gpu_index(device);
    int count;
    if ((!takes_any && named < 0) || ptk_count_accelerators(&count) != PTK_OK)
        return PTK_OK;
    own->gpu_count = (int32_t)ptk_min(count, MAX_GPUS);
    own->gpu = takes_any ? ANY_GPU : named < own->gpu_count ? named : NO_GPU;
    ptk_environment_number("SLURM_GPUS_ON_NODE", &own->node_gpus);
    for (int gpu = 0; gpu < own->gpu_count; gpu++)
        PTK_TRY(ptk_identify_accelerator(gpu, &own->gpus[gpu]));
    return PTK_OK;
}

static bool are_neighbours(const survey *s, int a, int b)
{
    return strcmp(s->facts[a].host, s->facts[b].host) == 0;
}

static ptk_status decide_for_node(survey *s, int first, rank_facts *facts, seat *seats)
{
    int count = 0;
    for (int rank = first; rank < s->size; rank++)
        if (are_neighbours(s, rank, first))
            facts[count++] = s->facts[rank];
    machine m;
    open_machine(&m);
    const ptk_status status = decide_seats(&m, facts, count, seats, &s->verdicts[first].use);
    close_machine(&m);
    for (int rank = first; rank < s->size; rank++)
        if (are_neighbours(s, rank, first))
            s->verdicts[rank].seat = *seats++;
    return status;
}

/* Only a node's first rank decides, so that its topology is read once. */
static ptk_status decide_if_first(survey *s, int own_rank)
{
    for (int rank = 0; rank < own_rank; rank++)
        if (are_neighbours(s, rank, own_rank))
            return PTK_OK;
    rank_facts *facts;
    seat *seats = NULL;
    ptk_status status = PTK_ALLOCATE(facts, s->size);
    if (status == PTK_OK)
        status = PTK_ALLOCATE(seats, s->size);
    if (status == PTK_OK)
        status = decide_for_node(s, own_rank, facts, seats);
    free(seats);
    free(facts);
    return status;
}

static ptk_status make_survey(context *c, const char *device, int threads, survey *s)
{
    rank_facts own = {.cpus = read_affinity(), .threads = threads, .gpu = NO_GPU};
    gethostname(own.host, sizeof own.host - 1);
    s->size = c->crew.size;
    PTK_TRY(PTK_ALLOCATE(s->facts, s->size));
    PTK_TRY(PTK_ALLOCATE(s->verdicts, s->size));
    PTK_TRY(ptk_crew_agree(&c->crew, find_gpus(device, &own)));
    PTK_TRY(ptk_allgather(c->comm, &own, s->facts, sizeof own, PTK_BYTE));
    PTK_TRY(ptk_crew_agree(&c->crew, decide_if_first(s, c->crew.rank)));
    /* Each verdict has one writer and is zeros elsewhere, so a sum hands it to all. */
    const int64_t words = s->size * (int64_t)(sizeof(verdict) / sizeof(int32_t));
    return ptk_allreduce(c->comm, s->verdicts, s->verdicts, words, PTK_INT32, PTK_SUM);
}

/* The binding comes first, so that the device's threads and memory are in the right place from the start. */
static ptk_status take_seat(context *c, const char *device, const rank_facts *facts, const seat *own)
{
    if (!are_same_cpus(&own->cpus, &facts->cpus) && !bind_process(&own->cpus))
        tell("warning: rank %d may not bind itself to the CPUs %s, and runs as it was started", c->crew.rank,
             list_cpus(&own->cpus).text);
    char gpu[32];
    snprintf(gpu, sizeof gpu, "gpu:%d", own->gpu);
    return ptk_open_chosen_device(own->gpu >= 0 ? gpu : device, own->threads, &c->device);
}

static json_t *describe_seat(const rank_facts *facts, const seat *s)
{
    const cpu_list cpus = list_cpus(&s->cpus);
    if (s->gpu < 0)
        return json_pack("{s:s, s:s, s:i}", "host", facts->host, "cpus", cpus.text, "threads", s->threads);
    return json_pack("{s:s, s:s, s:i, s:s}", "host", facts->host, "cpus", cpus.text, "gpu", s->gpu, "bus_id",
                     facts->gpus[s->gpu].bus_id);
}

static void tell_seats(const survey *s, int node_count)
{
    enum { MOST_RANKS = 8, ROOM = sizeof(cpu_list) + 64 };
    char seats[MOST_RANKS * ROOM] = "", *end = seats;
    for (int rank = 0, shown = 0; rank < s->size && shown < MOST_RANKS; rank++) {
        const seat *own = &s->verdicts[rank].seat;
        if (!are_neighbours(s, rank, 0))
            continue;
        end += sprintf(end, "%s rank %d has ", shown++ ? ";" : "", rank);
        if (own->gpu >= 0)
            end += sprintf(end, "gpu:%d and ", own->gpu);
        end += sprintf(end, "CPU%s %s", count_cpus(&own->cpus) == 1 ? "" : "s", list_cpus(&own->cpus).text);
    }
    tell("placement: %d rank%s on %d node%s. On %s,%s%s", s->size, s->size == 1 ? "" : "s", node_count,
         node_count == 1 ? "" : "s", s->facts[0].host, seats, s->verdicts[0].use.ranks > MOST_RANKS ? "; ..." : "");
}

static void warn(const advice warning)
{
    if (*warning.text)
        tell("warning: %s", warning.text);
}

/* Open MPI 4 passes on a binding that was asked for. A user who has asked for as many threads wants no more CPUs. */
static bool is_bound_unasked(const survey *s)
{
    return getenv("OMPI_COMM_WORLD_SIZE") && !getenv("OMPI_MCA_hwloc_base_binding_policy") &&
           (s->facts[0].threads == 0 || s->facts[0].threads > count_cpus(&s->facts[0].cpus));
}

/* The way of meeting that this job has used, also if MPI did so for it. */
static const char *choose_slurm_mpi(void)
{
    const ptk_environment found = ptk_read_environment();
    return found.is_cray ? "" : found.has_pmix ? "pmix" : found.has_pmi_socket ? "pmi2" : "";
}

static ptk_status report(context *c, const survey *s)
{
    job_node *nodes;
    PTK_TRY(PTK_ALLOCATE(nodes, s->size));
    job_layout job = {.nodes = nodes, .slurm_mpi = choose_slurm_mpi()};
    c->seats = json_array();
    for (int rank = 0; rank < s->size; rank++) {
        if (s->verdicts[rank].use.ranks > 0)
            nodes[job.node_count++] = (job_node){s->facts[rank].host, s->verdicts[rank].use};
        job.has_named_gpu |= s->facts[rank].gpu >= 0;
        json_array_append_new(c->seats, describe_seat(&s->facts[rank], &s->verdicts[rank].seat));
    }
    tell_seats(s, job.node_count);
    warn(warn_of_idle_gpus(&job));
    warn(warn_of_shared_gpus(&job));
    if (is_bound_unasked(s))
        warn(warn_of_idle_cpus(&job));
    c->suggested_srun = suggest_srun(&job, nodes[0].use.gpus);
    free(nodes);
    return PTK_OK;
}

static bool has_gpu(const survey *s)
{
    for (int rank = 0; rank < s->size; rank++)
        if (s->verdicts[rank].seat.gpu >= 0)
            return true;
    return false;
}

/* A communicator takes its device at creation, but the choice of a GPU near the launcher's binding takes all ranks of
 * a node. So they meet without a device first, and a job with GPUs then meets again. */
static ptk_status settle(context *c, const char *device, int threads, survey *s)
{
    const char *provider = getenv("PTK_PROVIDER");
    const bool provider_needs_gpu = provider && strcmp(provider, "nccl") == 0;
    PTK_TRY(meet_ranks(c, NULL, provider_needs_gpu ? "provider=auto" : NULL));
    PTK_TRY(make_survey(c, device, threads, s));
    const int rank = c->crew.rank;
    PTK_TRY(ptk_crew_agree(&c->crew, take_seat(c, device, &s->facts[rank], &s->verdicts[rank].seat)));
    if (rank == 0)
        PTK_TRY(report(c, s));
    if (has_gpu(s) || provider_needs_gpu)
        PTK_TRY(meet_ranks(c, ptk_device_describe(c->device)->is_accelerator ? c->device : NULL, NULL));
    pass_on_warning(c);
    return PTK_OK;
}

ptk_status take_place(context *c, const char *device, int threads)
{
    survey s = {0};
    const ptk_status status = settle(c, device, threads, &s);
    free(s.verdicts);
    free(s.facts);
    return status;
}

static bool is_variable(const context *c, const char *name, const char *value)
{
    return strcmp(read_variable(c, name).text, value) == 0;
}

/* The flag that sends gradients through the host where they would otherwise go straight, or NULL. */
static const char *find_detour(const ptk_sharing *sharing, bool is_transport_direct)
{
    if (sharing->adasum)
        return "--adasum";
    const bool is_zfp = strcmp(ptk_compression_names[sharing->compression], "zfp") == 0;
    return is_zfp || (sharing->compression && !is_transport_direct) ? "--compression" : NULL;
}

void warn_of_staged_gradients(const context *c, const ptk_sharing *sharing)
{
    if (c->crew.size == 1 || c->crew.rank != 0 || !ptk_device_describe(c->device)->is_accelerator)
        return;
    const bool has_library = !is_variable(c, "device_provider", read_variable(c, "transport").text);
    const bool is_transport_direct =
        is_variable(c, "knows_device_memory", "1") && is_variable(c, "device_direct", "yes");
    if (has_library || is_transport_direct) {
        const char *detour = find_detour(sharing, is_transport_direct);
        if (detour)
            tell("warning: gradients are staged through the host, which is slow. Without %s they would go straight "
                 "from GPU to GPU",
                 detour);
        return;
    }
    if (!ptk_accelerator_collectives()) {
        tell("note: this backend stages gradients through the host");
        return;
    }
    tell("warning: gradients are staged through the host, which is slow. The provider is %s. %s avoids that. "
         "It needs its library, no other PTK_PROVIDER, and a rank for each GPU: %s",
         read_variable(c, "choice").text, ptk_name_accelerator_collectives(), c->suggested_srun.text);
}
