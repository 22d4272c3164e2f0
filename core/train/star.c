#include "train/star.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum { PARCEL_TAG = 1 };

ptk_status ptk_count_workers(const ptk_recipe *recipe, int ranks, int *workers)
{
    const int64_t each = recipe->roles.worker_ranks;
    *workers = (int)((ranks - 1) / each);
    if (*workers > 0 && (ranks - 1) % each == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT,
                    "--rule %s takes one rank for the master and %" PRId64 " for each worker, but the job has %d. "
                    "Start it under mpirun or srun with %" PRId64 ", %" PRId64 ", %" PRId64 " ... ranks",
                    ptk_rule_names[recipe->roles.rule], each, ranks, 1 + each, 1 + 2 * each, 1 + 3 * each);
}

int64_t ptk_batches_per_step(const ptk_recipe *recipe, int ranks)
{
    const ptk_roles *roles = &recipe->roles;
    return roles->sync_every * (roles->synchronous ? ptk_max(1, (ranks - 1) / roles->worker_ranks) : 1);
}

ptk_status ptk_star_form(ptk_star *star, const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *world)
{
    const int64_t bytes = ptk_max(model->parameters->total_floats * (int64_t)sizeof(float), PTK_MESSAGE_SIZE);
    *star = (ptk_star){model, recipe, world, ptk_crew_of(NULL), .parcel_bytes = sizeof(ptk_parcel) + (size_t)bytes};
    ptk_status status = ptk_count_workers(recipe, world->size, &star->workers);
    world->has_failed_together = status != PTK_OK;
    if (status == PTK_OK && !(star->parcel = ptk_allocate(1, star->parcel_bytes)))
        status = PTK_ERR_MEMORY;
    PTK_TRY(status);
    star->deadline = ptk_crew_timeout(world);
    if (recipe->roles.worker_ranks == 1)
        return PTK_OK;
    ptk_comm *team;
    const int colour = world->rank == PTK_MASTER_RANK ? -1 : ptk_worker_of_rank(star, world->rank);
    PTK_TRY(ptk_comm_split(world->comm, colour, world->rank, &team));
    star->team = ptk_crew_of(team);
    star->team.first_in_job = world->rank - star->team.rank;
    return PTK_OK;
}

void ptk_star_release(ptk_star *star)
{
    ptk_comm_destroy(star->team.comm);
    free(star->parcel);
}

ptk_status ptk_star_send(const ptk_star *star, int rank)
{
    return ptk_send(star->world->comm, star->parcel, (int64_t)star->parcel_bytes, PTK_BYTE, rank, PARCEL_TAG);
}

ptk_status ptk_star_receive(const ptk_star *star, int *rank, double timeout)
{
    ptk_message received = {0};
    const ptk_operation receive = {.struct_size = sizeof receive,
                                   .kind = PTK_RECEIVE,
                                   .type = PTK_BYTE,
                                   .output = star->parcel,
                                   .count = (int64_t)star->parcel_bytes,
                                   .peer = *rank,
                                   .tag = PARCEL_TAG,
                                   .received = &received,
                                   .timeout = timeout};
    PTK_TRY(ptk_comm_run(star->world->comm, &receive));
    *rank = received.peer;
    return PTK_OK;
}

ptk_status ptk_star_share_outcome(const ptk_star *star, ptk_status status, ptk_training_result *result)
{
    struct {
        ptk_training_result result;
        int32_t status;
        char message[PTK_MESSAGE_SIZE];
    } outcome = {*result, status, ""};
    snprintf(outcome.message, sizeof outcome.message, "%s", ptk_error_message());
    PTK_TRY(ptk_crew_broadcast(star->world, &outcome, sizeof outcome, PTK_MASTER_RANK));
    *result = outcome.result;
    star->world->has_failed_together = outcome.status != PTK_OK;
    return outcome.status == PTK_OK ? PTK_OK : ptk_fail(outcome.status, "%s", outcome.message);
}
