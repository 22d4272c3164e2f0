/* Level Zero's events may be signalled only once, and reset only when nothing waits for them any more. Ours may be
 * recorded again at any time. So each recording takes a fresh mark, and a mark is reused when its last holder lets go.
 */
#pragma once

#include "backends/level_zero/device.h"

typedef struct ptk_ze_mark {
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    uint64_t *tick; /* pinned */
    int holders;
    struct ptk_ze_mark *awaited; /* held until this one has passed */
    struct ptk_ze_mark *next;    /* in its queue, or among the spare ones */
} ptk_ze_mark;

/* The marks that a queue holds because it may not have passed them, oldest first. Start from all zeros. */
typedef struct ptk_ze_trail {
    ptk_ze_mark *first, *last;
} ptk_ze_trail;

/* Appends a mark with the time to `list`, after a wait for `awaited` unless that is NULL. The trail holds it. */
ptk_status ptk_ze_append_mark(ptk_ze_gpu *gpu, ze_command_list_handle_t list, ptk_ze_trail *trail,
                              ptk_ze_mark *awaited);
/* Lets go of the marks that have passed, or of all. */
void ptk_ze_shorten_trail(ptk_ze_gpu *gpu, ptk_ze_trail *trail, bool all);
/* Makes *holder hold `mark` in the place of what it held. Either may be NULL. */
void ptk_ze_hold(ptk_ze_gpu *gpu, ptk_ze_mark **holder, ptk_ze_mark *mark);
ptk_status ptk_ze_add_spare_mark(ptk_ze_gpu *gpu);
/* At most so many. */
void ptk_ze_destroy_spare_marks(ptk_ze_gpu *gpu, int count);
