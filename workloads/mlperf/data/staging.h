/* Brings each node's share of a dataset to its own storage. */
#pragma once

#include "mlperf/data/listing.h"
#include "train/nodes.h"

/* Start from all zeros. */
typedef struct ptk_staging_area {
    ptk_path folder; /* new, within the one that was asked for, and laid out like a dataset */
    bool is_own;     /* this rank has made it */
    double bytes;    /* on all nodes */
} ptk_staging_area;

/* A collective of the whole job. A node takes a run of each split's sorted files or archives, and its ranks share the
 * work. Nothing is copied unless all nodes have the room. Clear the area also if this fails. */
ptk_status ptk_stage(ptk_staging_area *area, const char *within, const ptk_listing splits[2], ptk_mlperf_kind kind,
                     ptk_crew *job, const ptk_node_crew *node);
/* Removes the folder, on the rank that made it. */
void ptk_clear_staging_area(ptk_staging_area *area);
