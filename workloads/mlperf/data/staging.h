/* Brings each node's share of a dataset to its own storage. */
#pragma once

#include "mlperf/data/listing.h"
#include "train/nodes.h"

#include <stdatomic.h>

/* Start from all zeros. */
typedef struct ptk_staging_area {
    ptk_path folder;        /* new, within the one that was asked for, and laid out like a dataset */
    bool is_own;            /* this rank has made it */
    double bytes;           /* on all nodes */
    double bytes_in_memory; /* this node's, if the folder is no disk */
} ptk_staging_area;

typedef struct ptk_staging_request {
    const char *within;
    const ptk_listing *splits; /* two */
    ptk_mlperf_kind kind;
    const atomic_int *stop; /* optional: once it is set on any rank, all fail with PTK_ERR_SYSTEM */
} ptk_staging_request;

/* A collective of the whole job. A node takes a run of each split's sorted files or archives, and its ranks share the
 * work. Nothing is copied unless all nodes have the room. Clear the area also if this fails. */
ptk_status ptk_stage(ptk_staging_area *area, ptk_staging_request request, ptk_crew *job, const ptk_node_crew *node);
/* Removes the folder, on the rank that made it. */
void ptk_clear_staging_area(ptk_staging_area *area);
