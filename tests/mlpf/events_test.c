/* Batches, padding and odd events, for each network in each precision. */
#include "base/random.h"
#include "test_model.h"

#include <string.h>

#define SIZES "'embedding_dim': 24, 'num_heads': 2, 'width': 20, 'num_convs': 2, 'bin_size': 8"

enum { LENGTH = 21 };

static test_results compute_one(ptk_mlpf_model *model, int length, int64_t pad_multiple)
{
    return test_compute(model, test_batch(model, &length, 1, pad_multiple));
}

static test_results compute_event(ptk_mlpf_model *model, ptk_event *event)
{
    ptk_mlpf_batch batch = {0};
    test_add_event(&batch, model, event, 0);
    return test_compute(model, batch);
}

static void an_event_does_not_depend_on_its_batch(void **state)
{
    ptk_random random = ptk_random_stream(1, 0);
    for (int round = 0; round < 6; round++) {
        int lengths[4];
        for (int e = 0; e < PTK_COUNT(lengths); e++)
            lengths[e] = (int)ptk_random_below(&random, e % 2 ? 5 : 20 * (uint64_t)(round + 1));
        const int64_t pad_multiple = round % 2 ? 16 : 0;
        test_results together = test_compute(*state, test_batch(*state, lengths, PTK_COUNT(lengths), pad_multiple));
        const float *own = together.outputs;
        for (int e = 0; e < PTK_COUNT(lengths); own += lengths[e++] * TEST_OUTPUTS) {
            test_results alone = compute_one(*state, lengths[e], pad_multiple);
            assert_memory_equal(alone.outputs, own, (size_t)alone.rows * TEST_OUTPUTS * sizeof(float));
            test_results_release(&alone);
        }
        test_results_release(&together);
    }
}

/* Resuming needs this: a resumed run's plans have not grown as the unbroken run's have. */
static void results_do_not_depend_on_earlier_batches(void **state)
{
    static const int SMALL[] = {150, LENGTH}, LARGE[] = {700, 3, 90, 200, 1};
    test_results fresh = test_compute(*state, test_batch(*state, SMALL, PTK_COUNT(SMALL), 0));
    test_results large = test_compute(*state, test_batch(*state, LARGE, PTK_COUNT(LARGE), 16));
    assert_same_results(test_compute(*state, test_batch(*state, SMALL, PTK_COUNT(SMALL), 0)), &fresh);
    test_results_release(&large);
    test_results_release(&fresh);
}

static void empty_events_count_for_nothing(void **state)
{
    test_results none = test_compute(*state, test_batch(*state, (const int[]){0, 0}, 2, 16));
    assert_true(ptk_loss_total(&none.loss) == 0);
    for (int64_t i = 0; i < none.gradient_count; i++)
        assert_true(none.gradients[i] == 0);
    test_results alone = compute_one(*state, LENGTH, 16);
    assert_same_results(test_compute(*state, test_batch(*state, (const int[]){0, LENGTH, 0}, 3, 16)), &alone);
    test_results_release(&alone);
    test_results_release(&none);
}

static void without_particles_only_the_binary_loss_is_left(void **state)
{
    ptk_event event = {0};
    assert_ok(test_draw_event(&event, LENGTH, 0));
    assert_ok(ptk_table_reset(&event.ytarget, LENGTH, PTK_Y_COLUMNS));
    test_results results = compute_event(*state, &event);
    for (int term = 0; term < PTK_LOSS_TERMS; term++)
        assert_true(term == PTK_LOSS_BINARY ? results.loss.terms[term] > 0 : results.loss.terms[term] == 0);
    test_results_release(&results);
}

static void an_unlisted_type_has_no_encoder_and_no_head_for_pt(void **state)
{
    enum { ROW = 3, PT = TEST_OUTPUTS - PTK_MOMENTUM_COLUMNS + PTK_PT };
    test_results results[2];
    for (int r = 0; r < 2; r++) {
        ptk_event event = {0};
        assert_ok(test_draw_event(&event, LENGTH, 0));
        ptk_table_row(&event.x, ROW)[PTK_X_TYPE] = r ? 3 : 1.5f;
        ptk_table_row(&event.x, ROW)[PTK_X_COMMON_COLUMNS] = (float)r;
        results[r] = compute_event(*state, &event);
    }
    assert_true(results[0].outputs[ROW * TEST_OUTPUTS + PT] == 0);
    assert_same_results(results[1], &results[0]);
    test_results_release(&results[0]);
}

static void padding_rows_may_lie_anywhere(void **state)
{
    const ptk_mlpf_model *model = *state;
    ptk_event dense = {0}, sparse = {0};
    assert_ok(test_draw_event(&dense, LENGTH, LENGTH));
    assert_ok(test_draw_event(&sparse, 2 * LENGTH, 0));
    for (int row = 0; row < LENGTH; row++) {
        ptk_table_row(&sparse.x, 2 * row)[PTK_X_TYPE] = 0;
        memcpy(ptk_table_row(&sparse.x, 2 * row + 1), ptk_table_row(&dense.x, row),
               (size_t)dense.x.cols * sizeof(float));
        memcpy(ptk_table_row(&sparse.ytarget, 2 * row + 1), ptk_table_row(&dense.ytarget, row),
               PTK_Y_COLUMNS * sizeof(float));
    }
    ptk_event_release(&dense);
    ptk_mlpf_batch batch = {0};
    test_add_event(&batch, model, &sparse, 1);
    for (int row = 0; row < LENGTH; row++)
        assert_int_equal(batch.origin[row], 2 * row + 1);
    test_results at_the_end = compute_one(*state, LENGTH, 2 * LENGTH);
    assert_same_results(test_compute(*state, batch), &at_the_end);
    test_results_release(&at_the_end);
}

static void only_the_padded_length_matters_of_a_pad_multiple(void **state)
{
    test_results bare = compute_one(*state, LENGTH, 0), padded = compute_one(*state, LENGTH, 40);
    assert_same_results(compute_one(*state, LENGTH, LENGTH / 3), &bare);
    assert_same_results(compute_one(*state, LENGTH, 20), &padded);
    assert_true(test_error(padded.outputs, bare.outputs, LENGTH * TEST_OUTPUTS) > 1e-3);
    test_results_release(&padded);
    test_results_release(&bare);
}

static void a_particle_code_is_no_class(void **state)
{
    const ptk_mlpf_model *model = *state;
    ptk_event event = {0};
    ptk_mlpf_batch batch = {0};
    assert_ok(test_draw_event(&event, LENGTH, 0));
    ptk_table_row(&event.ytarget, 2)[PTK_Y_CLASS] = 211;
    assert_fails(ptk_mlpf_batch_add(&batch, &model->config, &event.x, &event.ytarget, 0), PTK_ERR_INPUT,
                 "element 2 has the target class 211");
    ptk_mlpf_batch_release(&batch);
    ptk_event_release(&event);
}

static const char *settings;

static int open_model(void **state)
{
    *state = test_model_open(settings, NULL, 1);
    return 0;
}

static int close_model(void **state)
{
    test_model_close(*state);
    return 0;
}

#define MODEL_TEST(name) cmocka_unit_test_setup_teardown(name, open_model, close_model)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODEL_TEST(an_event_does_not_depend_on_its_batch),
        MODEL_TEST(results_do_not_depend_on_earlier_batches),
        MODEL_TEST(empty_events_count_for_nothing),
        MODEL_TEST(without_particles_only_the_binary_loss_is_left),
        MODEL_TEST(an_unlisted_type_has_no_encoder_and_no_head_for_pt),
        MODEL_TEST(padding_rows_may_lie_anywhere),
        MODEL_TEST(only_the_padded_length_matters_of_a_pad_multiple),
        MODEL_TEST(a_particle_code_is_no_class),
    };
    int failures = 0;
    for (int n = 0; n < 2 * TEST_NETWORKS; n++) {
        settings = test_text("%s, " SIZES ", 'dtype': '%s'", test_networks[n / 2], n % 2 ? "bf16" : "fp32");
        print_message("%s\n", settings);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}
