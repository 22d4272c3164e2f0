#include "base/random.h"
#include "graph/parameters.h"
#include "test_queue.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void declare_at_random(ptk_parameters *parameters, ptk_random *random)
{
    ptk_parameter next = {0};
    for (int p = 0; p < 12; p++) {
        next.stacked = p > 0 && ptk_random_below(random, 2);
        if (!next.stacked) {
            next.frozen = ptk_random_below(random, 3) == 0;
            next.shape = ptk_matrix(PTK_F32, 1 + (int64_t)ptk_random_below(random, 9), 3);
        }
        snprintf(next.name, sizeof next.name, "p%d", p);
        assert_ok(ptk_parameters_declare(parameters, &next));
    }
}

static int64_t end_of(const ptk_parameter *parameter)
{
    return parameter->offset + ptk_shape_count(&parameter->shape);
}

static void tensors_lie_in_reverse_order_with_stacks_whole_and_frozen_ones_last(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        ptk_parameters all = {0};
        declare_at_random(&all, &random);
        assert_ok(ptk_parameters_place(&all, ptk_queue_device(*state)));
        const ptk_parameter *stack = all.list;
        for (const ptk_parameter *p = all.list; p < all.list + all.count; p++) {
            stack = p->stacked ? stack : p;
            assert_true(p->stacked ? p->offset == end_of(p - 1) : p->offset % 16 == 0);
            assert_true(p->offset >= (p->frozen ? all.trainable_floats : 0));
            assert_true(end_of(p) <= (p->frozen ? all.total_floats : all.trainable_floats));
            for (const ptk_parameter *earlier = all.list; earlier < stack; earlier++)
                assert_true(earlier->frozen != p->frozen || end_of(p) <= earlier->offset);
        }
        ptk_parameters_release(&all);
    }
}

enum { COUNT = 4096 };

/* The values of a tensor that is declared last, and so lies first. */
static float *draw(ptk_queue *queue, ptk_parameter wanted, bool in_company, uint64_t seed)
{
    ptk_parameters all = {0};
    wanted.shape = ptk_matrix(PTK_F32, COUNT, 1);
    if (in_company)
        assert_ok(ptk_parameters_declare(
            &all, &(ptk_parameter){.name = "other", .shape = wanted.shape, .initialiser = wanted.initialiser}));
    assert_ok(ptk_parameters_declare(&all, &wanted));
    assert_ok(ptk_parameters_place(&all, ptk_queue_device(queue)));
    assert_ok(ptk_parameters_initialise(&all, queue, seed));
    float *values = test_download(queue, all.values, COUNT);
    ptk_parameters_release(&all);
    return values;
}

static void first_values_depend_on_the_seed_and_the_name_alone(void **state)
{
    const ptk_parameter a = {.name = "a", .initialiser = {PTK_INIT_NORMAL, 1}};
    const ptk_parameter b = {.name = "b", .initialiser = a.initialiser};
    float *values[] = {draw(*state, a, false, 1), draw(*state, a, true, 1), draw(*state, a, false, 2),
                       draw(*state, b, false, 1)};
    assert_memory_equal(values[0], values[1], COUNT * sizeof(float));
    assert_memory_not_equal(values[0], values[2], COUNT * sizeof(float));
    assert_memory_not_equal(values[0], values[3], COUNT * sizeof(float));
    for (int v = 0; v < PTK_COUNT(values); v++)
        free(values[v]);
}

static void initialisers_have_their_mean_and_spread(void **state)
{
    const struct {
        ptk_initialiser initialiser;
        double mean, deviation;
    } cases[] = {{{PTK_INIT_CONSTANT, 2}, 2, 0}, {{PTK_INIT_NORMAL, 2}, 0, 2}, {{PTK_INIT_UNIFORM, 3}, 0, sqrt(3)}};
    for (int c = 0; c < PTK_COUNT(cases); c++) {
        float *values = draw(*state, (ptk_parameter){.name = "a", .initialiser = cases[c].initialiser}, false, 0);
        double mean = 0, variance = 0;
        for (int i = 0; i < COUNT; i++) {
            mean += (double)values[i] / COUNT;
            variance += pow(values[i] - cases[c].mean, 2) / COUNT;
        }
        const double four_sigma = 4 * cases[c].deviation / sqrt(COUNT);
        assert_near(mean, cases[c].mean, four_sigma);
        assert_near(sqrt(variance), cases[c].deviation, four_sigma);
        free(values);
    }
}

static void too_many_values_are_refused(void **state)
{
    ptk_parameters all = {0};
    assert_ok(ptk_parameters_declare(&all, &(ptk_parameter){.shape = ptk_matrix(PTK_F32, 1 << 16, 1 << 16)}));
    assert_fails(ptk_parameters_place(&all, ptk_queue_device(*state)), PTK_ERR_UNSUPPORTED, "the limit is 2^31");
    ptk_parameters_release(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_lie_in_reverse_order_with_stacks_whole_and_frozen_ones_last),
        cmocka_unit_test(first_values_depend_on_the_seed_and_the_name_alone),
        cmocka_unit_test(initialisers_have_their_mean_and_spread),
        cmocka_unit_test(too_many_values_are_refused),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
