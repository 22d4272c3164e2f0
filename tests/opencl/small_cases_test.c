/* Every small case, on the set of kernels that PTK_GPU_KERNELS names. */
#include "oclgrind.h"

#include "conformance/harness/reduce.h"
#include "operators.h"
#include "support/testing.h"

static void small_cases_are_clean(void **state)
{
    const ptk_op *op = *state;
    ptk_kernel_set set;
    assert_ok(ptk_choose_kernel_set(&set));
    for (int index = 0; index < find_cases(op)->count; index++) {
        problem *p = draw_listed_problem(op, index);
        if (is_small(p))
            check_under_oclgrind(p, set);
        else
            free_problem(p);
    }
}

static void every_item_kernel_was_asked_for(void **state)
{
    (void)state;
    if (find_unlaunched_kernel(oclgrind_target()))
        test_fail("no small case launches the kernel %s", find_unlaunched_kernel(oclgrind_target()));
}

static void reductions_are_clean(void **state)
{
    (void)state;
    check_combine(oclgrind_queue(), false);
    check_scaled_coding(oclgrind_queue(), false);
    assert_string_equal(take_oclgrind_reports(), "");
}

int main(void)
{
    struct CMUnitTest tests[PTK_COUNT(OPERATORS) + 2];
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++)
        tests[i] = oclgrind_test(OPERATORS[i]->name, small_cases_are_clean, OPERATORS[i]);
    tests[PTK_COUNT(OPERATORS)] = (struct CMUnitTest)cmocka_unit_test(every_item_kernel_was_asked_for);
    tests[PTK_COUNT(OPERATORS) + 1] = oclgrind_test("reduce", reductions_are_clean, NULL);
    return cmocka_run_group_tests(tests, open_oclgrind, close_oclgrind);
}
