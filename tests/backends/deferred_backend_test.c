/* The deferred backend is only worth running on if it exposes the mistakes that a GPU would punish. */
#include "deferred_backend.h"
#include "hal_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void fresh_memory_has_every_bit_set(void **state)
{
    const hal_fixture *f = *state;
    const ptk_memory_kind kinds[] = {PTK_MEMORY_DEVICE, PTK_MEMORY_PINNED};
    for (int k = 0; k < PTK_COUNT(kinds); k++) {
        const ptk_view fresh = create_array(f->device, kinds[k]);
        set_array(f->host, 0.0f);
        assert_ok(ptk_download(f->queue, f->host, fresh, ARRAY_BYTES));
        for (int b = 0; b < ARRAY_BYTES; b++)
            assert_int_equal(((const uint8_t *)f->host)[b], 0xff);
        ptk_buffer_destroy(fresh.buffer);
    }
}

static void work_waits_until_its_own_queue_is_waited_for(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_copy(f->queue, f->pinned, f->y, ARRAY_BYTES));
    assert_ok(ptk_fill_zero(f->queue, f->x, ARRAY_BYTES));
    assert_device_array_is(f->other_queue, f->x, 1.0f);
    assert_device_array_is(f->other_queue, f->y, 0.0f);
    assert_array_is(f->host, 0.0f);
    assert_device_array_is(f->queue, f->x, 0.0f);
    assert_array_is(f->host, 1.0f);
}

static void only_the_third_query_runs_an_events_work(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(ptk_copy(f->queue, f->pinned, f->x, ARRAY_BYTES));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    for (int query = 1; query <= 4; query++) {
        bool passed;
        assert_ok(ptk_queue_event_query(f->event, &passed));
        assert_int_equal(passed, query >= 3);
        assert_array_is(f->host, passed ? 1.0f : 0.0f);
    }
}

static void pinned_memory_is_read_when_the_copy_runs(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(ptk_copy(f->queue, f->x, f->pinned, ARRAY_BYTES));
    set_array(f->host, 7.0f);
    assert_device_array_is(f->queue, f->x, 7.0f);
}

static void waiting_for_an_event_runs_nothing_after_it(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_sync(f->event));
    assert_device_array_is(f->other_queue, f->y, 1.0f);
}

static void a_wait_runs_the_other_queue_no_sooner_and_no_further_than_it_must(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_copy(f->other_queue, f->pinned, f->y, ARRAY_BYTES));
    assert_ok(ptk_queue_wait(f->other_queue, f->event));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_device_array_is(f->other_queue, f->y, 1.0f);
    assert_array_is(f->host, 0.0f);
}

static void events_cannot_be_timed_before_they_have_passed(void **state)
{
    const hal_fixture *f = *state;
    double seconds;
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(ptk_queue_event_record(f->other_event, f->queue));
    assert_ok(ptk_queue_event_sync(f->event));
    assert_fails(ptk_queue_event_elapsed(f->event, f->other_event, &seconds), PTK_ERR_ARGUMENT, "has not passed");
    assert_fails(ptk_queue_event_elapsed(f->other_event, f->event, &seconds), PTK_ERR_ARGUMENT, "has not passed");
}

/* Releases the buffer in a child process. */
static void assert_release_aborts(ptk_view view)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(ends[1], STDERR_FILENO);
        ptk_buffer_destroy(view.buffer);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char message[256] = "";
    assert_true(read(ends[0], message, sizeof message - 1) > 0);
    assert_contains(message, "released while pending work uses it");
    close(ends[0]);
}

static void releasing_a_buffer_that_pending_work_uses_aborts(void **state)
{
    const hal_fixture *f = *state;
    assert_ok(ptk_fill_zero(f->queue, f->z, ARRAY_BYTES));
    assert_ok(ptk_copy(f->queue, f->y, f->pinned, ARRAY_BYTES));
    assert_ok(add_array(f->other_queue, f->y, f->x));
    assert_release_aborts(f->z);
    assert_release_aborts(f->pinned);
    assert_release_aborts(f->x);
}

static void a_recording_runs_only_when_it_is_replayed_and_refuses_the_host(void **state)
{
    const hal_fixture *f = *state;
    ptk_recording *recording;
    assert_ok(ptk_recording_begin(f->queue));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_fails(ptk_copy(f->queue, f->x, f->pinned, ARRAY_BYTES), PTK_ERR_ARGUMENT, "takes only launches");
    assert_fails(ptk_queue_event_record(f->event, f->queue), PTK_ERR_ARGUMENT, "takes only launches");
    assert_fails(ptk_queue_sync(f->queue), PTK_ERR_ARGUMENT, "takes only launches");
    assert_ok(ptk_recording_end(f->queue, &recording));
    assert_device_array_is(f->queue, f->y, 0.0f);
    assert_ok(ptk_recording_replay(recording));
    assert_ok(ptk_recording_replay(recording));
    assert_device_array_is(f->queue, f->y, 2.0f);
    ptk_recording_destroy(recording);
}

static void a_wait_notes_how_many_launches_it_left(void **state)
{
    const hal_fixture *f = *state;
    deferred_controls *controls = deferred_controls_of(f->device);
    controls->least_backlog = INT64_MAX;
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_record(f->event, f->queue));
    assert_ok(add_array(f->queue, f->y, f->x));
    assert_ok(ptk_queue_event_sync(f->event));
    assert_int_equal(controls->least_backlog, 1);
    assert_ok(ptk_queue_sync(f->queue));
    assert_int_equal(controls->least_backlog, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HAL_TEST(fresh_memory_has_every_bit_set, &ptk_backend_deferred),
        HAL_TEST(work_waits_until_its_own_queue_is_waited_for, &ptk_backend_deferred),
        HAL_TEST(only_the_third_query_runs_an_events_work, &ptk_backend_deferred),
        HAL_TEST(pinned_memory_is_read_when_the_copy_runs, &ptk_backend_deferred),
        HAL_TEST(waiting_for_an_event_runs_nothing_after_it, &ptk_backend_deferred),
        HAL_TEST(a_wait_runs_the_other_queue_no_sooner_and_no_further_than_it_must, &ptk_backend_deferred),
        HAL_TEST(events_cannot_be_timed_before_they_have_passed, &ptk_backend_deferred),
        HAL_TEST(releasing_a_buffer_that_pending_work_uses_aborts, &ptk_backend_deferred),
        HAL_TEST(a_recording_runs_only_when_it_is_replayed_and_refuses_the_host, &ptk_backend_deferred),
        HAL_TEST(a_wait_notes_how_many_launches_it_left, &ptk_backend_deferred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
