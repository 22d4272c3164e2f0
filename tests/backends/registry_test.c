/* Choosing a device by its name, and the CPU's kernels by PTK_CPU_ISA. */
#include "backends/cpu/isa.h"
#include "backends/registry.h"
#include "support/testing.h"

#include <sched.h>
#include <stdlib.h>

static ptk_device_info describe_chosen(const char *choice, int threads)
{
    ptk_device *device;
    assert_ok(ptk_open_chosen_device(choice, threads, &device));
    const ptk_device_info info = *ptk_device_describe(device);
    ptk_device_close(device);
    return info;
}

static void assert_refused(const char *choice, int threads, ptk_status status, const char *message)
{
    ptk_device *device = (ptk_device *)&device;
    assert_fails(ptk_open_chosen_device(choice, threads, &device), status, message);
    assert_null(device);
}

static void force_isa(const char *name)
{
    assert_int_equal(setenv("PTK_CPU_ISA", name, 1), 0);
}

static int forget_isa(void **state)
{
    (void)state;
    return unsetenv("PTK_CPU_ISA");
}

static void auto_and_cpu_open_the_host(void **state)
{
    (void)state;
    assert_string_equal(describe_chosen("auto", 1).backend, "cpu");
    assert_string_equal(describe_chosen("cpu", 1).backend, "cpu");
}

static void a_missing_gpu_is_an_error_and_not_a_fallback(void **state)
{
    (void)state;
    const char *const names[] = {"gpu", "gpu:0", "gpu:12"};
    for (int n = 0; n < PTK_COUNT(names); n++) {
        assert_refused(names[n], 1, PTK_ERR_UNSUPPORTED, test_text("there is no device '%s'", names[n]));
        assert_contains(ptk_error_message(), "--device cpu");
    }
}

static void a_misspelt_device_gets_the_choices(void **state)
{
    (void)state;
    const char *const names[] = {"", "CPU", "cpu:0", "cuda", "gpu0", "gpu:", "gpu:-1", "gpu:1x"};
    for (int n = 0; n < PTK_COUNT(names); n++)
        assert_refused(names[n], 1, PTK_ERR_ARGUMENT, test_text("'%s', expected auto, cpu, gpu or gpu:N", names[n]));
}

static void the_thread_count_is_checked(void **state)
{
    (void)state;
    assert_int_equal(describe_chosen("cpu", 5).threads, 5);
    assert_refused("cpu", -2, PTK_ERR_ARGUMENT, "-2 threads");
    assert_refused("cpu", 1000000, PTK_ERR_ARGUMENT, "1000000 threads");
}

static void the_default_thread_count_follows_the_binding(void **state)
{
    (void)state;
    cpu_set_t granted, one;
    assert_int_equal(sched_getaffinity(0, sizeof granted, &granted), 0);
    assert_int_equal(describe_chosen("cpu", 0).threads, CPU_COUNT(&granted));
    const int core = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    const int threads = describe_chosen("cpu", 0).threads;
    assert_int_equal(sched_setaffinity(0, sizeof granted, &granted), 0);
    assert_int_equal(threads, 1);
}

static void the_fastest_kernels_are_the_default(void **state)
{
    (void)state;
    const char *fastest = "none";
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++)
        if (isa->runs_here())
            fastest = isa->name;
    assert_string_equal(describe_chosen("cpu", 1).kernels, fastest);
    force_isa("");
    assert_string_equal(describe_chosen("cpu", 1).kernels, fastest);
}

static void kernels_can_be_forced_only_where_they_run(void **state)
{
    (void)state;
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
        force_isa(isa->name);
        if (isa->runs_here())
            assert_string_equal(describe_chosen("cpu", 1).kernels, isa->name);
        else
            assert_refused("cpu", 1, PTK_ERR_UNSUPPORTED, test_text("'%s', which this processor lacks", isa->name));
    }
}

static void a_misspelt_instruction_set_gets_the_choices(void **state)
{
    (void)state;
    const char *choices = "item";
    for (const ptk_cpu_isa *isa = ptk_cpu_isas + 1; isa->name; isa++)
        if (isa->runs_here())
            choices = test_text("%s, %s", choices, isa->name);
    force_isa("avx");
    assert_refused("auto", 1, PTK_ERR_ARGUMENT, "PTK_CPU_ISA is 'avx', which is no instruction set");
    assert_string_equal(strstr(ptk_error_message(), "Unset it"), test_text("Unset it, or choose from: %s", choices));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(auto_and_cpu_open_the_host, forget_isa),
        cmocka_unit_test_setup(a_missing_gpu_is_an_error_and_not_a_fallback, forget_isa),
        cmocka_unit_test_setup(a_misspelt_device_gets_the_choices, forget_isa),
        cmocka_unit_test_setup(the_thread_count_is_checked, forget_isa),
        cmocka_unit_test_setup(the_default_thread_count_follows_the_binding, forget_isa),
        cmocka_unit_test_setup(the_fastest_kernels_are_the_default, forget_isa),
        cmocka_unit_test_setup(kernels_can_be_forced_only_where_they_run, forget_isa),
        cmocka_unit_test_setup(a_misspelt_instruction_set_gets_the_choices, forget_isa),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
