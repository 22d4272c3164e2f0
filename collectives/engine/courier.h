/* Carries out a schedule. A flow travels in chunks, several at a time, so that the network works on one while the
 * others are encoded, staged or combined. */
#pragma once

#include "collectives/data/wire.h"
#include "collectives/pace.h"
#include "collectives/transport/link.h"

typedef struct ptk_errand {
    const ptk_schedule *schedule;
    const ptk_space *space; /* where input and output are */
    ptk_values input, output;
    int64_t length;       /* of the vector, if it reduces */
    int64_t chunk_length; /* a multiple of PTK_GRANULE */
    ptk_range kept;       /* of a reduce-scatter: the range that goes to the output */
    uint64_t key;
    ptk_wire compression;
    ptk_reduction reduction;
    int divisor;
    bool reduces, scatters, is_compressed;
    bool is_staged; /* the transport cannot reach the space */
} ptk_errand;

enum { PTK_WINDOW = 4 };

typedef struct ptk_slot {
    ptk_transfer transfer;
    ptk_mark mark;
    char *coded, *pinned; /* room for a chunk in the space, and on the host if it is staged */
} ptk_slot;

/* Chunks pass three points in order. Going out, they are made ready, sent and delivered; coming in, they are awaited,
 * taken up and done with. */
typedef struct ptk_lane {
    ptk_slot slots[PTK_WINDOW];
    int64_t chunks, begun, halfway, ended;
} ptk_lane;

/* Start it zeroed, with the first two set. It has one errand at a time. */
typedef struct ptk_courier {
    ptk_link *link;
    const ptk_group *group;

    ptk_errand errand;
    ptk_values sums, result; /* the vector while it is partial, and once it is final */
    char *image;             /* the final vector as it travels */
    char *decoded;           /* room for a chunk in float32 */
    ptk_wire partial_wire, final_wire;
    ptk_lane out, in;
    ptk_workspace host_workspace, device_workspace, pinned_workspace;
    int round;
} ptk_courier;

/* Touches no data, so `sums` can be filled before the first step. */
ptk_status ptk_courier_begin(ptk_courier *courier, const ptk_errand *errand);
ptk_status ptk_courier_step(ptk_courier *courier, ptk_pace *pace);
void ptk_courier_release(ptk_courier *courier);
