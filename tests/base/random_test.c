#include "base/random.h"
#include "support/testing.h"

#include <stdbool.h>

static void permutations_visit_every_entry_once(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(1, 0);
    for (int trial = 0; trial < 200; trial++) {
        bool seen[1100] = {false};
        const uint64_t count = trial < 20 ? (uint64_t)trial + 1 : 1 + ptk_random_below(&random, sizeof seen);
        const uint64_t key = ptk_random_bits(&random);
        for (uint64_t position = 0; position < count; position++) {
            const uint64_t entry = ptk_permute(key, count, position);
            assert_true(entry < count && !seen[entry]);
            seen[entry] = true;
        }
    }
}

static void a_position_is_equally_likely_to_hold_any_entry(void **state)
{
    (void)state;
    enum { COUNT = 5, KEYS = 20000 };
    int hits[COUNT] = {0};
    for (uint64_t key = 0; key < KEYS; key++)
        hits[ptk_permute(key, COUNT, 2)]++;
    for (int entry = 0; entry < COUNT; entry++)
        assert_near(hits[entry], (double)KEYS / COUNT, 250); /* 4.4 standard deviations */
}

static void distributions_have_the_right_moments(void **state)
{
    (void)state;
    enum { DRAWS = 100000 };
    ptk_random random = ptk_random_stream(2, 0);
    double uniform = 0, normal = 0, square = 0;
    for (int i = 0; i < DRAWS; i++) {
        const double value = ptk_random_normal(&random);
        normal += value;
        square += value * value;
        uniform += ptk_random_uniform(&random);
    }
    assert_near(uniform / DRAWS, 0.5, 0.004);
    assert_near(normal / DRAWS, 0, 0.013);
    assert_near(square / DRAWS, 1, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permutations_visit_every_entry_once),
        cmocka_unit_test(a_position_is_equally_likely_to_hold_any_entry),
        cmocka_unit_test(distributions_have_the_right_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
