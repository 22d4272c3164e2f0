#include "backends/simt/launch/library.h"

#include <string.h>

enum { TIMED_RUNS = 8 };

static bool is_plain(const ptk_ready_product *p)
{
    const ptk_product_args *a = &p->args;
    return !a->by_segment && a->blocks == 1 && a->activation == PTK_IDENTITY && !p->views[PTK_BIAS].buffer &&
           !p->views[PTK_RESIDUAL].buffer && !p->views[PTK_ANCHORS].buffer &&
           (a->to.type == p->type || a->to.type == PTK_F32);
}

static ptk_status start_either(ptk_simt *simt, const ptk_ready_product *product, bool in_library)
{
    if (in_library)
        ptk_note_kind(simt->queue, PTK_RAN_LIBRARY);
    return in_library ? simt->library->multiply(simt->library->handle, product) : ptk_start_product(simt, product);
}

static ptk_status time_runs(ptk_simt *simt, const ptk_ready_product *product, bool in_library,
                            ptk_queue_event *const events[2], double *seconds)
{
    PTK_TRY(start_either(simt, product, in_library)); /* a library loads its kernels on first use */
    PTK_TRY(ptk_queue_event_record(events[0], simt->queue));
    for (int run = 0; run < TIMED_RUNS; run++)
        PTK_TRY(start_either(simt, product, in_library));
    PTK_TRY(ptk_queue_event_record(events[1], simt->queue));
    PTK_TRY(ptk_queue_event_sync(events[1]));
    return ptk_queue_event_elapsed(events[0], events[1], seconds);
}

/* The trials write to scratch memory, since the real result may be added to. */
static ptk_status run_race(ptk_simt *simt, ptk_ready_product trial, bool *library_won)
{
    trial.args.to.accumulate = false;
    PTK_TRY(ptk_take_scratch(simt, trial.args.rows.capacity * trial.args.cols, trial.args.to.type,
                             &trial.views[PTK_OUT_VIEW]));
    ptk_queue_event *events[2] = {NULL, NULL};
    double seconds[2] = {0, 0};
    ptk_status status = PTK_OK;
    for (int e = 0; e < 2 && status == PTK_OK; e++)
        status = ptk_queue_event_create(ptk_queue_device(simt->queue), &events[e]);
    for (int in_library = 0; in_library < 2 && status == PTK_OK; in_library++)
        status = time_runs(simt, &trial, in_library, events, &seconds[in_library]);
    ptk_queue_event_destroy(events[0]);
    ptk_queue_event_destroy(events[1]);
    *library_won = seconds[1] < seconds[0];
    return status;
}

ptk_status ptk_start_fastest_product(ptk_simt *simt, const ptk_ready_product *product)
{
    ptk_library_products *library = simt->library;
    if (!is_plain(product) || library->is_forced)
        return start_either(simt, product, is_plain(product));
    const ptk_product_args *a = &product->args;
    struct ptk_race race = {{a->rows.capacity, a->cols, a->depth, product->type, a->to.type, product->right_across},
                            false};
    for (int r = 0; r < library->race_count; r++)
        if (memcmp(library->races[r].shape, race.shape, sizeof race.shape) == 0)
            return start_either(simt, product, library->races[r].library_won);
    if (!simt->is_recording && library->race_count < PTK_MAX_RACES) {
        PTK_TRY(run_race(simt, *product, &race.library_won));
        library->races[library->race_count++] = race;
    }
    return start_either(simt, product, race.library_won);
}
