/* The benchmarks of communication. Each checks its own results, so a status of 0 says that they were right. */
#include "tasks.h"

#include <stdlib.h>
#include <string.h>

#define BRIEFLY " --seconds 0.000001"

static const char *const SWEEPS[] = {"allreduce", "reduce_scatter", "allgather", "broadcast", "alltoall", "barrier"};

/* The start of each line of a CSV, up to the times: "operation,ranks,bytes;" for each. */
static const char *list_sizes(outcome got)
{
    static const char HEADING[] = "operation,ranks,bytes,calls,median_us,best_us,bus_GBps\n";
    assert_outcome(got, 0, "provider: ");
    assert_int_equal(count_text(got.err, "provider: "), 1);
    assert_memory_equal(got.out, HEADING, strlen(HEADING));
    const char *list = "";
    for (const char *line = got.out + strlen(HEADING); *line; line = strchr(line, '\n') + 1) {
        const char *calls = strchr(strchr(strchr(line, ',') + 1, ',') + 1, ',');
        assert_int_equal(count_character(test_text("%.*s", (int)strcspn(line, "\n"), line), ','), 6);
        assert_true(strtol(calls + 1, NULL, 10) >= 1);
        list = test_text("%s%.*s;", list, (int)(calls - line), line);
    }
    return list;
}

static void assert_text_member(const json_t *object, const char *key, const char *text)
{
    assert_non_null(json_string_value(json_object_get(object, key)));
    assert_string_equal(json_string_value(json_object_get(object, key)), text);
}

static void help_lists_every_benchmark_and_each_has_its_own(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"mlpf", "--preset"},         {"allreduce", "--compression"}, {"reduce_scatter", "--reduction"},
        {"allgather", "--algorithm"}, {"broadcast", "--memory"},      {"alltoall", "--max-bytes"},
        {"barrier", "--seconds"},     {"pingpong", "--peer"},         {"stream", "--window"},
        {"transpose", "--chunk"},     {"join", "--fraction"},
    };
    const outcome overview = RUN("bench --help");
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        const outcome help = RUN("bench %s --help", CASES[c][0]);
        assert_outcome(help, 0, "");
        assert_contains(overview.out, test_text("\n  %s ", CASES[c][0]));
        assert_contains(help.out, test_text("\n  %s ", CASES[c][1]));
        assert_contains(help.out, test_text("Example:\n  partikern bench %s ", CASES[c][0]));
    }
}

static void bad_usage_is_refused(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"--csv", "bench needs a name"},
        {"alreduce", "Did you mean allreduce?"},
        {"resnet", "no benchmark 'resnet'"},
        {"allreduce --min-bytes 0", "--min-bytes"},
        {"allreduce --max-bytes 4X", "--max-bytes"},
        {"allreduce --max-bytes 99999999999G", "--max-bytes"},
        {"allreduce --min-bytes 2M --max-bytes 1M", "2097152, which is more than the 1048576"},
        {"allreduce --memory pinned", "library or user"},
        {"allreduce --memory user --device gpu", "--memory chooses a kind of host memory"},
        {"allreduce --device tpu", "expected auto, cpu, gpu or gpu:N"},
        {"allreduce --type fp8", "int32"},
        {"allreduce --csv --json", "Give only one"},
        {"allreduce --algorithm fastest", "fastest"},
        {"allreduce --max-bytes 4 --compression gzip", "gzip"},
        {"allreduce --max-bytes 4 --compression bf16 --reduction maximum", "compress"},
        {"allgather --compression bf16", "--compression"},
        {"pingpong", "needs two ranks"},
        {"stream --mode blocking", "Choose another --mode"},
        {"transpose --size 0", "--size"},
        {"join --fraction 1.5", "--fraction"},
        {"join --device gpu", "computes on the host"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        const outcome got = RUN("bench %s", CASES[c][0]);
        assert_outcome(got, 2, CASES[c][1]);
        assert_string_equal(got.out, "");
    }
}

static void one_rank_prints_the_names_and_sizes_of_the_peer(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"allreduce --max-bytes 100", "allreduce,1,4;allreduce,1,16;allreduce,1,64;"},
        {"bcast --min-bytes 1K --max-bytes 4KiB", "bcast,1,1024;bcast,1,4096;"},
        {"broadcast --max-bytes 4 --memory user", "bcast,1,4;"},
        {"reduce-scatter --min-bytes 10 --max-bytes 40", "reduce_scatter,1,8;reduce_scatter,1,40;"},
        {"allgather --type fp64 --max-bytes 16", "allgather,1,16;"},
        {"alltoall --min-bytes 1M --max-bytes 1M --threads 2", "alltoall,1,1048576;"},
        {"barrier --max-bytes 1K", "barrier,1,0;"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++)
        assert_string_equal(list_sizes(RUN("bench %s --csv" BRIEFLY, CASES[c][0])), CASES[c][1]);
}

static void the_table_and_the_json_say_what_ran(void **state)
{
    (void)state;
    const outcome table = RUN("bench allreduce --max-bytes 16 --device auto" BRIEFLY);
    assert_contains(table.out, "allreduce on 1 rank, blocking, fp32 in library memory\n");
    assert_contains(table.out, "algorithm\n");
    json_t *line = RUN_FOR_JSON("bench allreduce --max-bytes 4 --dtype bf16 --memory user --mode persistent" BRIEFLY);
    assert_text_member(line, "type", "bf16");
    assert_text_member(line, "memory", "user");
    assert_text_member(line, "mode", "persistent");
    assert_true(test_number(line, "best_us") <= test_number(line, "median_us"));
    json_decref(line);
}

static void every_collective_on_three_ranks(void **state)
{
    (void)state;
    static const char *const EXPECTED[] = {
        "allreduce,3,4;allreduce,3,16;allreduce,3,64;",
        "reduce_scatter,3,12;reduce_scatter,3,60;",
        "allgather,3,12;allgather,3,60;",
        "bcast,3,4;bcast,3,16;bcast,3,64;",
        "alltoall,3,12;alltoall,3,60;",
        "barrier,3,0;",
    };
    for (int s = 0; s < PTK_COUNT(SWEEPS); s++)
        assert_string_equal(list_sizes(RUN_ON(3, "bench %s --max-bytes 64 --csv" BRIEFLY, SWEEPS[s])), EXPECTED[s]);
}

static void options_reach_the_library(void **state)
{
    (void)state;
    static const char *const CASES[] = {
        "allreduce --type int64 --reduction mean --mode nonblocking --memory user",
        "reduce_scatter --compression fp16 --reduction mean --mode persistent",
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        json_t *line = only_json_line(
            RUN_ON(3, "bench %s --algorithm ring --min-bytes 300K --max-bytes 300K --json" BRIEFLY, CASES[c]));
        assert_text_member(line, "algorithm", "ring");
        json_decref(line);
    }
}

static void messages_between_two_ranks_of_several(void **state)
{
    (void)state;
    assert_string_equal(list_sizes(RUN_ON(2, "bench pingpong --min-bytes 32K --max-bytes 128K --csv" BRIEFLY)),
                        "pingpong,2,32768;pingpong,2,131072;");
    assert_string_equal(
        list_sizes(RUN_ON(3, "bench stream --peer 1 --window 5 --min-bytes 32K --max-bytes 128K --csv" BRIEFLY)),
        "stream,3,32768;stream,3,131072;");
}

static void transpose_with_ragged_chunks(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 3; ranks += 2) {
        json_t *line = only_json_line(RUN_ON(ranks, "bench transpose --size 100 --chunk 9 --repeats 2 --json"));
        assert_int_equal(test_number(line, "ranks"), ranks);
        assert_int_equal(test_number(line, "bytes"), 80000);
        json_decref(line);
    }
    assert_contains(RUN("bench transpose --size 1 --csv").out, "\ntranspose,1,library,1,1,8,");
}

static double count_matches(int ranks, const char *options)
{
    json_t *line = only_json_line(RUN_ON(ranks, "bench join --rows 10001 --repeats 2 --json %s", options));
    const double matches = test_number(line, "matches");
    json_decref(line);
    return matches;
}

static void a_join_has_the_same_matches_on_any_ranks(void **state)
{
    (void)state;
    assert_int_equal(count_matches(1, "--fraction 0"), 0);
    assert_int_equal(count_matches(1, "--fraction 1"), 10001);
    const double matches = count_matches(1, "--seed 5");
    assert_near(matches, 3000, 230); /* five standard deviations */
    assert_int_equal(count_matches(3, "--seed 5 --memory user"), matches);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_lists_every_benchmark_and_each_has_its_own),
        cmocka_unit_test(bad_usage_is_refused),
        cmocka_unit_test(one_rank_prints_the_names_and_sizes_of_the_peer),
        cmocka_unit_test(the_table_and_the_json_say_what_ran),
        cmocka_unit_test(every_collective_on_three_ranks),
        cmocka_unit_test(options_reach_the_library),
        cmocka_unit_test(messages_between_two_ranks_of_several),
        cmocka_unit_test(transpose_with_ragged_chunks),
        cmocka_unit_test(a_join_has_the_same_matches_on_any_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
