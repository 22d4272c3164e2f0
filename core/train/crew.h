/* The ranks that share a job, and how they come to one view of it. Every call but the first and the last is a
 * collective, and a rank that is alone needs no communicator for any. */
#pragma once

#include "hal/hal.h"
#include "io/json.h"

#include <partikern/comm.h>

typedef struct ptk_crew {
    ptk_comm *comm; /* NULL if the rank is alone */
    int rank, size;
    int first_in_job;         /* the number of its first rank in the whole job, for messages */
    bool has_failed_together; /* all ranks know of a failure, so none needs to be told */
} ptk_crew;

/* Accepts NULL. */
ptk_crew ptk_crew_of(ptk_comm *comm);
/* The same ranks on a new communicator, whose collectives run beside this one's. Destroy out->comm. */
ptk_status ptk_crew_duplicate(const ptk_crew *crew, ptk_crew *out);

/* The seconds after which a collective gives up on a rank, or 0 if it is alone. Needs no other rank. */
double ptk_crew_timeout(const ptk_crew *crew);

/* In place. */
ptk_status ptk_crew_reduce(const ptk_crew *crew, double *values, int64_t count, ptk_reduction reduction);
/* The same for a few floats on a device, by way of the host. It waits for the queue. */
ptk_status ptk_crew_reduce_on_device(const ptk_crew *crew, ptk_queue *queue, ptk_view values, int64_t count,
                                     ptk_reduction reduction);
ptk_status ptk_crew_broadcast(const ptk_crew *crew, void *data, size_t bytes, int root);
/* Gives the other ranks a copy of the root's value, which may be NULL. */
ptk_status ptk_crew_share_json(ptk_crew *crew, json_t **value, int root);

/* If any rank has failed, all get the status and the message of the first such rank, with its number. */
ptk_status ptk_crew_agree(ptk_crew *crew, ptk_status own);
/* A barrier on the way out, since a launcher ends all ranks once one has failed. It keeps the thread's message. */
void ptk_crew_linger(const ptk_crew *crew);
/* Fails on all ranks, naming a rank and a key, unless they all have the same object. Objects may nest. */
ptk_status ptk_crew_check_alike(ptk_crew *crew, const json_t *identity);

/* For a failure that the others may not know of: makes their calls fail with its message. Returns `status`. */
ptk_status ptk_crew_give_up(const ptk_crew *crew, ptk_status status);
