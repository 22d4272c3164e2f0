/* What the benchmarks of communication share: options, the job, memory, and a clock for all ranks. */
#pragma once

#include "cli/context.h"

typedef enum memory_kind { LIBRARY_MEMORY, USER_MEMORY, DEVICE_MEMORY } memory_kind;

enum { MAX_REGIONS = 6 };

typedef struct region {
    void *address;      /* for the library */
    void *host;         /* for us: the same, or a copy of device memory */
    ptk_buffer *buffer; /* of device memory */
} region;

/* Start with only `c` set. */
typedef struct session {
    context *c;
    const char *device;
    int memory; /* a memory_kind */
    bool csv;

    ptk_comm *comm;
    int rank, ranks;
    ptk_queue *queue;
    region regions[MAX_REGIONS];
    int region_count;
} session;

/* Parses two tables, of which the second may be NULL, and the shared options. If *helped is set, just return. */
ptk_status parse_session(session *s, const option *first, const option *second, const char *example, bool *helped);
/* Joins the job, and says who carries its messages. */
ptk_status open_session(session *s);
/* Instead, for a command that has joined. The buffers lie on its device. */
ptk_status open_session_in_job(session *s);
/* Frees the regions. Call it also after a failure. */
void close_session(session *s);
const char *memory_name(const session *s);

/* A collective, with the same size on every rank. The region lasts as long as the session. */
ptk_status allocate_region(session *s, int64_t bytes, region *out);
/* These copy between a region and its host side, where the two differ. */
ptk_status publish_region(const session *s, const region *r, int64_t bytes);
ptk_status fetch_region(const session *s, const region *r, int64_t bytes);

/* Does `work` after a barrier, and gives every rank the time of the slowest. */
ptk_status time_slowest(const session *s, ptk_status (*work)(void *state), void *state, double *seconds);
