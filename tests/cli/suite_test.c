/* `bench ops` and `bench suite`: what they run and record, never how fast. */
#include "io/json.h"
#include "tasks.h"
#include "workspace.h"

#include <string.h>

#define SUITE "bench suite --size tiny --threads 1 "

static const char *text_of(const json_t *object, const char *key)
{
    assert_true(json_is_string(json_object_get(object, key)));
    return json_string_value(json_object_get(object, key));
}

static const json_t *find_row(const json_t *rows, const char *name)
{
    for (size_t r = 0; r < json_array_size(rows); r++)
        if (strcmp(text_of(json_array_get(rows, r), "name"), name) == 0)
            return json_array_get(rows, r);
    test_fail("there is no row '%s'", name);
}

static json_t *load(const char *path)
{
    json_t *all;
    assert_ok(ptk_json_load(path, &all));
    return all;
}

static void an_operator_has_its_shapes_its_calls_and_its_kernels(void **state)
{
    (void)state;
    const outcome got = run_program((conditions){.before = "env PTK_CPU_ISA=item"},
                                    "bench ops --size tiny --op attention --dtype bf16 --json");
    assert_outcome(got, 0, "never tuned");
    json_t *rows = test_parse_lines(got.out);
    assert_int_equal(json_array_size(rows), 2);
    const json_t *row = find_row(rows, "tiny attention forward 1");
    assert_string_equal(text_of(row, "size"), "24 x 64 > 64");
    assert_string_equal(text_of(row, "kernels"), "item");
    assert_true(json_is_false(json_object_get(row, "tuned")));
    assert_int_equal(test_number(row, "calls"), 2);
    assert_int_equal(test_number(row, "flops"), 4 * 24 * 24 * 64);
    assert_int_equal(test_number(find_row(rows, "tiny attention backward 1"), "flops"), 8 * 24 * 24 * 64);
    json_decref(rows);
}

static void the_operators_of_all_networks_pass_their_checks(void **state)
{
    (void)state;
    for (const char *const *type = (const char *[]){"fp32", "bf16", "fp16", NULL}; *type; type++)
        assert_outcome(
            RUN("bench ops --size tiny --preset tiny clic-gnn clic-gnn-v3 cosmoflow-tiny deepcam-tiny --dtype %s",
                *type),
            0, "roofs: ");
    json_t *rows = test_parse_lines(RUN("bench ops --size tiny --preset clic-gnn --op bin_adjacency --json").out);
    assert_int_equal(test_number(find_row(rows, "clic-gnn bin_adjacency backward 1"), "flops"),
                     test_number(find_row(rows, "clic-gnn bin_adjacency forward 1"), "flops"));
    json_decref(rows);
    assert_refused("no operator 'wavelet'", "bench ops --size tiny --op wavelet");
    assert_outcome(RUN("bench ops --size tiny --preset cosmoflow-v0.7 --op dropout"), 0, "");
    assert_refused("no preset 'atlas'", "bench ops --size tiny --preset atlas");
}

static void the_result_describes_the_run_and_is_not_overwritten(void **state)
{
    (void)state;
    assert_succeeds(SUITE "--label mine --out results/a.json");
    json_t *all = load("results/a.json");
    const json_t *build = json_object_get(all, "build"), *rows = json_object_get(all, "results");
    assert_string_equal(text_of(all, "label"), "mine");
    assert_true(*text_of(build, "commit") && *text_of(build, "compiler") && *text_of(build, "flags"));
    assert_contains(text_of(json_object_get(all, "device"), "driver"), "Linux");
    assert_true(json_array_size(json_object_get(all, "accuracy")) > 4);
    const json_t *step = find_row(rows, "mlpf tiny train");
    assert_true(test_number(step, "min_ms") <= test_number(step, "lower_quartile_ms"));
    assert_true(test_number(step, "median_ms") <= test_number(step, "upper_quartile_ms"));
    assert_true(test_number(json_object_get(step, "ms_by_operator"), "attention") > 0);
    assert_true(test_number(json_object_get(step, "ms_by_operator"), "adamw") > 0);
    assert_string_equal(text_of(find_row(rows, "ecal hlt"), "size"), "2 x 160");
    assert_true(*text_of(find_row(rows, "hcal hlt"), "kernels"));
    assert_true(test_number(json_object_get(find_row(rows, "jedinet n50_sum train"), "ms_by_operator"), "edges") > 0);
    assert_non_null(find_row(rows, "n50_sum edges backward 1"));
    assert_non_null(find_row(rows, "tiny adamw forward 1"));
    assert_string_equal(text_of(find_row(rows, "cosmoflow-tiny train"), "size"), "1 x 8^3");
    assert_string_equal(text_of(find_row(rows, "deepcam-tiny infer"), "size"), "2 x 32 x 48");
    assert_string_equal(text_of(find_row(rows, "deepcam-tiny convolution backward 1"), "size"),
                        "2 x 16x24x16 > 32x48x3");
    assert_non_null(find_row(rows, "cosmoflow-tiny pooled_convolution backward 2"));
    json_decref(all);
    assert_refused("--force", SUITE "--out results/a.json");
    assert_succeeds("compare results/a.json results/a.json --fail-slower 0");
}

static void an_emulation_is_marked_and_then_refused(void **state)
{
    (void)state;
    assert_outcome(run_program((conditions){.before = "env PTK_EMULATED=qemu"}, SUITE "--out a.json"), 0,
                   "the times mean nothing");
    assert_refused("a.json: its times are from an emulation", "compare a.json");
}

static void under_a_launcher_it_adds_collectives_and_shared_training(void **state)
{
    (void)state;
    assert_outcome(RUN_ON(2, SUITE "--out a.json"), 0, "on 2 ranks");
    json_t *all = load("a.json");
    const json_t *rows = json_object_get(all, "results");
    assert_int_equal(test_number(all, "ranks"), 2);
    assert_int_equal(test_number(all, "nodes"), 1);
    assert_string_equal(text_of(find_row(rows, "alltoall"), "size"), "2 x 1024 B");
    assert_string_equal(text_of(find_row(rows, "mlpf tiny train on all ranks"), "size"), "2 x 1 x 24");
    json_decref(all);
    assert_outcome(RUN_ON(2, SUITE "--out a.json"), 2, "--force");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(an_operator_has_its_shapes_its_calls_and_its_kernels),
        WORKSPACE_TEST(the_operators_of_all_networks_pass_their_checks),
        WORKSPACE_TEST(the_result_describes_the_run_and_is_not_overwritten),
        WORKSPACE_TEST(an_emulation_is_marked_and_then_refused),
        WORKSPACE_TEST(under_a_launcher_it_adds_collectives_and_shared_training),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
