/* How the gradients are cut into buckets, and those into the ranks' shards. */
#include "base/random.h"
#include "support/testing.h"
#include "train/shard.h"

#include <stdlib.h>

enum { TRIALS = 500, MAX_TENSORS = 12 };

static int64_t draw_from_1_to(ptk_random *random, int64_t most)
{
    return 1 + (int64_t)ptk_random_below(random, (uint64_t)most);
}

static void buckets_cover_the_vector_and_split_evenly(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(0, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int64_t floats = draw_from_1_to(&random, 1 << (trial % 28)), bytes = draw_from_1_to(&random, 1 << 20);
        const int ranks = (int)draw_from_1_to(&random, 300);
        ptk_buckets buckets;
        assert_ok(ptk_cut_buckets(floats, ranks, bytes, 0, &buckets));
        assert_in_range(buckets.count, 1, 1024);
        assert_in_range(buckets.ends[buckets.count - 1], floats, floats + 16 * (int64_t)ranks - 1);
        assert_true(ptk_bucket_begin(&buckets, buckets.count - 1) < floats);
        for (int bucket = 0; bucket < buckets.count; bucket++) {
            const int64_t size = ptk_bucket_floats(&buckets, bucket);
            assert_true(size > 0 && size % (16 * (int64_t)ranks) == 0);
            assert_true(bucket == buckets.count - 1 || size >= bytes / 4);
        }
        free(buckets.ends);
    }
}

/* A change here changes the order of summation, and so the bits of users' runs. */
static void the_usual_size_follows_from_the_model_and_the_ranks(void **state)
{
    (void)state;
    assert_int_equal(ptk_usual_bucket_bytes(1000, 2), 128 << 10);
    assert_int_equal(ptk_usual_bucket_bytes(1000, 16), 4 * (128 << 10));
    assert_int_equal(ptk_usual_bucket_bytes(1000, 1024), 25 * (128 << 10));
    assert_int_equal(ptk_usual_bucket_bytes(4 << 20, 2), 1 << 20);
    assert_int_equal(ptk_usual_bucket_bytes(1 << 30, 2), 32 << 20);
}

static void a_tail_is_one_bucket_with_little_else(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(2, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int64_t floats = draw_from_1_to(&random, 1 << (trial % 28)), tail = draw_from_1_to(&random, floats);
        const int64_t ranks = draw_from_1_to(&random, 300);
        ptk_buckets buckets;
        assert_ok(ptk_cut_buckets(floats, (int)ranks, draw_from_1_to(&random, 1 << 20), tail, &buckets));
        assert_in_range(buckets.count, 1, 1024);
        assert_in_range(buckets.ends[buckets.count - 1], floats, floats + 16 * ranks - 1);
        assert_in_range(floats - ptk_bucket_begin(&buckets, buckets.count - 1), tail, tail + 16 * ranks - 1);
        for (int bucket = 0; bucket < buckets.count; bucket++)
            assert_true(ptk_bucket_floats(&buckets, bucket) > 0 && buckets.ends[bucket] % (16 * ranks) == 0);
        free(buckets.ends);
    }
}

static int64_t find_last_bucket(int ranks, int64_t bytes, const ptk_gradient_progress *flops)
{
    ptk_buckets buckets;
    assert_ok(ptk_plan_buckets(1 << 22, ranks, bytes, flops, &buckets));
    const int64_t floats = ptk_bucket_floats(&buckets, buckets.count - 1);
    free(buckets.ends);
    return floats;
}

static void what_backward_finishes_last_is_the_tail_of_a_large_job(void **state)
{
    (void)state;
    ptk_gradient_progress flops = {0};
    ptk_progress_add(&flops, 0, 80);
    ptk_progress_add(&flops, PTK_GRADIENT_PARTS * 3 / 4, 19);
    ptk_progress_add(&flops, PTK_GRADIENT_PARTS * 7 / 8, 1);
    assert_int_equal(find_last_bucket(16, 0, &flops), 1 << 20);
    assert_int_equal(find_last_bucket(8, 0, &flops), 1 << 18);
    assert_int_equal(find_last_bucket(16, 4 << 16, &flops), 1 << 16);
    assert_int_equal(find_last_bucket(16, 0, &(ptk_gradient_progress){0}), 1 << 18);
}

/* How many of the floats before `end` are the rank's, counted one by one. */
static int64_t count_owned(const ptk_buckets *buckets, ptk_crew crew, int64_t end)
{
    int64_t owned = 0;
    for (int bucket = 0; bucket < buckets->count; bucket++) {
        const int64_t begin = ptk_bucket_begin(buckets, bucket), piece = ptk_bucket_floats(buckets, bucket) / crew.size;
        for (int64_t i = begin; i < ptk_min(end, buckets->ends[bucket]); i++)
            owned += (i - begin) / piece == crew.rank;
    }
    return owned;
}

static void each_tensor_ends_in_a_shard_after_the_floats_that_the_rank_owns(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(1, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        const int tensors = (int)draw_from_1_to(&random, MAX_TENSORS), ranks = (int)draw_from_1_to(&random, 9);
        int64_t ends[MAX_TENSORS], local[MAX_TENSORS];
        for (int t = 0; t < tensors; t++)
            local[t] = ends[t] = (t ? ends[t - 1] : 0) + draw_from_1_to(&random, 300);
        ptk_parameters parameters = {.trainable_floats = ends[tensors - 1]};
        ptk_buckets *buckets = &parameters.buckets;
        assert_ok(ptk_cut_buckets(parameters.trainable_floats, ranks, draw_from_1_to(&random, 4000), 0, buckets));
        const ptk_crew crew = {.rank = trial % ranks, .size = ranks};
        const ptk_shard shard = {&crew, NULL, &parameters, .floats = buckets->ends[buckets->count - 1] / ranks};
        ptk_shard_localise(&shard, local, tensors);
        for (int t = 0; t < tensors; t++)
            assert_int_equal(local[t], count_owned(buckets, crew, t == tensors - 1 ? INT64_MAX : ends[t]));
        free(buckets->ends);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_cover_the_vector_and_split_evenly),
        cmocka_unit_test(the_usual_size_follows_from_the_model_and_the_ranks),
        cmocka_unit_test(a_tail_is_one_bucket_with_little_else),
        cmocka_unit_test(what_backward_finishes_last_is_the_tail_of_a_large_job),
        cmocka_unit_test(each_tensor_ends_in_a_shard_after_the_floats_that_the_rank_owns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
