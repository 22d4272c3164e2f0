/* What only inference on a CPU does: chains, weights that are packed once, momenta for particles alone, and int8. */
#include "mlpf/quantise.h"
#include "ops/mlpf/columns.h"
#include "test_model.h"

#include <math.h>
#include <string.h>

static const int LENGTHS[] = {290, 0, 7, 133};
enum { ROWS = 290 + 7 + 133 };
#define WIDTHS "'embedding_dim': 64, 'num_heads': 4, 'width': 72"
#define SIZES WIDTHS ", 'num_convs': 2, 'bin_size': 32"

typedef struct prediction {
    float particles[ROWS][PTK_PARTICLE_COLUMNS], momenta[ROWS][PTK_MOMENTUM_COLUMNS];
} prediction;

static ptk_mlpf_model *open_model(const char *settings)
{
    ptk_mlpf_model *model = test_model_open(settings, NULL, 3);
    model->traced = false;
    model->fetches_heads = true;
    return model;
}

static prediction predict(ptk_mlpf_model *model)
{
    prediction result = {0};
    const float *particles, *heads[PTK_HEAD_COUNT];
    ptk_mlpf_batch batch = test_batch(model, LENGTHS, PTK_COUNT(LENGTHS), 64);
    assert_ok(ptk_mlpf_predict(model, &batch, &particles));
    assert_ok(ptk_mlpf_collect_heads(model, 0, heads));
    memcpy(result.particles, particles, sizeof result.particles);
    if (model->fetches_heads)
        memcpy(result.momenta, heads[PTK_HEAD_MOMENTUM], sizeof result.momenta);
    ptk_mlpf_batch_release(&batch);
    return result;
}

/* A profile takes the operators one by one. */
static prediction predict_plainly(ptk_mlpf_model *model)
{
    ptk_profile profile = {0};
    model->profile = &profile;
    const prediction result = predict(model);
    model->profile = NULL;
    return result;
}

static int count_particles(const prediction *p)
{
    int count = 0;
    for (int row = 0; row < ROWS; row++)
        count += p->particles[row][PTK_PARTICLE_CLASS] != 0;
    return count;
}

static void chains_and_selection_change_no_bit(void **state)
{
    (void)state;
    static const char *const OPTIONS[] = {
        "'dtype': 'fp32'", "'dtype': 'bf16'",
        "'dtype': 'fp16', 'regression_modes': ['linear-elemtype', 'additive', 'direct', 'direct-elemtype', 'linear']"};
    int mixed_cases = 0;
    for (int c = 0; c < TEST_NETWORKS * PTK_COUNT(OPTIONS); c++) {
        const char *settings =
            test_text("%s, " SIZES ", %s", test_networks[c % TEST_NETWORKS], OPTIONS[c / TEST_NETWORKS]);
        ptk_mlpf_model *model = open_model(settings), *selecting = open_model(settings);
        selecting->selects = true;
        const prediction plain = predict_plainly(model), chained = predict(model), all = predict(selecting);
        selecting->fetches_heads = false;
        const prediction selected = predict(selecting);
        assert_memory_equal(&chained, &plain, sizeof plain);
        assert_memory_equal(&all, &plain, sizeof plain);
        assert_memory_equal(selected.particles, plain.particles, sizeof plain.particles);
        mixed_cases += count_particles(&plain) > 0 && count_particles(&plain) < ROWS / 2;
        test_model_close(model);
        test_model_close(selecting);
    }
    assert_true(mixed_cases > 0);
}

static int count_fresh_momenta(ptk_mlpf_model *model, const prediction *fresh)
{
    float momenta[ROWS][PTK_MOMENTUM_COLUMNS];
    assert_ok(ptk_plan_read(model->plans[PTK_MLPF_PREDICT], model->networks[PTK_MLPF_PREDICT].momentum, ROWS, momenta));
    int count = 0;
    for (int row = 0; row < ROWS; row++)
        count += momenta[row][PTK_ETA] == fresh->momenta[row][PTK_ETA];
    return count;
}

static void new_weights_take_effect_and_only_particles_get_their_momenta(void **state)
{
    (void)state;
    ptk_mlpf_model *used = open_model(SIZES), *unused = open_model(SIZES);
    used->selects = true;
    predict(used);
    for (ptk_mlpf_model *const *model = (ptk_mlpf_model *[]){used, unused, NULL}; *model; model++)
        assert_ok(ptk_parameters_initialise(&(*model)->parameters, (*model)->queue, 1));
    used->fetches_heads = false;
    const prediction got = predict(used), want = predict(unused);
    assert_memory_equal(got.particles, want.particles, sizeof want.particles);
    assert_in_range(count_fresh_momenta(used, &want), count_particles(&want), ROWS - 1);
    test_model_close(used);
    test_model_close(unused);
}

static void quantise(ptk_mlpf_model **model)
{
    ptk_mlpf_batch batch = test_batch(*model, LENGTHS, PTK_COUNT(LENGTHS), 64);
    assert_ok(ptk_mlpf_quantise(model, &batch));
    ptk_mlpf_batch_release(&batch);
    (*model)->fetches_heads = true;
}

static double find_mean_error(const prediction *got, const prediction *want)
{
    double difference = 0, size = 0;
    for (int row = 0; row < ROWS; row++) {
        difference += fabsf(got->momenta[row][PTK_PT] - want->momenta[row][PTK_PT]);
        size += fabsf(want->momenta[row][PTK_PT]);
    }
    return difference / size;
}

static void int8_is_near_float32_and_the_same_in_chains(void **state)
{
    (void)state;
    for (int n = 0; n < TEST_NETWORKS; n++) {
        /* With one bin, no rounding can change which elements meet. */
        const char *settings = test_text("%s, " WIDTHS ", 'bin_size': 512, 'num_convs': 1", test_networks[n]);
        ptk_mlpf_model *model = open_model(settings), *in_bf16 = open_model(test_text("%s, 'dtype': 'bf16'", settings));
        const prediction exact = predict(model), rounded = predict(in_bf16);
        quantise(&model);
        const prediction plain = predict_plainly(model), chained = predict(model);
        assert_memory_equal(&chained, &plain, sizeof plain);
        /* Over a range of four standard deviations, int8 rounds a usual value about six times as much as bf16. */
        assert_in_range(find_mean_error(&chained, &exact) / find_mean_error(&rounded, &exact), 1, 12);
        test_model_close(model);
        test_model_close(in_bf16);
    }
}

static void int8_needs_elements_and_leaves_the_model_if_it_fails(void **state)
{
    (void)state;
    ptk_mlpf_model *model = open_model(SIZES);
    const prediction before = predict(model);
    assert_fails(ptk_mlpf_quantise(&model, &(ptk_mlpf_batch){0}), PTK_ERR_INPUT, "no elements");
    const prediction after = predict(model);
    assert_memory_equal(&after, &before, sizeof before);
    test_model_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_and_selection_change_no_bit),
        cmocka_unit_test(new_weights_take_effect_and_only_particles_get_their_momenta),
        cmocka_unit_test(int8_is_near_float32_and_the_same_in_chains),
        cmocka_unit_test(int8_needs_elements_and_leaves_the_model_if_it_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
