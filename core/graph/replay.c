#include "graph/replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ptk_status read_setting(bool *is_wanted)
{
    const char *setting = getenv("PTK_REPLAY");
    *is_wanted = !setting || !*setting || strcmp(setting, "1") == 0;
    if (*is_wanted || strcmp(setting, "0") == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "PTK_REPLAY is '%s', expected 0 or 1", setting);
}

static ptk_status record(ptk_replay *replay, ptk_queue *queue, ptk_enqueue_work enqueue, const void *context)
{
    PTK_TRY(ptk_recording_begin(queue));
    const ptk_status status = enqueue(context);
    if (status == PTK_OK)
        return ptk_recording_end(queue, &replay->recording);

    char cause[PTK_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", ptk_error_message());
    ptk_recording *unfinished;
    (void)ptk_recording_end(queue, &unfinished);
    ptk_recording_destroy(unfinished);
    return ptk_fail(status, "%s", cause);
}

ptk_status ptk_replay_run(ptk_replay *replay, ptk_queue *queue, ptk_enqueue_work enqueue, const void *context)
{
    bool is_wanted = false;
    if (!replay->recording && ptk_queue_can_record(queue))
        PTK_TRY(read_setting(&is_wanted));
    if (is_wanted && replay->has_run)
        PTK_TRY(record(replay, queue, enqueue, context));
    if (replay->recording)
        return ptk_recording_replay(replay->recording);
    PTK_TRY(enqueue(context));
    replay->has_run = true;
    return PTK_OK;
}

void ptk_replay_release(ptk_replay *replay)
{
    ptk_recording_destroy(replay->recording);
    *replay = (ptk_replay){0};
}
