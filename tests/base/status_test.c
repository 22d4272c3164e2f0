#include "base/memory.h"
#include "support/testing.h"

#include <string.h>

static void context_goes_before_the_cause(void **state)
{
    (void)state;
    const ptk_status status = ptk_fail(PTK_ERR_INPUT, "byte %d is wrong", 7);
    assert_int_equal(ptk_fail_within(status, "shard %s", "a"), PTK_ERR_INPUT);
    assert_string_equal(ptk_error_message(), "shard a: byte 7 is wrong");
}

static void long_messages_are_cut(void **state)
{
    (void)state;
    ptk_set_message("%*s", 3 * PTK_MESSAGE_SIZE, "cause");
    ptk_prefix_message("context");
    assert_int_equal(strlen(ptk_error_message()), PTK_MESSAGE_SIZE - 1);
    assert_contains(ptk_error_message(), "context: ");
}

static void a_failed_reservation_keeps_the_array(void **state)
{
    (void)state;
    int *values = NULL;
    size_t capacity = 0;
    assert_ok(PTK_RESERVE(values, capacity, 3));
    values[2] = 42;
    assert_fails(PTK_RESERVE(values, capacity, SIZE_MAX / 2), PTK_ERR_MEMORY, "cannot allocate");
    assert_ok(PTK_RESERVE(values, capacity, 1000));
    assert_int_equal(values[2], 42);
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_goes_before_the_cause),
        cmocka_unit_test(long_messages_are_cut),
        cmocka_unit_test(a_failed_reservation_keeps_the_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
