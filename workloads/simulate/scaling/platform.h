/* A machine, as far as a step of training feels it. docs/simulate-scaling.md says where the figures are from. */
#pragma once

#include "io/buffer.h"
#include "io/json.h"

#include <stdint.h>

enum { PTK_PLATFORM_FORMAT = 1, PTK_MAX_SIMULATED_RANKS = 32768, PTK_MAX_CELLS = 256 };

/* Times are in seconds, and rates in bytes a second each way. */
typedef struct ptk_platform {
    int64_t nodes, gpus_per_node, adapters_per_node;
    double tflops; /* that a GPU sustains in training */

    double node_latency, node_bandwidth; /* between two GPUs of a node */
    double latency, bandwidth;           /* between two nodes of a cell, through one adapter */

    /* No cell is short of links within. With 0 there is only one. */
    int64_t nodes_per_cell, links_between_cells;
    double cell_latency; /* more, between two cells */

    double reduce_latency, reduce_bandwidth; /* of adding what has arrived; a rate of 0 costs nothing */
} ptk_platform;

extern const char *const ptk_platform_names[];

/* Fails on figures that do not go together. */
ptk_status ptk_platform_check(const ptk_platform *platform);
/* One of those, or a file. */
ptk_status ptk_platform_find(const char *name, ptk_platform *out);
ptk_status ptk_platform_describe(const ptk_platform *platform, json_t **out);
/* Its first `nodes` in SimGrid's XML, as the hosts "node0" and so on. */
void ptk_platform_put_xml(const ptk_platform *platform, int nodes, ptk_byte_buffer *out);
