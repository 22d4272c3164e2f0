#include "collectives/engine/wireup.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collectives/engine/card.h"
#include "collectives/launch/environment.h"
#include "collectives/mpi/provider.h"
#include "collectives/transport/loopback.h"
#include "collectives/transport/ucx.h"

#include <stdio.h>
#include <string.h>

/* What the cards say of the whole job. A rank is the first to which it applies, or PTK_NOBODY. */
typedef struct survey {
    int without_ucx, with_failed_ucx, without_fabric, without_adapter;
    bool has_several_hosts, ucx_shares_memory, allows_tcp;
} survey;

typedef struct wiring {
    ptk_world *world;
    ptk_card card;
    survey job;
    char ucx_trouble[PTK_VALUE_SIZE], mpi_trouble[PTK_VALUE_SIZE]; /* of this rank */
} wiring;

/* Not PTK_ERR_UNSUPPORTED for a network that is at fault, since the same job may run on other nodes. */
static ptk_status fail_for_tcp(const char *reason)
{
    return ptk_fail(PTK_ERR_SYSTEM, "%s. PTK_ALLOW_TCP=no forbids that", reason);
}

/* A failure goes on the card, so that all ranks learn of it at once and act alike. */
static void try_ucx(wiring *w, int expected_size)
{
    ptk_world *world = w->world;
    ptk_card *card = &w->card;
    const double start = ptk_seconds();
    ptk_ucx_reach reach = {0};
    const bool knows_device =
        world->device.is_device && ptk_device_describe(world->device.device)->is_known_to_networks;
    const ptk_status status =
        ptk_ucx_open(expected_size, knows_device, &world->variables, &world->link.transport, &reach);
    if (status != PTK_OK)
        snprintf(w->ucx_trouble, sizeof w->ucx_trouble, "%s", ptk_error_message());
    card->has_ucx = status == PTK_OK;
    card->ucx_has_failed = status != PTK_OK && status != PTK_ERR_UNSUPPORTED;
    card->ucx_shares_memory = reach.shared_memory;
    card->has_fabric = reach.fabric;
    world->variables.facts.transport_seconds += ptk_seconds() - start;
}

/* After the card comes UCX's address, or why there is none. */
static ptk_status exchange(const wiring *w)
{
    ptk_world *world = w->world;
    const ptk_card *card = &w->card;
    size_t address_bytes = strlen(w->ucx_trouble) + 1;
    const void *address = card->has_ucx ? ptk_ucx_address(world->link.transport, &address_bytes) : w->ucx_trouble;
    char *own;
    PTK_TRY(PTK_ALLOCATE(own, sizeof *card + address_bytes));
    memcpy(own, card, sizeof *card);
    memcpy(own + sizeof *card, address, address_bytes);
    const double start = ptk_seconds();
    const ptk_status status = world->launcher->exchange(world->launcher, own, sizeof *card + address_bytes,
                                                        world->variables.settings.timeout, &world->cards);
    world->variables.facts.exchange_seconds = ptk_seconds() - start;
    free(own);
    return status;
}

static ptk_status survey_job(ptk_world *world, survey *job)
{
    uint64_t *hosts;
    PTK_TRY(PTK_ALLOCATE(hosts, world->group.size));
    *job = (survey){PTK_NOBODY, PTK_NOBODY, PTK_NOBODY, PTK_NOBODY, false, true, true};
    for (int rank = world->group.size - 1; rank >= 0; rank--) {
        const ptk_card *card = ptk_card_of(&world->cards, rank);
        hosts[rank] = card->host_key;
        job->without_ucx = card->has_ucx ? job->without_ucx : rank;
        job->with_failed_ucx = card->ucx_has_failed ? rank : job->with_failed_ucx;
        job->without_fabric = card->has_fabric ? job->without_fabric : rank;
        job->without_adapter = card->has_adapter ? job->without_adapter : rank;
        job->has_several_hosts |= card->host_key != ptk_card_of(&world->cards, 0)->host_key;
        job->ucx_shares_memory &= card->ucx_shares_memory;
        job->allows_tcp &= card->allows_tcp;
        world->device_library = card->has_device_library ? world->device_library : NULL;
    }
    const ptk_status status =
        ptk_topology_init(&world->topology, hosts, world->group.size, (int)world->variables.settings.node_size);
    free(hosts);
    return status;
}

static ptk_status fail_for_ucx(const wiring *w, int rank, ptk_status status)
{
    if (*w->ucx_trouble)
        return ptk_fail(status, "%s", w->ucx_trouble);
    const ptk_card *card = ptk_card_of(&w->world->cards, rank);
    return ptk_fail(PTK_ERR_PEER, "on rank %d (on %s): %s", rank, card->host, (const char *)(card + 1));
}

static ptk_status use_mpi(wiring *w, const char *why)
{
    ptk_world *world = w->world;
    if (w->job.has_several_hosts && w->job.without_adapter != PTK_NOBODY)
        snprintf(world->warning, sizeof world->warning,
                 "messages between nodes go over TCP, which is slow: %s has no InfiniBand or Slingshot device",
                 ptk_card_of(&world->cards, w->job.without_adapter)->host);
    world->is_on_tcp = *world->warning;
    if (world->is_on_tcp && !w->job.allows_tcp)
        return fail_for_tcp(world->warning);
    const double start = ptk_seconds();
    ptk_transport *mpi;
    PTK_TRY(ptk_mpi_load());
    PTK_TRY(ptk_mpi_open_transport(world->group.rank, world->group.size, world->variables.settings.timeout, &mpi));
    if (world->link.transport)
        world->link.transport->calls->close(world->link.transport, false, 1);
    world->link.transport = mpi;
    world->shares_memory = world->variables.settings.shared_memory;
    world->variables.facts.transport_seconds += ptk_seconds() - start;
    snprintf(world->choice, sizeof world->choice, "%s, %.400s", mpi->name, why);
    return PTK_OK;
}

static ptk_status use_ucx(wiring *w, const char *why)
{
    ptk_world *world = w->world;
    const survey *job = &w->job;
    *world->warning = 0;
    if (job->without_fabric != PTK_NOBODY && world->group.size > 1 &&
        (job->has_several_hosts || !job->ucx_shares_memory))
        snprintf(world->warning, sizeof world->warning,
                 "messages %s go over TCP, which is slow: UCX has nothing faster on %s. Check UCX_TLS and "
                 "UCX_NET_DEVICES against `ucx_info -d`",
                 job->has_several_hosts ? "between nodes" : "within the node",
                 ptk_card_of(&world->cards, job->without_fabric)->host);
    world->is_on_tcp = *world->warning;
    if (world->is_on_tcp && !job->allows_tcp)
        return fail_for_tcp(world->warning);
    /* Whoever keeps UCX from shared memory means us too. */
    world->shares_memory = world->variables.settings.shared_memory && job->ucx_shares_memory;
    snprintf(world->choice, sizeof world->choice, "%s, %.400s", world->link.transport->name, why);
    return ptk_ucx_meet(world->link.transport, world->group.rank, &world->cards, sizeof(ptk_card), &world->topology,
                        world->shares_memory);
}

static ptk_status use_mpi_for_lack_of_ucx(wiring *w)
{
    char why[PTK_VALUE_SIZE];
    fail_for_ucx(w, w->job.without_ucx, PTK_ERR_UNSUPPORTED);
    snprintf(why, sizeof why, "because %.400s", ptk_error_message());
    const ptk_status status = use_mpi(w, why);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "MPI is needed, %s", why);
}

/* Only if the cards went through MPI is it known to run on every rank. */
static ptk_status prefer_mpi_to_tcp(wiring *w)
{
    if (strcmp(w->world->launcher->name, "MPI") == 0) {
        const ptk_status status = use_mpi(w, "because UCX has only TCP between the nodes");
        if (status != PTK_ERR_UNSUPPORTED)
            return status;
        snprintf(w->mpi_trouble, sizeof w->mpi_trouble, "%s", ptk_error_message());
    }
    char why[PTK_VALUE_SIZE];
    snprintf(why, sizeof why, "although it has only TCP between the nodes, because %.400s",
             *w->mpi_trouble ? w->mpi_trouble : "the launcher did not tell of several nodes in time to start MPI");
    return use_ucx(w, why);
}

static ptk_status choose_transport(wiring *w, bool is_embedded)
{
    const survey *job = &w->job;
    const ptk_provider provider = (ptk_provider)w->world->variables.settings.provider;
    const bool may_take_mpi = provider != PTK_PROVIDER_UCX && !is_embedded;
    if (provider == PTK_PROVIDER_MPI)
        return use_mpi(w, "as PTK_PROVIDER asks");
    if (job->with_failed_ucx != PTK_NOBODY)
        return fail_for_ucx(w, job->with_failed_ucx, PTK_ERR_SYSTEM);
    if (job->without_ucx != PTK_NOBODY)
        return may_take_mpi ? use_mpi_for_lack_of_ucx(w) : fail_for_ucx(w, job->without_ucx, PTK_ERR_UNSUPPORTED);
    if (may_take_mpi && job->has_several_hosts && job->without_fabric != PTK_NOBODY)
        return prefer_mpi_to_tcp(w);
    return use_ucx(w, provider == PTK_PROVIDER_UCX ? "as PTK_PROVIDER asks" : "by default");
}

static ptk_status open_launcher(ptk_world *world, const ptk_comm_options *options, bool wants_mpi)
{
    const double start = ptk_seconds();
    PTK_TRY(ptk_launcher_open(options, wants_mpi, world->variables.settings.timeout, &world->launcher));
    world->variables.facts.launcher_seconds = ptk_seconds() - start;
    const int size = world->launcher->size;
    if (size > PTK_MAX_JOB_SIZE)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the job has %d ranks, and %d is the limit", size, PTK_MAX_JOB_SIZE);
    world->group = (ptk_group){.rank = world->launcher->rank, .size = size};
    PTK_TRY(PTK_ALLOCATE(world->group.members, size));
    for (int rank = 0; rank < size; rank++)
        world->group.members[rank] = rank;
    return PTK_OK;
}

/* Not every MPI can start once the launcher has been used, so a job on several nodes settles that first. */
static bool expects_mpi(wiring *w, int tasks)
{
    try_ucx(w, tasks);
    if (w->card.has_fabric || w->card.ucx_has_failed)
        return false;
    if ((w->card.has_ucx ? ptk_mpi_load_in_place_of_tcp() : ptk_mpi_load()) != PTK_OK)
        snprintf(w->mpi_trouble, sizeof w->mpi_trouble, "%s", ptk_error_message());
    return !*w->mpi_trouble;
}

static ptk_status meet(wiring *w, const ptk_comm_options *options, bool wants_mpi, bool is_left_to_try_ucx)
{
    ptk_world *world = w->world;
    const ptk_provider provider = (ptk_provider)world->variables.settings.provider;
    PTK_TRY(open_launcher(world, options, wants_mpi));
    if (is_left_to_try_ucx && (world->group.size > 1 || provider == PTK_PROVIDER_UCX))
        try_ucx(w, world->group.size);
    w->card.has_device_library = world->device_library;
    return exchange(w);
}

ptk_status ptk_wire_up(ptk_world *world, const ptk_comm_options *options)
{
    const ptk_provider provider = (ptk_provider)world->variables.settings.provider;
    const bool is_chosen = provider == PTK_PROVIDER_UCX || provider == PTK_PROVIDER_MPI;
    const ptk_environment environment = ptk_read_environment();
    const bool guesses = !is_chosen && !options->allgather && environment.has_several_nodes;
    wiring w = {.world = world, .card = ptk_own_card(&world->variables.settings)};
    const bool wants_mpi = provider == PTK_PROVIDER_MPI || (guesses && expects_mpi(&w, environment.tasks));
    const ptk_status status = meet(&w, options, wants_mpi, !guesses && provider != PTK_PROVIDER_MPI);
    if (status == PTK_ERR_PEER && environment.tasks > 1)
        return ptk_fail(status, "%s. It also happens if only some ranks start MPI, so set PTK_PROVIDER alike on all",
                        ptk_error_message());
    PTK_TRY(status);
    PTK_TRY(ptk_check_cards(&world->cards, world->group.rank, world->group.size));
    PTK_TRY(survey_job(world, &w.job));
    if (world->group.size > 1 || is_chosen || guesses)
        return choose_transport(&w, options->allgather != NULL);
    snprintf(world->choice, sizeof world->choice, "none, because the job has one rank");
    return ptk_loopback_open(&world->link.transport);
}
