/* The deferred backend's lists of commands that have not run yet. */
#pragma once

#include "hal/backend.h"

/* The point at which a queue has finished `count` commands. Without a queue it counts as passed. */
typedef struct milestone {
    struct backlog *backlog;
    uint64_t count;
} milestone;

typedef struct stamp {
    milestone recorded_at;
    double seconds;
    int queries; /* since it was recorded */
    struct stamp *older;
} stamp;

typedef enum command_kind { COPY, FILL, LAUNCH, RECORD, WAIT } command_kind;

typedef struct command {
    struct command *next;
    command_kind kind;
    ptk_view views[PTK_MAX_KERNEL_BUFFERS];
    ptk_buffer wrapped[PTK_MAX_KERNEL_BUFFERS]; /* copies of the views' buffers that do not last */
    size_t bytes;                               /* COPY and FILL */
    ptk_kernel_launch launch;                   /* LAUNCH; it points at `views` and `args` */
    stamp *stamp;                               /* RECORD */
    milestone awaited;                          /* WAIT */
    max_align_t args[];
} command;

typedef struct backlog {
    command *first, *last;
    uint64_t enqueued, finished;
    struct backlog *recorded; /* takes the commands instead, while the queue records */
    struct backlog *older;
} backlog;

/* Appends a copy of `wanted`, and of the kernel arguments it points at. */
ptk_status backlog_append(backlog *queue, const command *wanted);
/* Removes the first command, which counts as finished. */
void backlog_pop(backlog *queue);
milestone backlog_end(backlog *queue);
bool milestone_has_passed(milestone point);
/* The backlog whose first command must run next if `goal`, which has not passed, is to be reached. */
backlog *milestone_blocker(milestone goal);

/* These two also look at all older backlogs. */
bool backlogs_use(const backlog *newest, const ptk_buffer *buffer);
int64_t backlogs_count_launches(const backlog *newest);
