/* The serial results judge all other tests here, so they are held against the product's conversions and plain loops. */
#include "ops/halves.h"
#include "ranks/forked.h"
#include "serial/serial.h"

#include <math.h>

enum { RANKS = 13, COUNT = 1200 };

static void conversions_agree_with_the_kernels(void **state)
{
    (void)state;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const uint16_t stored = (uint16_t)bits;
        const float between = ptk_float_of(bits << 16 | (bits % 3) << 12 | (bits % 2) << 15);
        uint16_t half = 0, brain = 0;
        if (!isnan(ptk_from_f16(stored)))
            assert_true(load_float(PTK_FLOAT16, &stored, 0) == ptk_from_f16(stored));
        if (isnan(between))
            continue;
        store_float(PTK_FLOAT16, &half, 0, between);
        store_float(PTK_BFLOAT16, &brain, 0, between);
        assert_int_equal(half, ptk_to_f16(between));
        assert_int_equal(brain, ptk_to_bf16(between));
    }
}

/* Adds bf16 in a plain loop. `argument` points at the type in which the partial sums are kept. */
static void add_and_check(ptk_comm_options options, const void *argument)
{
    (void)options;
    const serial_case c = {.kind = PTK_ALLREDUCE, .type = PTK_BFLOAT16, .count = COUNT, .size = RANKS};
    uint16_t buffer[COUNT];
    double sums[COUNT] = {0};
    for (int rank = 0; rank < RANKS; rank++) {
        serial_fill(&c, rank, buffer);
        for (int i = 0; i < COUNT; i++)
            sums[i] = round_to_type(*(const ptk_type *)argument, sums[i] + load_float(c.type, buffer, i));
    }
    for (int i = 0; i < COUNT; i++)
        store_float(c.type, buffer, i, sums[i]);
    serial_check(&c, 0, buffer, "in a loop");
}

static void only_a_sum_that_is_rounded_once_passes(void **state)
{
    (void)state;
    run_forked_ranks(1, "", add_and_check, &(ptk_type){PTK_FLOAT32});
    test_job job;
    start_forked_ranks(&job, 2, "", add_and_check, &(ptk_type){PTK_BFLOAT16});
    assert_int_not_equal(job_wait(&job), 0);
    assert_contains(job.output, "in a loop: element");
    job_release(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_agree_with_the_kernels),
        cmocka_unit_test(only_a_sum_that_is_rounded_once_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
