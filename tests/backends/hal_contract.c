#include "hal_contract.h"

#include "hal/backend.h"
#include "hal_fixture.h"
#include "ops/launch.h"

#include <pthread.h>
#include <string.h>

static void a_device_describes_itself(void **state)
{
    const hal_fixture *f = *state;
    const ptk_device_info *info = ptk_device_describe(f->device);
    assert_string_equal(info->backend, f->backend->name);
    assert_true(info->threads == FIXTURE_THREADS || (info->is_accelerator && info->threads == 1));
    assert_true(strlen(info->name) > 0 && strlen(info->kernels) > 0 && info->memory_bytes > 0);
    assert_ptr_equal(ptk_queue_device(f->queue), f->device);
}

static void a_failed_creation_yields_null_which_can_be_destroyed(void **state)
{
    const hal_fixture *f = *state;
    ptk_device *device = f->device;
    assert_fails(ptk_device_open(f->backend, &(ptk_device_options){.index = -1, .threads = -1}, &device),
                 PTK_ERR_ARGUMENT, "-1");
    assert_null(device);
    ptk_buffer *buffer = f->x.buffer;
    assert_fails(ptk_buffer_create(f->device, PTK_MEMORY_DEVICE, SIZE_MAX, &buffer), PTK_ERR_MEMORY, "smaller batch");
    assert_null(buffer);
    ptk_buffer_destroy(buffer);
    ptk_queue_event_destroy(NULL);
    ptk_queue_destroy(NULL);
    ptk_device_close(device);
}

static void the_host_cannot_address_device_memory(void **state)
{
    const hal_fixture *f = *state;
    assert_null(ptk_buffer_host(f->x.buffer));
}

static void copies_and_fills_touch_only_their_range(void **state)
{
    const hal_fixture *f = *state;
    char text[] = "abcdefghij";
    assert_ok(ptk_upload(f->queue, ptk_view_at(f->y, 3), text, sizeof text));
    assert_ok(ptk_copy(f->queue, ptk_view_at(f->y, 4), ptk_view_at(f->y, 10), 2));
    assert_ok(ptk_fill_zero(f->queue, ptk_view_at(f->y, 7), 3));
    assert_ok(ptk_download(f->queue, text, ptk_view_at(f->y, 3), sizeof text));
    assert_memory_equal(text, "ahid\0\0\0hij", sizeof text);
}

static void a_queue_keeps_its_order(void **state)
{
    const hal_fixture *f = *state;
    set_array(f->host, 5.0f);
    assert_ok(ptk_copy(f->queue, f->y, f->pinned, ARRAY_BYTES));
    assert_ok(add_array(f->queue, f->x, f->y));
    assert_ok(ptk_fill_zero(f->queue, f->y, ARRAY_BYTES));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(add_array(f->queue, f->x, f->y));
    assert_ok(ptk_copy(f->queue, f->pinned, f->x, ARRAY_BYTES));
    assert_ok(ptk_queue_sync(f->queue));
    assert_array_is(f->host, 12.0f);
}

static void a_launch_is_read_before_it_returns(void **state)
{
    const hal_fixture *f = *state;
    ptk_view buffers[] = {PTK_NO_VIEW, PTK_NO_VIEW, f->x, f->y};
    ptk_copy_args args = {{ARRAY_ROWS, 1}, ARRAY_COLS, .from_type = PTK_F32, .to_type = PTK_F32};
    ptk_kernel_launch launch = {PTK_KERNEL_copy_rows, ARRAY_COUNT, PTK_COUNT(buffers), buffers, &args, sizeof args};
    assert_ok(ptk_launch(f->queue, &launch));
    buffers[3] = f->z;
    args.rows.capacity = 1;
    launch.items = 1;
    assert_device_array_is(f->queue, f->y, 1.0f);
}

static void a_kernel_sees_its_views_from_their_offsets(void **state)
{
    const hal_fixture *f = *state;
    float values[] = {1.0f, 2.0f, 3.0f, 4.0f};
    assert_ok(ptk_upload(f->queue, f->y, values, sizeof values));
    const ptk_copy_args one_entry = {{1, 1}, 1, .from_type = PTK_F32, .to_type = PTK_F32};
    assert_ok(ptk_launch_copy_rows(f->queue, 1, PTK_NO_VIEW, PTK_NO_VIEW, ptk_view_at(f->y, 3 * sizeof(float)),
                                   ptk_view_at(f->y, sizeof(float)), one_entry));
    assert_ok(ptk_download(f->queue, values, f->y, sizeof values));
    assert_memory_equal(values, ((float[]){1.0f, 4.0f, 3.0f, 4.0f}), sizeof values);
}

static void empty_work_does_nothing(void **state)
{
    const hal_fixture *f = *state;
    ptk_view empty = PTK_NO_VIEW;
    assert_ok(ptk_buffer_create(f->device, PTK_MEMORY_DEVICE, 0, &empty.buffer));
    assert_ok(ptk_copy(f->queue, f->x, empty, 0));
    assert_ok(ptk_fill_zero(f->queue, ptk_view_at(f->x, ARRAY_BYTES), 0));
    assert_ok(ptk_launch_copy_rows(f->queue, 0, PTK_NO_VIEW, PTK_NO_VIEW, empty, f->x, (ptk_copy_args){0}));
    assert_device_array_is(f->queue, f->x, 1.0f);
    ptk_buffer_destroy(empty.buffer);
}

static void destroying_a_queue_finishes_its_work(void **state)
{
    hal_fixture *f = *state;
    assert_ok(ptk_copy(f->queue, f->pinned, f->x, ARRAY_BYTES));
    ptk_queue_destroy(f->queue);
    f->queue = NULL;
    assert_array_is(f->host, 1.0f);
}

static void the_host_can_wait_for_an_event(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(ptk_copy(f->queue, f->pinned, f->x, ARRAY_BYTES));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(ptk_queue_event_sync(f->event));
    assert_array_is(f->host, 1.0f);
}

static ptk_status poll_until_passed(ptk_queue_event *event)
{
    for (bool passed = false; !passed;)
        PTK_TRY(ptk_queue_event_query(event, &passed));
    return PTK_OK;
}

static bool has_passed(ptk_queue_event *event)
{
    bool passed = false;
    assert_ok(ptk_queue_event_query(event, &passed));
    return passed;
}

static void queries_alone_see_an_event_pass(void **state)
{
    const hal_fixture *f = *state;
    for (int turn = 1; turn <= 2; turn++) {
        assert_ok(add_array(f->other_queue, f->y, f->x));
        assert_ok(ptk_queue_event_record(f->other_event, f->other_queue));
        assert_ok(ptk_queue_wait(f->queue, f->other_event));
        assert_ok(ptk_copy(f->queue, f->pinned, f->y, ARRAY_BYTES));
        assert_ok(ptk_queue_event_record(f->event, f->queue));
        assert_ok(poll_until_passed(f->event));
        assert_array_is(f->host, (float)turn);
        assert_true(has_passed(f->event) && has_passed(f->other_event));
    }
}

static void an_event_that_was_never_recorded_has_passed(void **state)
{
    const hal_fixture *f = *state;
    assert_true(has_passed(f->event));
    assert_ok(ptk_queue_event_sync(f->event));
    assert_ok(ptk_queue_wait(f->queue, f->event));
    assert_device_array_is(f->queue, f->x, 1.0f);
}

/* Each wait refers to the recording before it, although the one event is recorded again and again. */
static void queues_take_turns_through_an_event(void **state)
{
    const hal_fixture *f = *state;
    ptk_queue *const queues[] = {f->queue, f->other_queue};
    const ptk_view arrays[] = {f->y, f->x};
    for (int turn = 0; turn < 10; turn++) {
        assert_ok(ptk_queue_wait(queues[turn % 2], f->event));
        assert_ok(add_array(queues[turn % 2], arrays[turn % 2], arrays[1 - turn % 2]));
        assert_ok(ptk_queue_event_record(f->event, queues[turn % 2]));
    }
    assert_device_array_is(f->other_queue, f->x, 89.0f); /* the eleventh Fibonacci number */
}

static void a_wait_outlives_its_event_and_that_events_queue(void **state)
{
    hal_fixture *f = *state;
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(ptk_queue_wait(f->other_queue, f->event));
    ptk_queue_event_destroy(f->event);
    ptk_queue_destroy(f->queue);
    f->event = NULL;
    f->queue = NULL;
    assert_device_array_is(f->other_queue, f->y, 1.0f);
}

static void elapsed_time_follows_the_order_of_the_queue(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_record(f->other_event, f->queue));
    assert_ok(ptk_queue_sync(f->queue));
    double forwards = -1.0, backwards = -1.0;
    assert_ok(ptk_queue_event_elapsed(f->event, f->other_event, &forwards));
    assert_ok(ptk_queue_event_elapsed(f->other_event, f->event, &backwards));
    assert_true(forwards >= 0.0 && backwards == -forwards);
}

static void a_range_must_fit_its_buffer(void **state)
{
    const hal_fixture *f = *state;
    const char *message = test_text("%d bytes at offset 1 do not fit a buffer of %d", ARRAY_BYTES, ARRAY_BYTES);
    const ptk_view shifted = ptk_view_at(f->x, 1);
    assert_fails(ptk_copy(f->queue, shifted, f->y, ARRAY_BYTES), PTK_ERR_ARGUMENT, message);
    assert_fails(ptk_copy(f->queue, f->y, shifted, ARRAY_BYTES), PTK_ERR_ARGUMENT, message);
    assert_fails(ptk_fill_zero(f->queue, shifted, ARRAY_BYTES), PTK_ERR_ARGUMENT, message);
    assert_fails(ptk_upload(f->queue, shifted, f->host, ARRAY_BYTES), PTK_ERR_ARGUMENT, message);
    assert_fails(ptk_download(f->queue, f->host, shifted, ARRAY_BYTES), PTK_ERR_ARGUMENT, message);
    assert_fails(add_array(f->queue, f->y, ptk_view_at(f->x, ARRAY_BYTES + 1)), PTK_ERR_ARGUMENT, "do not fit");
    /* Offset and size add up to 0 in both. */
    assert_fails(ptk_fill_zero(f->queue, shifted, SIZE_MAX), PTK_ERR_ARGUMENT, "do not fit");
    assert_fails(ptk_fill_zero(f->queue, ptk_view_at(f->x, SIZE_MAX), 1), PTK_ERR_ARGUMENT, "do not fit");
    assert_device_array_is(f->queue, f->x, 1.0f);
    assert_device_array_is(f->queue, f->y, 0.0f);
}

static void a_buffer_must_belong_to_the_queues_device(void **state)
{
    const hal_fixture *f = *state;
    ptk_device *stranger;
    assert_ok(ptk_device_open(f->backend, &(ptk_device_options){.threads = 1}, &stranger));
    const ptk_view foreign = create_array(stranger, PTK_MEMORY_DEVICE);
    assert_fails(ptk_copy(f->queue, f->x, foreign, ARRAY_BYTES), PTK_ERR_ARGUMENT, "another device");
    assert_fails(add_array(f->queue, f->x, foreign), PTK_ERR_ARGUMENT, "another device");
    assert_fails(ptk_fill_zero(f->queue, PTK_NO_VIEW, 1), PTK_ERR_ARGUMENT, "a buffer is missing");
    ptk_buffer_destroy(foreign.buffer);
    ptk_device_close(stranger);
}

static void kernels_take_only_device_memory(void **state)
{
    const hal_fixture *f = *state;
    assert_fails(add_array(f->queue, f->y, f->pinned), PTK_ERR_ARGUMENT,
                 test_text("buffer 2 of kernel %d is not device memory", PTK_KERNEL_copy_rows));
}

enum { ADDITIONS = 200, POLLED_ADDITIONS = 10 };

/* A second thread must not call cmocka, so it hands back its status. */
typedef struct adder {
    ptk_queue *queue;
    ptk_view to, from;
    ptk_status status;
} adder;

static void *add_repeatedly(void *argument)
{
    adder *self = argument;
    for (int turn = 0; turn < ADDITIONS && self->status == PTK_OK; turn++) {
        self->status = add_array(self->queue, self->to, self->from);
        if (self->status == PTK_OK && turn % 3 == 0)
            self->status = ptk_queue_sync(self->queue);
    }
    return NULL;
}

static void two_threads_launch_on_two_queues_of_one_device(void **state)
{
    const hal_fixture *f = *state;
    adder here = {f->queue, f->y, f->x, PTK_OK}, there = {f->other_queue, f->z, f->x, PTK_OK};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, add_repeatedly, &there), 0);
    add_repeatedly(&here);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_ok(here.status);
    assert_ok(there.status);
    assert_device_array_is(f->queue, f->y, ADDITIONS);
    assert_device_array_is(f->other_queue, f->z, ADDITIONS);
}

/* As the thread that moves collectives: it has a queue and an event of its own, and never waits. */
static void *add_and_poll(void *argument)
{
    adder *self = argument;
    ptk_queue_event *event = NULL;
    self->status = ptk_queue_event_create(ptk_queue_device(self->queue), &event);
    for (int turn = 0; turn < POLLED_ADDITIONS && self->status == PTK_OK; turn++) {
        self->status = ptk_launch_combine(self->queue, ARRAY_COUNT, self->to, self->from, self->to,
                                          (ptk_combine_args){.rule = PTK_COMBINE_ADD, .divisor = 1});
        if (self->status == PTK_OK)
            self->status = ptk_queue_event_record(event, self->queue);
        if (self->status == PTK_OK)
            self->status = poll_until_passed(event);
    }
    ptk_queue_event_destroy(event);
    return NULL;
}

static void a_thread_polls_while_another_records_and_waits(void **state)
{
    const hal_fixture *f = *state;
    adder there = {f->other_queue, f->z, f->x, PTK_OK};
    ptk_recording *recording = NULL;
    const bool records = ptk_queue_can_record(f->queue);
    assert_ok(add_array(f->queue, f->y, f->x));
    if (records)
        assert_ok(ptk_recording_begin(f->queue));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, add_and_poll, &there), 0);
    const ptk_status added = add_array(f->queue, f->y, f->x);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_ok(added);
    assert_ok(there.status);
    if (records)
        assert_ok(ptk_recording_end(f->queue, &recording));

    assert_int_equal(pthread_create(&thread, NULL, add_and_poll, &there), 0);
    const ptk_status replayed = records ? ptk_recording_replay(recording) : PTK_OK, synced = ptk_queue_sync(f->queue);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(replayed == PTK_OK && synced == PTK_OK && there.status == PTK_OK);
    assert_device_array_is(f->queue, f->y, 2.0f);
    assert_device_array_is(f->other_queue, f->z, 2 * POLLED_ADDITIONS);
    ptk_recording_destroy(recording);
}

int run_hal_contract(const ptk_backend *backend)
{
    const struct CMUnitTest tests[] = {
        HAL_TEST(a_device_describes_itself, backend),
        HAL_TEST(a_failed_creation_yields_null_which_can_be_destroyed, backend),
        HAL_TEST(the_host_cannot_address_device_memory, backend),
        HAL_TEST(copies_and_fills_touch_only_their_range, backend),
        HAL_TEST(a_queue_keeps_its_order, backend),
        HAL_TEST(a_launch_is_read_before_it_returns, backend),
        HAL_TEST(a_kernel_sees_its_views_from_their_offsets, backend),
        HAL_TEST(empty_work_does_nothing, backend),
        HAL_TEST(destroying_a_queue_finishes_its_work, backend),
        HAL_TEST(the_host_can_wait_for_an_event, backend),
        HAL_TEST(queries_alone_see_an_event_pass, backend),
        HAL_TEST(an_event_that_was_never_recorded_has_passed, backend),
        HAL_TEST(queues_take_turns_through_an_event, backend),
        HAL_TEST(a_wait_outlives_its_event_and_that_events_queue, backend),
        HAL_TEST(elapsed_time_follows_the_order_of_the_queue, backend),
        HAL_TEST(a_range_must_fit_its_buffer, backend),
        HAL_TEST(a_buffer_must_belong_to_the_queues_device, backend),
        HAL_TEST(kernels_take_only_device_memory, backend),
        HAL_TEST(two_threads_launch_on_two_queues_of_one_device, backend),
        HAL_TEST(a_thread_polls_while_another_records_and_waits, backend),
    };
    print_message("Backend %s\n", backend->name);
    return cmocka_run_group_tests_name(backend->name, tests, NULL, NULL);
}
