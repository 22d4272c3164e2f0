#include "driver_fixture.h"

struct driver_fixture the;
static const driver_case *present;

static void set_up(void)
{
    const ptk_driver *started;
    int count;
    assert_ok(ptk_start_driver(&started, &count));
    assert_int_equal(ptk_gpu_vendor.context_open(0, &the.context), EMU_OK);
    assert_int_equal(ptk_gpu_vendor.context_enter(0, the.context), EMU_OK);
    assert_done(stream_create(&the.stream, PTK_DRIVER_STREAM_NON_BLOCKING));
    assert_done(stream_create(&the.other_stream, PTK_DRIVER_STREAM_NON_BLOCKING));
    assert_done(event_create(&the.event, 0));
    assert_done(allocate((void **)&the.memory, BYTES));
    assert_done(allocate((void **)&the.other_memory, BYTES));
    assert_done(allocate_pinned((void **)&the.pinned, BYTES, 0));
}

/* The codes are left aside, since a case may have ruined the context. The exit status says whether all went well. */
static void tear_down(void)
{
    driver->release_pinned(the.pinned);
    driver->release(the.other_memory);
    driver->release(the.memory);
    driver->event_destroy(the.event);
    driver->stream_destroy(the.other_stream);
    driver->stream_destroy(the.stream);
    if (ptk_gpu_vendor.context_close)
        ptk_gpu_vendor.context_close(0);
}

static void run_present_case(void)
{
    set_up();
    present->body();
    tear_down();
}

void run_driver_case(void **state)
{
    present = *state;
    assert_child(run_present_case, present->settings, present->status, present->message);
}

int first_byte(char *memory, void *stream)
{
    unsigned char byte = 0;
    assert_done(copy_to_host(&byte, memory, 1, stream));
    return byte;
}
