/* Writes valid inputs to FOLDER/<target>/, and fails unless the target accepts each. */
#include "archives.h"
#include "array_record_writer.h"
#include "calorimeter/toy.h"
#include "io/riegeli.h"
#include "io/safetensors.h"
#include "jedinet/scores.h"
#include "parquet_seeds.h"
#include "random_case.h"
#include "samples.h"
#include "targets.h"
#include "test_dataset.h"
#include "test_files.h"
#include "test_parquet.h"
#include "tfrecord_writer.h"
#include "upstream_seeds.h"
#include "workflows.h"

#include <stdio.h>
#include <stdlib.h>

static const char *seed_root;

/* Releases `seed`. */
static void save_seed(const char *target_name, fuzz_target *target, test_buffer *seed)
{
    static int count;
    const char *folder = test_text("%s/%s", seed_root, target_name);
    assert_ok(ptk_make_folder(folder));
    test_write_file(test_text("%s/seed-%d", folder, count++), seed->data, seed->size);
    assert_ok(target(test_buffer_bytes(seed)));
    test_buffer_release(seed);
}
#define SAVE_SEED(reader, seed) save_seed(#reader, fuzz_##reader, seed)

static void put_file(test_buffer *buffer, const char *path)
{
    size_t size;
    char *content = test_read_file(path, &size);
    test_put(buffer, content, size);
    free(content);
}

static void seed_dataset_readers(void)
{
    const char *folder = fuzz_dataset_folder();
    test_buffer seed = {0};
    put_file(&seed, test_text("%s/dataset_info.json", folder));
    test_put_zeros(&seed, 1);
    put_file(&seed, test_text("%s/features.json", folder));
    SAVE_SEED(tfds, &seed);
    put_file(&seed, test_text("%s/dataset_info.json", folder));
    SAVE_SEED(json, &seed);

    ptk_dataset *dataset;
    ptk_event event = {0};
    assert_ok(ptk_dataset_open(folder, NULL, &dataset));
    for (int64_t i = 0; i < dataset->events; i++) {
        assert_ok(ptk_dataset_read(dataset, i, &event));
        event.ytarget.cols = event.ycand.cols = FUZZ_PARTICLE_COLUMNS; /* Reading has widened them. */
        test_encode_event(&event, NULL, &seed);
        SAVE_SEED(tf_example, &seed);
    }
    ptk_event_release(&event);
    ptk_dataset_close(dataset);
}

static void seed_tfrecord(void)
{
    test_buffer seed = {0}, example = {0};
    ptk_event event = {0};
    for (int64_t rows = 0; rows < 3; rows++) {
        assert_ok(ptk_table_reset(&event.x, rows, 12));
        assert_ok(ptk_table_reset(&event.ytarget, rows, PTK_Y_COLUMNS - 1));
        test_encode_event(&event, NULL, &example);
        test_tfrecord_add(&seed, test_buffer_bytes(&example));
    }
    ptk_event_release(&event);
    test_buffer_release(&example);
    SAVE_SEED(tfrecord, &seed);
}

static void seed_parquet(const char *path)
{
    test_buffer seed = {0};
    put_file(&seed, path);
    SAVE_SEED(parquet, &seed);
    put_file(&seed, path);
    SAVE_SEED(parquet_events, &seed);
}

static void seed_safetensors(void)
{
    const ptk_stored_tensor tensors[] = {
        {"a", "U8", 1, {3}, "abc"},
        {"b", "F32", 2, {2, 1}, (const float[]){1, 2}},
        {"c", "I64", 1, {0}, NULL},
    };
    const char *path = test_scratch_path("tensors");
    assert_ok(ptk_safetensors_save(path, tensors, PTK_COUNT(tensors), NULL));
    test_buffer seed = {0};
    put_file(&seed, path);
    SAVE_SEED(safetensors, &seed);
}

static void seed_array_record(test_array_record writer, size_t record_size)
{
    static const uint8_t CONTENT[PTK_RIEGELI_BLOCK_BYTES] = "some bytes, then zeros";
    for (size_t i = 0; i < 3; i++)
        test_array_record_add(&writer, (ptk_bytes){CONTENT, i * record_size});
    const char *path = test_scratch_path("records");
    assert_ok(test_array_record_save(&writer, path));
    test_buffer file = {0}, seed = {0};
    put_file(&file, path);
    size_t end = file.size - PTK_RIEGELI_BLOCK_BYTES;
    test_put(&seed, file.data + end, FUZZ_POSTSCRIPT_BYTES);
    while (file.data[end - 1] == 0)
        end--;
    test_put(&seed, file.data, end);
    test_buffer_release(&file);
    SAVE_SEED(array_record, &seed);
}

static void seed_pickle(const char *path)
{
    test_buffer seed = {0};
    put_file(&seed, path);
    SAVE_SEED(pickle, &seed);
}

static void seed_torch(const char *path)
{
    test_buffer seed = {0};
    put_file(&seed, path);
    SAVE_SEED(torch, &seed);
}

static void seed_predictions(void)
{
    const char *const paths[] = {test_parquet_file(FULL_SAMPLE, (test_style){.type = PTK_PARQUET_FLOAT}),
                                 test_parquet_file(PLAIN_SAMPLE, (test_style){.optional = true, .group_rows = 1}),
                                 test_source_path("tests/cli/fixtures/v1/predictions.parquet")};
    for (int p = 0; p < PTK_COUNT(paths); p++) {
        test_buffer seed = {0};
        put_file(&seed, paths[p]);
        SAVE_SEED(predictions, &seed);
    }
}

static void seed_result(void)
{
    test_buffer seed = {0};
    put_file(&seed, test_source_path("tests/cli/fixtures/v1/suite.json"));
    SAVE_SEED(result, &seed);
}

static void seed_workflows(void)
{
    const char *const texts[] = {TEST_DATA_FLOW,
                                 TEST_CONTROL_FLOW,
                                 TEST_TIMING,
                                 TEST_CMS_PROCESS,
                                 TEST_CMSSW_GRAPH,
                                 TEST_FAST_TIMER,
                                 "allreduce,2,4,1,10\nallreduce,2,64,1,12\n",
                                 "{\"traceEvents\": [{\"name\": \"forward and backward\", \"dur\": 1}]}"};
    for (int t = 0; t <= PTK_COUNT(texts); t++) {
        test_buffer seed = {0};
        if (t < PTK_COUNT(texts))
            test_put(&seed, texts[t], strlen(texts[t]));
        else
            put_file(&seed, test_source_path("tests/cli/fixtures/v1/platform.json"));
        SAVE_SEED(workflow, &seed);
    }
}

static void seed_log(void)
{
    static const char *const EVENTS[][2] = {{"submission_benchmark", "\"deepcam\""},
                                            {"submission_division", "\"closed\""},
                                            {"opt_name", "\"LAMB\""},
                                            {"opt_betas", "[0.9, NaN]"},
                                            {"run_start", "null"},
                                            {"epoch_start", "null"},
                                            {"eval_accuracy", "0.9"},
                                            {"run_stop", "null"}};
    test_buffer seed = {0};
    for (int e = 0; e < PTK_COUNT(EVENTS); e++) {
        const char *line =
            test_text(":::MLLOG {\"time_ms\": %d, \"key\": \"%s\", \"value\": %s, \"metadata\": {\"epoch_num\": 1}}\n",
                      e, EVENTS[e][0], EVENTS[e][1]);
        test_put(&seed, line, strlen(line));
    }
    SAVE_SEED(log, &seed);
}

/* Without the checksum, which would refuse nearly every change. It closes the file. */
static test_buffer strip_checksum(ptk_safetensors *file, const char *const *kept_keys)
{
    ptk_output *output;
    const char *path = test_scratch_path("seed.safetensors");
    json_t *metadata = json_object();
    for (; *kept_keys; kept_keys++)
        json_object_set_new(metadata, *kept_keys, json_string(ptk_safetensors_metadata(file, *kept_keys)));
    assert_ok(ptk_output_open(path, &output));
    assert_ok(ptk_safetensors_write_header(output, ptk_safetensors_at(file, 0), ptk_safetensors_count(file), metadata));
    for (int t = 0; t < ptk_safetensors_count(file); t++)
        assert_ok(
            ptk_output_write(output, ptk_safetensors_at(file, t)->data, ptk_stored_bytes(ptk_safetensors_at(file, t))));
    assert_ok(ptk_output_commit(output));
    ptk_safetensors_close(file);
    json_decref(metadata);
    test_buffer seed = {0};
    put_file(&seed, path);
    return seed;
}

static void seed_digis(const ptk_calorimeter_kind *kind)
{
    ptk_safetensors *toy;
    assert_ok(ptk_make_toy_digis(
        kind, &(ptk_toy_calorimeter){.channels = 2, .events = 2, .occupancy = 1, .pileup = 200}, &toy));
    test_buffer seed = strip_checksum(toy, (const char *const[]){NULL});
    SAVE_SEED(digis, &seed);
}

static void seed_archive(void)
{
    static const char RECORDS[] = "15 path=a/b.h5\n9 size=3\n";
    ptk_byte_buffer archive = {0};
    test_buffer seed = {0};
    test_append_member(&archive, "extension", 'x', RECORDS, strlen(RECORDS));
    test_append_member(&archive, "short", '0', "123", 3);
    test_end_archive(&archive);
    test_put(&seed, archive.data, archive.size);
    ptk_byte_buffer_release(&archive);
    SAVE_SEED(archive, &seed);
}

static void seed_jets_from(const char *path, const char *const *kept_keys)
{
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(path, &file));
    test_buffer seed = strip_checksum(file, kept_keys);
    SAVE_SEED(jets, &seed);
}

static void seed_jets(void)
{
    const char *path = test_scratch_path("jets.safetensors");
    save_random_case(path, &(ptk_jedinet_config){3, 2, 2, 4, 2, 2, {0, 1, 2}, false}, 3, 0);
    seed_jets_from(
        path, (const char *const[]){"N", "P", "H", "De", "Do", "classes", "act_r", "act_o", "act_c", "sum_o", NULL});
    assert_ok(ptk_jet_scores_save(&(ptk_jet_scores){3, 2, (float[]){1, 2, 3, 1, 0, 0}, .labels = (int32_t[]){1, 0, 1}},
                                  path));
    seed_jets_from(path, (const char *const[]){"format_version", "dataset", NULL});
}

static void targets_accept_their_seeds(void **state)
{
    (void)state;
    seed_dataset_readers();
    seed_safetensors();
    write_parquet_seeds(seed_parquet);
    seed_predictions();
    seed_result();
    seed_workflows();
    seed_log();
    seed_archive();
    seed_digis(&ptk_ecal);
    seed_digis(&ptk_hcal);
    seed_jets();
    seed_tfrecord();
    write_pickle_seeds(seed_pickle);
    write_torch_seeds(seed_torch);
    for (ptk_codec codec = 0; codec <= PTK_CODEC_BROTLI; codec++)
        if (ptk_codec_is_built_in(codec))
            seed_array_record((test_array_record){.codec = codec}, 20);
    seed_array_record((test_array_record){.uncompressed = true, .group_size = 2}, 5);
    seed_array_record((test_array_record){.uncompressed = true}, PTK_RIEGELI_BLOCK_BYTES / 3);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: write_fuzz_seeds FOLDER\n", stderr);
        return 2;
    }
    seed_root = argv[1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(targets_accept_their_seeds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
