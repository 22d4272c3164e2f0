#include "io/tf_example.h"
#include "support/testing.h"
#include "test_buffer.h"

#define ONE "\x00\x00\x80\x3f"
#define TWO "\x00\x00\x00\x40"

enum { FLOAT_LIST = 2, INTEGER_LIST = 3 };

static test_buffer example;

/* Makes `example` hold the one feature "x". */
static ptk_bytes example_with(int kind, const char *list, size_t size)
{
    example.size = 0;
    test_put_bytes_field(&example, kind, list, size);
    test_wrap_in_field(&example, 0, 2);
    test_put_bytes_field(&example, 1, "x", 1);
    test_wrap_in_field(&example, 0, 1);
    test_wrap_in_field(&example, 0, 1);
    return test_buffer_bytes(&example);
}
#define EXAMPLE_WITH(kind, literal) example_with(kind, literal, sizeof(literal) - 1)

static void packed_and_single_values_are_joined(void **state)
{
    (void)state;
    const ptk_bytes bytes = EXAMPLE_WITH(FLOAT_LIST, "\x0a\x08" ONE TWO "\x0d" TWO "\x10\x07\x0a\x04" ONE);
    const float want[] = {1, 2, 2, 1};
    float got[PTK_COUNT(want)];
    ptk_float_list list;
    assert_ok(ptk_example_find_floats(bytes, "x", &list));
    assert_int_equal(list.count, PTK_COUNT(want));
    ptk_float_list_copy(&list, got);
    assert_memory_equal(got, want, sizeof want);
}

static void empty_differs_from_absent(void **state)
{
    (void)state;
    const ptk_bytes bytes = EXAMPLE_WITH(FLOAT_LIST, "");
    ptk_float_list list;
    assert_ok(ptk_example_find_floats(bytes, "x", &list));
    assert_true(list.is_present && list.count == 0);
    assert_ok(ptk_example_find_floats(bytes, "xy", &list));
    assert_true(!list.is_present && list.count == 0);
}

static void other_content_is_refused_only_when_asked_for(void **state)
{
    (void)state;
    ptk_float_list list;
    const ptk_bytes integers = EXAMPLE_WITH(INTEGER_LIST, "\x08\x01");
    assert_ok(ptk_example_find_floats(integers, "y", &list));
    assert_fails(ptk_example_find_floats(integers, "x", &list), PTK_ERR_INPUT, "'x' is not a list of floats");
    assert_fails(ptk_example_find_floats(EXAMPLE_WITH(FLOAT_LIST, "\x0a\x03xyz"), "x", &list), PTK_ERR_INPUT,
                 "'x' is not a list of floats");
}

static void every_truncation_is_reported(void **state)
{
    (void)state;
    ptk_bytes bytes = EXAMPLE_WITH(FLOAT_LIST, "\x0a\x08" ONE TWO);
    ptk_float_list list;
    while (--bytes.size > 0)
        assert_fails(ptk_example_find_floats(bytes, "x", &list), PTK_ERR_INPUT, "not a tf.train.Example");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_and_single_values_are_joined),
        cmocka_unit_test(empty_differs_from_absent),
        cmocka_unit_test(other_content_is_refused_only_when_asked_for),
        cmocka_unit_test(every_truncation_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
