/* The stand-in driver's strictness about memory, handles and contexts, and its settings. */
#include "driver_fixture.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

static void new_memory_is_poisoned(void)
{
    assert_int_equal(first_byte(the.memory + BYTES - 1, the.stream), EMU_POISON);
    assert_int_equal((unsigned char)the.pinned[0], EMU_POISON);
}

__attribute__((no_sanitize("address", "thread"))) static void host_cannot_touch_device_memory(void)
{
    *(volatile char *)the.memory = 0;
}

static void host_pointer_for_device_side(void)
{
    assert_error(copy_to_device(the.pinned, the.pinned, 1, the.stream), EMU_INVALID_VALUE);
}

static void device_pointer_for_host_side(void)
{
    assert_error(copy_to_host(the.other_memory, the.memory, 1, the.stream), EMU_INVALID_VALUE);
}

static void copy_past_the_end(void)
{
    assert_done(copy_within(the.other_memory + 1, the.memory, BYTES - 1, the.stream));
    assert_error(copy_within(the.other_memory + 1, the.memory, BYTES, the.stream), EMU_INVALID_VALUE);
    assert_error(copy_to_host(the.pinned + 1, the.memory, BYTES, the.stream), EMU_INVALID_VALUE);
    assert_error(fill(the.memory, 0, BYTES + 1, the.stream), EMU_INVALID_VALUE);
}

static void overlapping_copy(void)
{
    assert_done(copy_within(the.memory + 8, the.memory, 8, the.stream));
    assert_error(copy_within(the.memory + 7, the.memory, 8, the.stream), EMU_INVALID_VALUE);
}

static void use_after_free(void)
{
    void *freed = the.memory;
    assert_done(release(freed));
    assert_done(allocate((void **)&the.memory, BYTES));
    assert_error(fill(freed, 0, 1, the.stream), EMU_INVALID_VALUE);
    assert_error(release(freed), EMU_INVALID_VALUE);
}

#ifndef EMU_ASAN /* which would report the write itself */
static void write_past_the_end(void)
{
    the.pinned[BYTES] = 0;
}
#endif

static void stale_handle(void)
{
    void *event;
    assert_done(event_create(&event, 0));
    assert_done(event_destroy(event));
    assert_error(event_record(event, the.stream), EMU_INVALID_HANDLE);
}

static void leak(void)
{
    void *memory;
    assert_done(allocate(&memory, 1));
}

static void memory_runs_out(void)
{
    size_t unused, total;
    void *memory;
    assert_done(memory_info(&unused, &total));
    assert_true(total == 1000 && unused == total - 2 * BYTES);
    assert_error(allocate(&memory, unused + 1), EMU_OUT_OF_MEMORY);
    assert_done(allocate(&memory, unused));
    assert_done(release(memory));
}

static void *sync_on_new_thread(void *code)
{
    *(int *)code = driver->stream_sync(the.stream);
    return NULL;
}

/* A new thread of HIP starts on device 0, which this one has left. */
static void context_belongs_to_the_thread(void)
{
    void *context;
    assert_int_equal(ptk_gpu_vendor.context_open(1, &context), EMU_OK);
    assert_int_equal(ptk_gpu_vendor.context_enter(1, context), EMU_OK);
    assert_error(stream_sync(the.stream), EMU_INVALID_HANDLE);
    pthread_t thread;
    int code = -1;
    assert_int_equal(pthread_create(&thread, NULL, sync_on_new_thread, &code), 0);
    pthread_join(thread, NULL);
    assert_int_equal(code, strcmp(ptk_gpu_vendor.interface, "CUDA") == 0 ? EMU_INVALID_CONTEXT : EMU_OK);
}

static void second_sync_fails_alone(void)
{
    assert_done(event_sync(the.event));
    assert_error(event_sync(the.event), EMU_UNKNOWN);
    assert_done(event_sync(the.event));
}

static void second_sync_fails_for_good(void)
{
    assert_done(event_sync(the.event));
    assert_error(event_sync(the.event), EMU_ECC);
    assert_error(fill(the.memory, 0, 1, the.stream), EMU_ECC);
}

static void bad_setting(void)
{
}

int main(void)
{
    const char *second_sync = test_text("PTK_EMULATOR_FAIL=%sEventSynchronize:2",
                                        strcmp(ptk_gpu_vendor.interface, "CUDA") == 0 ? "cu" : "hip");
    const struct CMUnitTest tests[] = {
        ACCEPTED(new_memory_is_poisoned),
        DRIVER_CASE(host_cannot_touch_device_memory, "", -SIGSEGV, ""),
        REFUSED(host_pointer_for_device_side, "is not in device memory"),
        REFUSED(device_pointer_for_host_side, "is not host memory"),
        REFUSED(copy_past_the_end, "256 bytes at offset 1, overruns its allocation of 256"),
        REFUSED(overlapping_copy, "overlap"),
        REFUSED(use_after_free, "or freed"),
#ifndef EMU_ASAN
        REFUSED(write_past_the_end, "wrote just outside"),
#endif
        REFUSED(stale_handle, "the event does not exist"),
        REFUSED(leak, "leaked 1 device allocation"),
        DRIVER_CASE(memory_runs_out, "PTK_EMULATOR_MEMORY=1000", 0, ""),
        DRIVER_CASE(context_belongs_to_the_thread, "PTK_EMULATOR_DEVICE_COUNT=2", EMU_EXIT_STATUS,
                    "device 1 is current"),
        DRIVER_CASE(second_sync_fails_alone, test_text("%s:999", second_sync), 0, "fails on request"),
        DRIVER_CASE(second_sync_fails_for_good, test_text("%s:214", second_sync), 0, "fails on request"),
        DRIVER_CASE(bad_setting, "PTK_EMULATOR_DEVICE=Z80", EMU_EXIT_STATUS, "'Z80', expected one of"),
        DRIVER_CASE(bad_setting, "PTK_EMULATOR_MEMORY=1G", EMU_EXIT_STATUS, "'1G', expected a whole number"),
        DRIVER_CASE(bad_setting, "PTK_EMULATOR_FAIL=any:3", EMU_EXIT_STATUS, "expected FUNCTION:CALL:ERROR"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
