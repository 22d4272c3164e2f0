/* `compare`, on the stored result of format version 1 and on changed copies of it. */
#include "base/random.h"
#include "io/json.h"
#include "workspace.h"

#include <string.h>

static json_t *load_fixture(void)
{
    json_t *all;
    assert_ok(ptk_json_load(test_source_path("tests/cli/fixtures/v1/suite.json"), &all));
    return all;
}

static void save(const char *path, json_t *all)
{
    assert_ok(ptk_json_save(path, all));
    json_decref(all);
}

static json_t *training_of(const json_t *all)
{
    const json_t *rows = json_object_get(all, "results");
    for (size_t r = 0; r < json_array_size(rows); r++)
        if (strcmp(json_string_value(json_object_get(json_array_get(rows, r), "name")), "mlpf tiny train") == 0)
            return json_array_get(rows, r);
    test_fail("the fixture has no training");
}

static void save_with_time(const char *path, double ms, double error)
{
    json_t *all = load_fixture();
    json_object_set_new(training_of(all), "median_ms", json_real(ms));
    json_object_set_new(training_of(all), "error_ms", json_real(error));
    json_object_set_new(all, "label", json_string(path));
    save(path, all);
}

static void a_speed_up_has_the_errors_of_both_times(void **state)
{
    (void)state;
    save_with_time("a", 100, 3);
    save_with_time("b", 50, 2);
    const outcome got = RUN("compare a b");
    assert_outcome(got, 0, "");
    assert_contains(got.out, "2.00 ± 0.10");
    assert_null(strstr(got.err, "comparable"));
    assert_contains(
        RUN("compare a --json b").out,
        "\"run\": \"b\", \"status\": \"ok\", \"median_ms\": 50.0, \"speed_up\": 2.0, \"speed_up_error\": 0.1");
}

static void the_gate_fails_only_beyond_its_limit_and_the_noise(void **state)
{
    (void)state;
    save_with_time("a", 100, 0.1);
    save_with_time("slower", 112, 0.1);
    save_with_time("noisy", 112, 4);
    assert_outcome(RUN("compare a slower --fail-slower 10"), 1, "slower: mlpf tiny train, 1 x 24 is 12.0% slower");
    assert_outcome(RUN("compare a slower --fail-slower 15"), 0, "passed");
    assert_outcome(RUN("compare slower a --fail-slower 0"), 0, "passed");
    assert_outcome(RUN("compare a noisy --fail-slower 10"), 0, "passed");
    assert_outcome(RUN("compare a noisy slower --fail-slower 10"), 1, "FAILED: 1 slower");
    assert_refused("a baseline and another run", "compare a --fail-slower 10");

    json_t *all = load_fixture();
    json_object_set_new(training_of(all), "status", json_string("out of memory"));
    save("full", all);
    assert_outcome(RUN("compare a full --fail-slower 10"), 1, "has no time: out of memory");
    assert_outcome(RUN("compare full a --fail-slower 1e6"), 0, "passed");

    all = load_fixture();
    for (size_t r = 0; r < json_array_size(json_object_get(all, "results")); r++)
        json_object_set_new(json_array_get(json_object_get(all, "results"), r), "status", json_string("too slow"));
    save("empty", all);
    assert_refused("empty has no time", "compare empty a --fail-slower 10");
}

static void it_says_when_runs_are_not_comparable(void **state)
{
    (void)state;
    static const char *const CHANGES[][3] = {{"dtype", "\"bf16\"", "precision bf16"},
                                             {"size", "\"full\"", "size full"},
                                             {"suite_version", "2", "suite version 2"},
                                             {"ranks", "4", "number of ranks 4"}};
    save("a", load_fixture());
    for (int c = 0; c < PTK_COUNT(CHANGES); c++) {
        json_t *all = load_fixture();
        json_object_set_new(all, CHANGES[c][0], json_loads(CHANGES[c][1], JSON_DECODE_ANY, NULL));
        save("b", all);
        assert_outcome(RUN("compare a b"), 0, CHANGES[c][2]);
        assert_refused("the same suite version, precision, size and ranks", "compare a b --fail-slower 5");
    }
    for (int nodes = 1; nodes <= 2; nodes++) {
        json_t *spread = load_fixture();
        json_object_set_new(spread, "nodes", json_integer(nodes));
        save(test_text("on%d", nodes), spread);
    }
    assert_outcome(RUN("compare on1 on2"), 0, "on2 has the number of nodes 2");
    assert_null(strstr(RUN("compare a on2").err, "number of nodes"));
    json_t *all = load_fixture();
    json_object_set_new(json_object_get(all, "device"), "tuned", json_false());
    json_object_set_new(json_object_get(all, "device"), "threads", json_integer(64));
    save("b", all);
    assert_outcome(RUN("compare a b"), 0, "and those of b were not");
    assert_outcome(RUN("compare a b"), 0, "b has 64 threads of the same processor, and a has 1");
}

static void a_damaged_or_foreign_file_is_refused_by_name(void **state)
{
    (void)state;
    save("a", load_fixture());
    assert_refused("small.json: it is no result of", "compare a small.json");
    assert_refused("absent", "compare a absent");
    test_write_text("cut", "{\"format\": \"partikern-suite\", \"format_");
    assert_refused("cut", "compare a cut");
    save_with_time("negative", -1, 0);
    assert_refused("negative: it is damaged in mlpf tiny train", "compare a negative");
    json_t *all = load_fixture();
    json_object_set_new(all, "format_version", json_integer(2));
    save("later", all);
    assert_refused("later: its format has version 2", "compare a later");
}

static void names_stay_text_and_a_report_is_not_overwritten(void **state)
{
    (void)state;
    static const char HOSTILE[] = "<script>alert(1)</script>\x1b[2J";
    json_t *all = load_fixture();
    json_object_set_new(all, "label", json_string(HOSTILE));
    json_object_set_new(json_object_get(all, "device"), "name", json_string(HOSTILE));
    json_object_set_new(training_of(all), "name", json_string(HOSTILE));
    save("a", all);
    const outcome got = RUN("compare a a --out report");
    assert_outcome(got, 0, "wrote report/report.html");
    assert_null(strchr(got.out, '\x1b'));
    char *page = test_read_file("report/report.html", NULL);
    assert_null(strstr(page, "<script>alert"));
    assert_contains(page, "&#60;script&#62;alert");
    assert_contains(page, "Roofline");
    free(page);
    assert_refused("--force", "compare a a --out report");
}

/* Gives some member, at any depth, another kind of value. */
static void damage(json_t *all, ptk_random *random)
{
    static const char *const VALUES[] = {"null", "0", "-1", "1e308", "1e-308", "\"\"", "[]", "{}", "true", "[[]]"};
    json_t *value = json_loads(VALUES[ptk_random_below(random, PTK_COUNT(VALUES))], JSON_DECODE_ANY, NULL);
    json_t *holder = ptk_random_below(random, 2) ? all : training_of(all);
    for (;;) {
        void *member = json_object_iter(holder);
        for (uint64_t skip = ptk_random_below(random, json_object_size(holder)); skip > 0; skip--)
            member = json_object_iter_next(holder, member);
        json_t *inner = json_object_iter_value(member);
        inner = json_is_array(inner) ? json_array_get(inner, ptk_random_below(random, json_array_size(inner))) : inner;
        if (!json_is_object(inner) || ptk_random_below(random, 4) == 0) {
            json_object_iter_set_new(holder, member, value);
            return;
        }
        holder = inner;
    }
}

static void no_damage_crashes_it_or_puts_nan_on_the_page(void **state)
{
    (void)state;
    save("a", load_fixture());
    for (uint64_t seed = 0; seed < (test_is_full() ? 1000 : 100); seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        json_t *all = load_fixture();
        damage(all, &random);
        save("b", all);
        const outcome got = RUN("compare %s --out page.html --force", seed % 2 ? "a b" : "b a");
        assert_outcome(got, got.status == 2 ? 2 : 0, got.status == 2 ? "b: " : "wrote");
        char *page = got.status == 0 ? test_read_file("page.html", NULL) : NULL;
        if (page && (strstr(page, "nan") || strstr(page, "inf ")))
            test_fail("seed %d puts a number that is not finite on the page", (int)seed);
        free(page);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(a_speed_up_has_the_errors_of_both_times),
        WORKSPACE_TEST(the_gate_fails_only_beyond_its_limit_and_the_noise),
        WORKSPACE_TEST(it_says_when_runs_are_not_comparable),
        WORKSPACE_TEST(a_damaged_or_foreign_file_is_refused_by_name),
        WORKSPACE_TEST(names_stay_text_and_a_report_is_not_overwritten),
        WORKSPACE_TEST(no_damage_crashes_it_or_puts_nan_on_the_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
