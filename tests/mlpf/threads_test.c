#include "test_model.h"

/* Several tiles of rows, columns, keys and bins, none of them full at the end. */
static const int LENGTHS[] = {555, 0, 333, 70};
#define SIZES "'embedding_dim': 112, 'num_heads': 7, 'width': 136, 'num_convs': 1, 'bin_size': 100"

static test_results compute_with(const char *settings, int threads)
{
    ptk_mlpf_model *model = test_model_open(settings, NULL, threads);
    const test_results results = test_compute(model, test_batch(model, LENGTHS, PTK_COUNT(LENGTHS), 128));
    test_model_close(model);
    return results;
}

static void any_number_of_threads_gives_the_same_bits(void **state)
{
    (void)state;
    /* Each network in each precision, with the dialects taking turns. */
    for (int n = 0; n < TEST_NETWORKS; n++) {
        const char *settings = test_text("%s, " SIZES ", 'dtype': '%s'", test_networks[n], n % 3 ? "bf16" : "fp32");
        test_results alone = compute_with(settings, 1);
        assert_same_results(compute_with(settings, 2), &alone);
        assert_same_results(compute_with(settings, 5), &alone);
        test_results_release(&alone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_number_of_threads_gives_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
