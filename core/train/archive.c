#include "train/archive.h"

#include "base/clock.h"
#include "base/thread.h"

#include <inttypes.h>

static ptk_status restore_latest(const char *folder, int64_t step, ptk_snapshot *snapshot, ptk_note_function note,
                                 void *self)
{
    for (;;) {
        const ptk_status status = ptk_checkpoint_load(ptk_run_checkpoint_path(folder, step).text, snapshot);
        if (status != PTK_ERR_INPUT)
            return status;
        PTK_TRY(ptk_run_find_checkpoint(folder, step, &step));
        if (step < 0)
            return ptk_fail_within(status, "%s has no intact checkpoint. Restore one, or start again with --force",
                                   folder);
        char text[2 * PTK_MESSAGE_SIZE];
        snprintf(text, sizeof text, "%s. Falling back on the checkpoint of step %" PRId64, ptk_error_message(), step);
        note(self, text);
    }
}

ptk_status ptk_archive_open(ptk_archive *archive, const char *folder, ptk_run_mode mode, ptk_snapshot *snapshot,
                            ptk_note_function note, void *self)
{
    *archive = (ptk_archive){.folder = folder, .saved_step = -1};
    PTK_TRY(ptk_run_claim(folder, mode, &archive->lock));
    int64_t latest;
    PTK_TRY(ptk_run_find_checkpoint(folder, INT64_MAX, &latest));
    if (latest < 0)
        return PTK_OK;
    PTK_TRY(restore_latest(folder, latest, snapshot, note, self));
    archive->saved_step = snapshot->progress.step;
    return PTK_OK;
}

void ptk_archive_close(ptk_archive *archive)
{
    if (archive->is_writing)
        pthread_join(archive->writer, NULL);
    ptk_metrics_close(&archive->metrics);
    ptk_run_unlock(archive->lock);
    *archive = (ptk_archive){0};
}

/* A checkpoint comes after the log and the best weights that it tells of, and before what can be made from it. */
static ptk_status write_files(ptk_archive *archive)
{
    const char *folder = archive->folder;
    const ptk_snapshot *snapshot = archive->snapshot;
    const int64_t step = snapshot->progress.step;
    PTK_TRY(ptk_run_check_lock(archive->lock));
    if (archive->order.is_best)
        PTK_TRY(ptk_checkpoint_save_weights(ptk_run_path(folder, PTK_RUN_BEST).text, snapshot));
    if (archive->order.is_checkpoint) {
        PTK_TRY(ptk_metrics_sync(&archive->metrics));
        PTK_TRY(ptk_checkpoint_save(ptk_run_checkpoint_path(folder, step).text, snapshot));
        archive->saved_step = step;
    }
    if (!archive->order.is_latest)
        return PTK_OK;
    PTK_TRY(ptk_run_check_lock(archive->lock));
    PTK_TRY(ptk_checkpoint_save_weights(ptk_run_path(folder, PTK_RUN_WEIGHTS).text, snapshot));
    return ptk_run_prune(folder, step, archive->order.keep);
}

static void *write_behind(void *argument)
{
    ptk_archive *archive = argument;
    const double begin = ptk_seconds();
    archive->outcome = write_files(archive);
    snprintf(archive->message, sizeof archive->message, "%s", ptk_error_message());
    ptk_timeline_add(archive->timeline, PTK_TRACK_CHECKPOINT, "write", archive->snapshot->progress.step, begin,
                     ptk_seconds());
    atomic_store(&archive->has_written, true);
    return NULL;
}

ptk_status ptk_archive_store(ptk_archive *archive, const ptk_snapshot *snapshot, ptk_archive_order order)
{
    archive->snapshot = snapshot;
    archive->order = order;
    atomic_store(&archive->has_written, false);
    PTK_TRY(ptk_start_quiet_thread(&archive->writer, "ptk-checkpoint", write_behind, archive));
    archive->is_writing = true;
    return PTK_OK;
}

ptk_status ptk_archive_await(ptk_archive *archive)
{
    if (!archive->is_writing)
        return PTK_OK;
    pthread_join(archive->writer, NULL);
    archive->is_writing = false;
    return archive->outcome == PTK_OK ? PTK_OK : ptk_fail(archive->outcome, "%s", archive->message);
}

ptk_status ptk_archive_poll(ptk_archive *archive)
{
    PTK_TRY(ptk_run_poll_lock(archive->lock));
    return atomic_load(&archive->has_written) ? ptk_archive_await(archive) : PTK_OK;
}
