#include "small_run.h"

#include "backends/registry.h"
#include "ops/launch.h"

#include <stdio.h>

enum { SIDE = 8, VALUES = SIDE * SIDE, BYTES = VALUES * sizeof(float) };
enum { STAGED, RETURNED, X, WEIGHT, Y, BUFFER_COUNT };

typedef struct resources {
    ptk_device *device;
    ptk_queue *transfers, *compute;
    ptk_queue_event *arrived, *computed;
    ptk_view views[BUFFER_COUNT];
    ptk_recording *recording;
} resources;

static ptk_status acquire(resources *r)
{
    PTK_TRY(ptk_open_chosen_device("gpu", 1, &r->device));
    PTK_TRY(ptk_queue_create(r->device, &r->transfers));
    PTK_TRY(ptk_queue_create(r->device, &r->compute));
    PTK_TRY(ptk_queue_event_create(r->device, &r->arrived));
    PTK_TRY(ptk_queue_event_create(r->device, &r->computed));
    for (int b = 0; b < BUFFER_COUNT; b++)
        PTK_TRY(
            ptk_buffer_create(r->device, b < X ? PTK_MEMORY_PINNED : PTK_MEMORY_DEVICE, BYTES, &r->views[b].buffer));
    return PTK_OK;
}

static void release(resources *r)
{
    if (r->compute)
        (void)ptk_queue_sync(r->compute);
    ptk_recording_destroy(r->recording);
    ptk_queue_destroy(r->compute);
    ptk_queue_destroy(r->transfers);
    for (int b = 0; b < BUFFER_COUNT; b++)
        ptk_buffer_destroy(r->views[b].buffer);
    ptk_queue_event_destroy(r->computed);
    ptk_queue_event_destroy(r->arrived);
    ptk_device_close(r->device);
}

static ptk_status send_input(resources *r)
{
    float *staged = ptk_buffer_host(r->views[STAGED].buffer), weight[VALUES];
    PTK_TRY(ptk_fill_zero(r->transfers, r->views[STAGED], BYTES));
    for (int i = 0; i < SIDE; i++)
        staged[i * SIDE + i] = 1.0f;
    for (int i = 0; i < VALUES; i++)
        weight[i] = (float)i;
    PTK_TRY(ptk_upload(r->transfers, r->views[WEIGHT], weight, BYTES));
    PTK_TRY(ptk_copy(r->transfers, r->views[X], r->views[STAGED], BYTES));
    PTK_TRY(ptk_queue_event_record(r->arrived, r->transfers));
    return ptk_queue_wait(r->compute, r->arrived);
}

/* x becomes x weight^T. */
static ptk_status take_step(resources *r)
{
    const ptk_linear_args args = {
        .rows = {SIDE, 1}, .inputs = SIDE, .outputs = SIDE, .groups = 1, .x_cols = SIDE, .y_cols = SIDE};
    PTK_TRY(ptk_fill_zero(r->compute, r->views[Y], BYTES));
    PTK_TRY(ptk_launch_linear_forward(r->compute, VALUES, PTK_NO_VIEW, r->views[X], r->views[WEIGHT], PTK_NO_VIEW,
                                      PTK_NO_VIEW, r->views[Y], PTK_NO_VIEW, PTK_NO_VIEW, args));
    return ptk_copy(r->compute, r->views[X], r->views[Y], BYTES);
}

static ptk_status replay_step(resources *r)
{
    PTK_TRY(ptk_recording_begin(r->compute));
    const ptk_status recorded = take_step(r), ended = ptk_recording_end(r->compute, &r->recording);
    PTK_TRY(recorded);
    PTK_TRY(ended);
    return ptk_recording_replay(r->recording);
}

static ptk_status fetch_result(resources *r)
{
    double seconds = 0;
    PTK_TRY(ptk_copy(r->compute, r->views[RETURNED], r->views[X], BYTES));
    PTK_TRY(ptk_copy(r->compute, r->views[STAGED], r->views[RETURNED], BYTES));
    PTK_TRY(ptk_queue_event_record(r->computed, r->compute));
    PTK_TRY(ptk_queue_event_sync(r->computed));
    PTK_TRY(ptk_queue_event_elapsed(r->arrived, r->computed, &seconds));
    assert_true(seconds > 0);
    return PTK_OK;
}

/* Two steps from the identity give the transposed square of the weights. */
static void check_result(const float *result)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            int square = 0;
            for (int k = 0; k < SIDE; k++)
                square += (i * SIDE + k) * (k * SIDE + j);
            assert_near(result[j * SIDE + i], square, 0);
        }
}

void run_small(void)
{
    static ptk_status (*const STAGES[])(resources *) = {acquire, send_input, take_step, replay_step, fetch_result};
    resources r = {0};
    ptk_status status = PTK_OK;
    for (int s = 0; s < PTK_COUNT(STAGES) && status == PTK_OK; s++)
        status = STAGES[s](&r);
    if (status == PTK_OK)
        check_result(ptk_buffer_host(r.views[STAGED].buffer));
    fprintf(stderr, "%s%s\n", status == PTK_OK ? "correct" : "failed: ", status == PTK_OK ? "" : ptk_error_message());
    release(&r);
}
