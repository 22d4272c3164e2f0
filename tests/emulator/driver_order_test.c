/* When the stand-in driver runs work, in streams and in graphs. */
#include "driver_fixture.h"

static void pinned_memory_is_used_late(void)
{
    the.pinned[0] = 1;
    the.pinned[1] = 0;
    assert_done(copy_to_device(the.memory, the.pinned, 1, the.stream));
    assert_done(copy_to_host(the.pinned + 1, the.memory, 1, the.stream));
    the.pinned[0] = 2;
    assert_int_equal(the.pinned[1], 0);
    assert_done(stream_sync(the.stream));
    assert_int_equal(the.pinned[1], 2);
}

static void pageable_memory_is_read_at_once(void)
{
    char pageable = 1;
    assert_done(copy_to_device(the.memory, &pageable, 1, the.stream));
    pageable = 2;
    assert_int_equal(first_byte(the.memory, the.stream), 1);
}

static void a_wait_runs_only_what_it_depends_on(void)
{
    assert_done(fill(the.memory, 1, 1, the.stream));
    assert_done(copy_to_host(the.pinned, the.memory, 1, the.stream));
    assert_done(event_record(the.event, the.stream));
    assert_done(copy_to_host(the.pinned + 1, the.memory, 1, the.stream));
    assert_done(stream_sync(the.other_stream));
    assert_int_not_equal(the.pinned[0], 1);
    assert_done(stream_wait(the.other_stream, the.event, 0));
    assert_int_equal(first_byte(the.memory, the.other_stream), 1);
    assert_int_equal(the.pinned[0], 1);
    assert_int_not_equal(the.pinned[1], 1);
}

static void only_repeated_queries_run_work(void)
{
    assert_done(fill(the.memory, 1, 1, the.stream));
    for (int turn = 0; turn < 2; turn++) {
        assert_done(copy_to_host(the.pinned + turn, the.memory, 1, the.stream));
        assert_done(event_record(the.event, the.stream));
        assert_error(event_query(the.event), EMU_NOT_READY);
        assert_error(event_query(the.event), EMU_NOT_READY);
        assert_int_not_equal(the.pinned[turn], 1);
        assert_done(event_query(the.event));
        assert_int_equal(the.pinned[turn], 1);
    }
}

static void missing_event_wait(void)
{
    assert_done(fill(the.memory, 1, 8, the.stream));
    assert_done(copy_to_host(the.pinned, the.memory + 8, 8, the.other_stream));
    assert_error(copy_to_host(the.pinned, the.memory + 7, 8, the.other_stream), EMU_LAUNCH_FAILED);
}

static void event_recorded_too_early(void)
{
    assert_done(event_record(the.event, the.stream));
    assert_done(copy_within(the.other_memory, the.memory, 1, the.stream));
    assert_done(stream_wait(the.other_stream, the.event, 0));
    assert_error(fill(the.memory, 0, 1, the.other_stream), EMU_LAUNCH_FAILED);
}

static void timing_an_event_that_has_not_passed(void)
{
    float milliseconds;
    assert_done(fill(the.memory, 0, 1, the.stream));
    assert_done(event_record(the.event, the.stream));
    assert_error(event_elapsed(&milliseconds, the.event, the.event), EMU_NOT_READY);
}

static void *capture_copy(void)
{
    void *graph, *executable;
    assert_done(capture_begin(the.stream, PTK_DRIVER_CAPTURE_THREAD_LOCAL));
    assert_done(copy_within(the.other_memory, the.memory, 1, the.stream));
    assert_done(capture_end(the.stream, &graph));
    assert_done(graph_instantiate(&executable, graph, 0));
    assert_done(graph_destroy(graph));
    return executable;
}

static void a_graph_runs_at_each_replay_and_not_before(void)
{
    assert_done(fill(the.memory, 0, 1, the.stream));
    void *executable = capture_copy();
    assert_int_equal(first_byte(the.other_memory, the.stream), EMU_POISON);
    for (unsigned char value = 1; value <= 2; value++) {
        assert_done(fill(the.memory, value, 1, the.stream));
        assert_done(executable_launch(executable, the.stream));
        assert_int_equal(first_byte(the.other_memory, the.stream), value);
    }
    assert_done(executable_destroy(executable));
}

/* A fill, and then on another stream a copy that may wait for it. */
static int capture_two_streams(bool waits, bool joins, void **graph)
{
    assert_done(capture_begin(the.stream, PTK_DRIVER_CAPTURE_THREAD_LOCAL));
    assert_done(event_record(the.event, the.stream));
    assert_done(fill(the.memory, 1, 1, the.stream));
    if (waits)
        assert_done(event_record(the.event, the.stream));
    assert_done(stream_wait(the.other_stream, the.event, 0));
    assert_done(copy_within(the.other_memory, the.memory, 1, the.other_stream));
    assert_done(event_record(the.event, the.other_stream));
    if (joins)
        assert_done(stream_wait(the.stream, the.event, 0));
    return driver->capture_end(the.stream, graph);
}

static void branches_of_a_graph_run_backwards_unless_they_wait(void)
{
    void *graph, *executable;
    assert_int_equal(capture_two_streams(true, false, &graph), EMU_CAPTURE_INVALIDATED);
    for (int waits = 0; waits < 2; waits++) {
        assert_done(fill(the.memory, 0, 1, the.stream));
        assert_int_equal(capture_two_streams(waits, true, &graph), EMU_OK);
        assert_done(graph_instantiate(&executable, graph, 0));
        assert_done(executable_launch(executable, the.stream));
        assert_int_equal(first_byte(the.other_memory, the.stream), waits);
        assert_done(executable_destroy(executable));
        assert_done(graph_destroy(graph));
    }
}

static void replay_on_freed_memory(void)
{
    void *executable = capture_copy();
    assert_done(release(the.memory));
    assert_done(executable_launch(executable, the.stream));
    assert_error(stream_sync(the.stream), EMU_ILLEGAL_ADDRESS);
}

#define assert_breaks_capture(call)                                                \
    do {                                                                           \
        assert_done(capture_begin(the.stream, PTK_DRIVER_CAPTURE_THREAD_LOCAL));   \
        assert_error(call, EMU_CAPTURE_UNSUPPORTED);                               \
        assert_error(fill(the.memory, 0, 1, the.stream), EMU_CAPTURE_INVALIDATED); \
        assert_error(capture_end(the.stream, &handle), EMU_CAPTURE_INVALIDATED);   \
    } while (0)

static void illegal_calls_during_capture(void)
{
    void *handle;
    char pageable = 0;
    assert_breaks_capture(stream_sync(the.stream));
    assert_breaks_capture(event_sync(the.event));
    assert_breaks_capture(event_query(the.event));
    assert_breaks_capture(allocate(&handle, 1));
    assert_breaks_capture(release(the.memory));
    assert_breaks_capture(copy_to_device(the.memory, &pageable, 1, the.stream));
    assert_error(capture_end(the.stream, &handle), EMU_ILLEGAL_STATE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ACCEPTED(pinned_memory_is_used_late),
        ACCEPTED(pageable_memory_is_read_at_once),
        ACCEPTED(a_wait_runs_only_what_it_depends_on),
        ACCEPTED(only_repeated_queries_run_work),
        REFUSED(missing_event_wait, "a copy to the host races with a fill on another stream"),
        REFUSED(event_recorded_too_early, "a fill races with a copy within the device"),
        REFUSED(timing_an_event_that_has_not_passed, "nothing has waited for the event"),
        ACCEPTED(a_graph_runs_at_each_replay_and_not_before),
        ACCEPTED(branches_of_a_graph_run_backwards_unless_they_wait),
        REFUSED(replay_on_freed_memory, "uses memory that was freed"),
        REFUSED(illegal_calls_during_capture, "not allowed during a capture"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
