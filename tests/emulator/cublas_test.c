/* PTK_CUBLAS, in a training run on the stand-in library. */
#include "environment.h"

#include "io/json.h"

#define TRAIN_ON_GPU TRAIN " --out run --force --steps 2 --validate-every 0 --device gpu"

static const char *const FILES[] = {"libcublas.so.12", "libcublas.so.13", NULL};

typedef struct training {
    double last_loss;
    int64_t library_products;
} training;

/* The second step's loss depends on the first's gradients. */
static training train(const char *settings, const char *type)
{
    json_t *statistics;
    assert_outcome(run_with(test_text("%s PTK_EMULATOR_STATISTICS=statistics.json", settings),
                            test_text(TRAIN_ON_GPU " --dtype %s", type)),
                   0, "");
    assert_ok(ptk_json_load("statistics.json", &statistics));
    const training got = {test_logged("run", 2, "loss"),
                          json_integer_value(json_object_get(json_object_get(statistics, "launches"), "cublasGemmEx"))};
    json_decref(statistics);
    return got;
}

static void bad_value(void **state)
{
    (void)state;
    assert_outcome(run_with("PTK_CUBLAS=yes", TRAIN_ON_GPU), 2, "PTK_CUBLAS is 'yes'");
}

static void missing_library_matters_only_if_asked_for(void **state)
{
    (void)state;
    const char *without = without_libraries(FILES);
    assert_outcome(run_with(test_text("%s PTK_CUBLAS=always", without), TRAIN_ON_GPU), 2, "needs cuBLAS 12 or 13");
    assert_outcome(run_with(test_text("%s PTK_CUBLAS=never", without), TRAIN_ON_GPU), 0, "");
}

static void always_gives_the_same_loss(void **state)
{
    (void)state;
    for (int is_fp16 = 0; is_fp16 < 2; is_fp16++) {
        const char *type = is_fp16 ? "fp16" : "fp32";
        const training own = train("", type), library = train("PTK_CUBLAS=always", type);
        assert_int_equal(own.library_products, 0);
        assert_true(library.library_products > 0);
        assert_near(library.last_loss, own.last_loss, (is_fp16 ? 1e-2 : 1e-5) * own.last_loss);
    }
}

/* The trials are the same whoever wins them. */
static void faster_takes_the_winner_of_each_race(void **state)
{
    (void)state;
    const training always = train("PTK_CUBLAS=always", "fp32");
    const training won = train("PTK_CUBLAS=faster PTK_EMULATOR_CUBLAS=faster", "fp32");
    const training lost = train("PTK_CUBLAS=faster PTK_EMULATOR_CUBLAS=slower", "fp32");
    assert_true(lost.library_products > 0);
    assert_int_equal(won.library_products - lost.library_products, always.library_products);
    assert_near(won.last_loss, always.last_loss, 0);
    assert_near(lost.last_loss, train("", "fp32").last_loss, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(bad_value),
        WORKSPACE_TEST(missing_library_matters_only_if_asked_for),
        WORKSPACE_TEST(always_gives_the_same_loss),
        WORKSPACE_TEST(faster_takes_the_winner_of_each_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
