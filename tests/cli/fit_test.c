/* `fit`, and `verify` and `bench` of the calorimeters. */
#include "agreement.h"
#include "io/safetensors.h"
#include "tasks.h"
#include "workspace.h"

#include <stdlib.h>
#include <string.h>

#define TOY "--data toy --channels 200 --events 5"

static ptk_safetensors *open_file(const char *path)
{
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(path, &file));
    return file;
}

static void link_case(const char *detector)
{
    link_here(test_source_path(test_text("cases/%s.safetensors", detector)), detector);
}

/* Copies a file. Its tensor `name` is left out, or changed by `change`. */
static void copy_with(const char *from, const char *to, const char *name, void (*change)(ptk_stored_tensor *))
{
    ptk_safetensors *file = open_file(from);
    ptk_stored_tensor tensors[32];
    int count = 0;
    for (int t = 0; t < ptk_safetensors_count(file); t++) {
        tensors[count] = *ptk_safetensors_at(file, t);
        const bool is_chosen = strcmp(tensors[count].name, name) == 0;
        if (is_chosen && change)
            change(&tensors[count]);
        count += !is_chosen || change;
    }
    assert_ok(ptk_safetensors_save(to, tensors, count, NULL));
    ptk_safetensors_close(file);
}

static void drop_a_row(ptk_stored_tensor *tensor)
{
    tensor->dims[0]--;
}

static void spoil_entry_9(ptk_stored_tensor *tensor)
{
    ((uint32_t *)tensor->data)[9] = 0x7fc00000; /* NaN, or a large integer */
}

static void raise_by_a_tenth(ptk_stored_tensor *tensor)
{
    for (int64_t at = 0; at < ptk_stored_count(tensor); at++)
        if (strcmp(tensor->dtype, "U8") == 0)
            ((uint8_t *)tensor->data)[at]++;
        else
            ((float *)tensor->data)[at] *= 1.1f;
}

static void our_cases_and_upstreams_pass(void **state)
{
    (void)state;
    assert_fits_pass((rival){.device = "cpu"}, "");
}

static void verify_notices_a_change_to_any_expected_tensor(void **state)
{
    (void)state;
    for (const char *const *detector = (const char *[]){"ecal", "hcal", NULL}; *detector; detector++) {
        link_case(*detector);
        assert_outcome(RUN("verify %s %s --out results.safetensors --force", *detector, *detector), 0, "passed");
        ptk_safetensors *results = open_file("results.safetensors");
        assert_true(ptk_safetensors_count(results) >= 7);
        for (int t = 0; t < ptk_safetensors_count(results); t++) {
            copy_with(*detector, "changed", ptk_safetensors_at(results, t)->name, raise_by_a_tenth);
            assert_outcome(RUN("verify %s changed", *detector), 1, "FAILED");
        }
        ptk_safetensors_close(results);
        copy_with(*detector, "changed", "hlt.chi2", drop_a_row);
        assert_outcome(RUN("verify %s changed", *detector), 1, "expects hlt.chi2");
    }
}

static void fit_gives_what_verify_has_checked(void **state)
{
    (void)state;
    link_case("hcal");
    assert_succeeds("verify hcal hcal --out checked.safetensors");
    assert_succeeds("fit hcal --data hcal --configuration prefit --out hits.safetensors");
    ptk_safetensors *checked = open_file("checked.safetensors"), *hits = open_file("hits.safetensors");
    for (const char *const *name = (const char *[]){"amplitudes", "energy", "time", "chi2", "path", NULL}; *name;
         name++) {
        const ptk_stored_tensor *want = ptk_safetensors_find(checked, test_text("prefit.%s", *name));
        assert_memory_equal(ptk_safetensors_find(hits, *name)->data, want->data, ptk_stored_bytes(want));
    }
    ptk_safetensors_close(checked);
    ptk_safetensors_close(hits);
}

static void the_first_formats_still_read_and_have_not_changed(void **state)
{
    (void)state;
    link_here(test_source_path("tests/cli/fixtures/v1"), "v1");
    assert_succeeds("fit ecal --data v1/digis.safetensors --errors --out hits.safetensors");
    assert_succeeds("fit ecal --data v1/digis.safetensors --errors --out hits.csv");
    assert_same_file("hits.safetensors", "v1/hits.safetensors");
    assert_same_file("hits.csv", "v1/hits.csv");
}

static void saved_toy_digis_give_the_same_hits_on_any_streams(void **state)
{
    (void)state;
    assert_outcome(RUN("fit hcal " TOY " --streams 1 --save-digis digis.safetensors --out a.csv"), 0, "5 toy events");
    assert_succeeds("fit hcal --data digis.safetensors --streams 7 --out b.csv");
    assert_same_file("a.csv", "b.csv");
    json_t *line = RUN_FOR_JSON("fit hcal --data digis.safetensors --events 2 --out c.csv");
    char *rows = test_read_file("c.csv", NULL);
    assert_contains(rows, "event,channel,path,amplitude,energy,time,chi2,bx-3,");
    assert_int_equal(count_character(rows, '\n'), test_number(line, "digis") + 1);
    assert_int_equal(test_number(line, "events"), 2);
    free(rows);
    json_decref(line);
    assert_outcome(RUN("fit ecal " TOY " --occupancy 0 --out none.safetensors"), 0, "wrote 0 hits");
}

static void ranks_write_their_own_events(void **state)
{
    (void)state;
    assert_succeeds("fit ecal " TOY " --save-digis digis.safetensors --out all.csv");
    assert_outcome(RUN_ON(2, "fit ecal " TOY " --out toy.csv"), 0, "3 toy events to toy.1.csv");
    assert_outcome(RUN_ON(2, "fit ecal --data digis.safetensors --out file.csv"), 0, "");
    assert_same_file("toy.0.csv", "file.0.csv");
    assert_same_file("toy.1.csv", "file.1.csv");
    char *all = test_read_file("all.csv", NULL), *first = test_read_file("toy.0.csv", NULL);
    char *second = test_read_file("toy.1.csv", NULL);
    assert_string_equal(all, test_text("%s%s", first, strchr(second, '\n') + 1));
    free(all);
    free(first);
    free(second);
    assert_int_equal(remove("toy.0.csv"), 0);
    assert_outcome(RUN_ON(2, "fit ecal " TOY " --out toy.csv"), 2, "toy.1.csv exists");
    assert_false(ptk_path_exists("toy.0.csv"));
    assert_contains(RUN_ON(2, "bench hcal --channels 100 --repeats 2").out, "\"ranks\": 2");
}

static void bench_counts_the_digis_of_its_rounds(void **state)
{
    (void)state;
    link_case("ecal");
    ptk_safetensors *file = open_file("ecal");
    json_t *line = RUN_FOR_JSON("bench ecal --data ecal --streams 2 --events 3 --repeats 2");
    assert_int_equal(test_number(line, "channels"), 3 * ptk_safetensors_find(file, "digi")->dims[0]);
    assert_true(test_number(line, "us_per_channel") <= test_number(line, "median_us_per_channel"));
    assert_near(test_number(line, "events_per_s") * test_number(line, "median_us_per_channel") *
                    test_number(line, "channels") / 3,
                1e6, 1e4);
    json_decref(line);
    line = RUN_FOR_JSON("bench ecal --data ecal --repeats 2");
    assert_int_equal(test_number(line, "channels"), ptk_safetensors_find(file, "digi")->dims[0]);
    json_decref(line);
    ptk_safetensors_close(file);
}

static void a_damaged_file_is_refused_by_tensor_and_channel(void **state)
{
    (void)state;
    assert_succeeds("fit ecal " TOY " --save-digis digis.safetensors --out first.csv");
    const struct {
        const char *tensor;
        void (*change)(ptk_stored_tensor *);
        const char *message;
    } faults[] = {
        {"cond.ped_rms", NULL, "the tensor cond.ped_rms is missing"},
        {"cond.endcap", drop_a_row, "cond.endcap is missing from channel 199 on"},
        {"cond.ped_mean", spoil_entry_9, "cond.ped_mean of channel 3 has nan"},
        {"noise_corr", drop_a_row, "noise_corr is F64 [1, 3, 10], expected F64 [2, 3, 10]"},
        {"channel", spoil_entry_9, "digi 9 is of channel 2143289344"},
        {"channel", drop_a_row, "channel is I32"},
        {"event_offsets", drop_a_row, "must rise from 0 to the"},
        {"event_offsets", spoil_entry_9, "must rise from 0 to the"},
    };
    for (int f = 0; f < PTK_COUNT(faults); f++) {
        copy_with("digis.safetensors", "bad", faults[f].tensor, faults[f].change);
        assert_refused(faults[f].message, "fit ecal --data bad --out hits.csv");
    }
    assert_refused("digis.safetensors, read as hcal's: digi is U16",
                   "fit hcal --data digis.safetensors --out hits.csv");
    assert_false(ptk_path_exists("hits.csv"));
}

static void options_that_cannot_work_are_refused(void **state)
{
    (void)state;
    link_case("hcal");
    assert_refused("no workload 'mlpf'", "fit mlpf " TOY " --out hits.csv");
    assert_refused("cannot tell the format", "fit hcal " TOY " --out hits.root");
    assert_refused("no configuration 'cctime'", "fit ecal " TOY " --configuration cctime --out hits.csv");
    assert_refused("only ecal", "fit hcal " TOY " --errors --out hits.csv");
    assert_refused("need fp32", "fit hcal " TOY " --dtype bf16 --out hits.csv");
    assert_refused("are for --data toy", "fit hcal --data hcal --pileup 3 --out hits.csv");
    assert_refused("no event_offsets", "fit hcal --data hcal --events 3 --out hits.csv");
    assert_refused("--save-digis needs", "fit hcal --data hcal --save-digis d.safetensors --out hits.csv");
    assert_refused("are both", "fit hcal " TOY " --save-digis ./d.safetensors --out d.safetensors");
    assert_refused("--device gpu", "fit hcal " TOY " --device cpu --cpu-streams 1 --out hits.csv");
    assert_refused("Ask for fewer", "fit hcal --data toy --channels 200 --events 1000000000 --out hits.csv");
    assert_refused("no digis to time", "bench hcal --channels 10 --occupancy 0");
    assert_false(ptk_path_exists("hits.csv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(our_cases_and_upstreams_pass),
        WORKSPACE_TEST(verify_notices_a_change_to_any_expected_tensor),
        WORKSPACE_TEST(fit_gives_what_verify_has_checked),
        WORKSPACE_TEST(the_first_formats_still_read_and_have_not_changed),
        WORKSPACE_TEST(saved_toy_digis_give_the_same_hits_on_any_streams),
        WORKSPACE_TEST(ranks_write_their_own_events),
        WORKSPACE_TEST(bench_counts_the_digis_of_its_rounds),
        WORKSPACE_TEST(a_damaged_file_is_refused_by_tensor_and_channel),
        WORKSPACE_TEST(options_that_cannot_work_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
