/* Who works on which samples. */
#include "base/memory.h"
#include "base/random.h"
#include "support/testing.h"
#include "train/batch_plan.h"

#include <math.h>

enum { SAMPLES = 100000, DEAREST = 400 * 400 };

static int64_t cost_of(void *data, bool validation, int64_t index)
{
    (void)data;
    const int64_t length = 1 + (int64_t)(ptk_mix(validation, (uint64_t)index) % 400);
    return length * length;
}

static const ptk_trainable MODEL = {.training_samples = SAMPLES, .cost = cost_of};

static int64_t add_costs(const ptk_sample *samples, int64_t count)
{
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        total += cost_of(NULL, false, samples[i].index);
    return total;
}

static ptk_share share_of(const ptk_recipe *recipe, int rank, int ranks, int64_t step)
{
    ptk_share share = {0};
    assert_ok(ptk_share_global_batch(&MODEL, recipe, &(ptk_crew){.rank = rank, .size = ranks}, step, &share));
    return share;
}

/* Returns the dearest share's cost less the cheapest's. The batch must lie within one epoch. */
static int64_t check_shares_make_up_the_batch(const ptk_recipe *recipe, int ranks, int64_t step)
{
    uint64_t *keys;
    assert_ok(PTK_ALLOCATE(keys, SAMPLES));
    const ptk_share whole = share_of(recipe, 0, 1, step);
    assert_int_equal(whole.count, recipe->batch_size);
    for (int64_t i = 0; i < whole.count; i++)
        keys[whole.samples[i].index] = whole.samples[i].noise_key;
    int64_t dealt = 0, least = INT64_MAX, most = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const ptk_share share = share_of(recipe, rank, ranks, step);
        for (const ptk_sample *s = share.samples; s < share.samples + share.count; s++, dealt++) {
            assert_true(keys[s->index] != 0 && keys[s->index] == s->noise_key);
            keys[s->index] = 0;
        }
        least = ptk_min(least, add_costs(share.samples, share.count));
        most = ptk_max(most, add_costs(share.samples, share.count));
        free(share.samples);
    }
    assert_int_equal(dealt, whole.count);
    free(whole.samples);
    free(keys);
    return most - least;
}

static void any_ranks_share_the_same_batch_to_within_a_sample(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(0, 0);
    for (int trial = 0; trial < 200; trial++) {
        const ptk_recipe recipe = {
            .batch_size = 1 + (int64_t)ptk_random_below(&random, 200), .seed = trial, .shuffle = true};
        const int ranks = 1 + (int)ptk_random_below(&random, 24);
        assert_in_range(check_shares_make_up_the_batch(&recipe, ranks, 1 + trial), 0, DEAREST);
    }
}

static void a_huge_batch_is_dealt_in_groups_and_still_evenly(void **state)
{
    (void)state;
    const ptk_recipe recipe = {.batch_size = 50001, .shuffle = true};
    const int ranks = 23;
    const int64_t mean_share = recipe.batch_size * DEAREST / 3 / ranks;
    assert_in_range(check_shares_make_up_the_batch(&recipe, ranks, 1), 0, mean_share / 20);
    /* Three groups of ranks, with fewer samples than ranks and with more. */
    for (int64_t batch = 1; batch < 2000; batch *= 12)
        check_shares_make_up_the_batch(&(ptk_recipe){.batch_size = batch}, 515, 2);
}

static int64_t bell_shaped_cost(void *data, bool validation, int64_t index)
{
    (void)data, (void)validation;
    ptk_random random = ptk_random_stream(0, (uint64_t)index);
    return llround(1e6 * exp(0.22 * ptk_random_normal(&random)));
}

/* Dealing the dearest first, and no more, leaves about 5%. */
static void four_samples_a_rank_are_even_to_a_hundredth(void **state)
{
    (void)state;
    enum { RANKS = 128 };
    const ptk_trainable model = {.training_samples = SAMPLES, .cost = bell_shaped_cost};
    ptk_share share = {0};
    for (int step = 1; step <= 4; step++) {
        int64_t total = 0, most = 0;
        for (int rank = 0; rank < RANKS; rank++) {
            int64_t own = 0;
            assert_ok(ptk_share_global_batch(&model, &(ptk_recipe){.batch_size = INT64_C(4) * RANKS},
                                             &(ptk_crew){.rank = rank, .size = RANKS}, step, &share));
            for (int64_t i = 0; i < share.count; i++)
                own += bell_shaped_cost(NULL, false, share.samples[i].index);
            total += own;
            most = ptk_max(most, own);
        }
        assert_near((double)most * RANKS / (double)total, 1, 0.01);
    }
    free(share.samples);
}

static void no_rank_gets_the_dearest_sample_more_often(void **state)
{
    (void)state;
    enum { RANKS = 4, STEPS = 400 };
    const ptk_recipe recipe = {.batch_size = RANKS, .shuffle = true};
    for (int rank = 0; rank < RANKS; rank++) {
        int64_t total = 0;
        for (int step = 1; step <= STEPS; step++) {
            const ptk_share share = share_of(&recipe, rank, RANKS, step);
            total += add_costs(share.samples, share.count);
            free(share.samples);
        }
        assert_near((double)total / STEPS / DEAREST, 1 / 3.0, 0.04);
    }
}

static void noise_differs_with_the_seed_the_step_and_the_place(void **state)
{
    (void)state;
    enum { BATCH = 5, STEPS = 4, SEEDS = 3 };
    uint64_t seen[SEEDS * STEPS * BATCH];
    int count = 0;
    for (int n = 0; n < SEEDS * STEPS; n++) {
        const ptk_share share = share_of(&(ptk_recipe){.batch_size = BATCH, .seed = n / STEPS}, 0, 1, 1 + n % STEPS);
        for (int i = 0; i < BATCH; i++) {
            for (int earlier = 0; earlier < count; earlier++)
                assert_true(seen[earlier] != share.samples[i].noise_key);
            seen[count++] = share.samples[i].noise_key;
        }
        free(share.samples);
    }
}

static void validation_takes_each_of_the_first_samples_once(void **state)
{
    (void)state;
    enum { COUNT = 19 };
    ptk_share share = {0};
    for (int ranks = 1; ranks <= 2 * COUNT; ranks++) {
        int visits[COUNT] = {0};
        for (int rank = 0; rank < ranks; rank++) {
            assert_ok(ptk_share_validation(&MODEL, &(ptk_crew){.rank = rank, .size = ranks}, COUNT, &share));
            for (int64_t i = 0; i < share.count; i++) {
                assert_in_range(share.samples[i].index, 0, COUNT - 1);
                visits[share.samples[i].index]++;
            }
        }
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(visits[i], 1);
    }
    free(share.samples);
}

static void passes_keep_all_samples_and_none_is_empty_or_much_dearer(void **state)
{
    (void)state;
    enum { BATCH = 17 };
    const ptk_trainable costless = {0};
    for (int n = 0; n < 2 * BATCH; n++) {
        const int passes = 1 + n % BATCH;
        const ptk_trainable *model = n < BATCH ? &MODEL : &costless;
        ptk_share share = share_of(&(ptk_recipe){.batch_size = BATCH}, 0, 1, 1);
        const int64_t total = add_costs(share.samples, BATCH);
        int64_t lengths[BATCH], next = 0;
        assert_ok(ptk_share_into_passes(model, &share, passes, lengths));
        for (int pass = 0; pass < passes; next += lengths[pass++]) {
            assert_in_range(lengths[pass], 1, model->cost ? BATCH : ptk_ceil_div(BATCH, passes));
            assert_true(!model->cost || add_costs(share.samples + next, lengths[pass]) <= total / passes + DEAREST);
        }
        assert_int_equal(next, BATCH);
        uint32_t present = 0;
        for (int i = 0; i < BATCH; i++)
            present |= 1u << share.samples[i].index;
        assert_int_equal(present, (1u << BATCH) - 1);
        free(share.samples);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ranks_share_the_same_batch_to_within_a_sample),
        cmocka_unit_test(a_huge_batch_is_dealt_in_groups_and_still_evenly),
        cmocka_unit_test(four_samples_a_rank_are_even_to_a_hundredth),
        cmocka_unit_test(no_rank_gets_the_dearest_sample_more_often),
        cmocka_unit_test(noise_differs_with_the_seed_the_step_and_the_place),
        cmocka_unit_test(validation_takes_each_of_the_first_samples_once),
        cmocka_unit_test(passes_keep_all_samples_and_none_is_empty_or_much_dearer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
