/* A master and its workers, and what passes between them. Rank 0 is the master. Each worker is a team of consecutive
 * ranks, whose first speaks for it. A worker sends a parcel, and waits for one in return. */
#pragma once

#include "train/schedule.h"
#include "train/trainer.h"

enum { PTK_MASTER_RANK = 0 };

typedef struct ptk_parcel {
    int64_t step; /* of the centre that the worker last had */

    ptk_loss loss;  /* from a worker: the mean over its batches */
    int32_t stop;   /* as in ptk_training_observer */
    int32_t status; /* unless it is PTK_OK, the values are a message */

    ptk_rate rate; /* from the master: for the next batches */
    bool is_last;  /* the master has no more work */

    _Alignas(double) float values[]; /* laid out like the parameters */
} ptk_parcel;

_Static_assert(offsetof(ptk_parcel, values) == sizeof(ptk_parcel), "assigning a parcel leaves its values alone");

typedef struct ptk_star {
    const ptk_trainable *model;
    const ptk_recipe *recipe;
    ptk_crew *world, team; /* the master's team is itself */
    int workers;
    double deadline; /* the job's, in seconds */
    ptk_parcel *parcel;
    size_t parcel_bytes;
} ptk_star;

/* Fails unless so many ranks make a master and whole workers. */
ptk_status ptk_count_workers(const ptk_recipe *recipe, int ranks, int *workers);
/* How many batches go into a step of a run on so many ranks, with or without a master. */
int64_t ptk_batches_per_step(const ptk_recipe *recipe, int ranks);

/* A collective. Release the star also if this fails. */
ptk_status ptk_star_form(ptk_star *star, const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *world);
void ptk_star_release(ptk_star *star);

static inline int ptk_first_rank_of_worker(const ptk_star *star, int worker)
{
    return 1 + worker * (int)star->recipe->roles.worker_ranks;
}

static inline int ptk_worker_of_rank(const ptk_star *star, int rank)
{
    return (rank - 1) / (int)star->recipe->roles.worker_ranks;
}

ptk_status ptk_star_send(const ptk_star *star, int rank);
/* *rank may be PTK_ANY_RANK, and becomes the sender. A timeout of 0 is the job's. */
ptk_status ptk_star_receive(const ptk_star *star, int *rank, double timeout);
/* A collective, once all workers have had their last parcel: gives every rank the master's outcome. */
ptk_status ptk_star_share_outcome(const ptk_star *star, ptk_status status, ptk_training_result *result);
