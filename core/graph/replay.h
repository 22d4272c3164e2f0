/* Work that is the same each time. Where the queue can record, the first run is launched as usual and the later ones
 * replay a recording, unless PTK_REPLAY is 0. */
#pragma once

#include "hal/hal.h"

/* Start from all zeros. */
typedef struct ptk_replay {
    bool has_run;
    ptk_recording *recording;
} ptk_replay;

/* It may only launch, fill, and copy within the device. */
typedef ptk_status (*ptk_enqueue_work)(const void *context);

ptk_status ptk_replay_run(ptk_replay *replay, ptk_queue *queue, ptk_enqueue_work enqueue, const void *context);
/* The queue must have drained. */
void ptk_replay_release(ptk_replay *replay);
