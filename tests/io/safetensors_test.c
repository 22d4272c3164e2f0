#include "io/safetensors.h"
#include "test_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The three bytes that come first leave every later tensor unaligned in the file. */
static const ptk_stored_tensor TENSORS[] = {
    {"mask", "U8", 1, {3}, (const uint8_t[]){1, 0, 1}},
    {"weight", "F32", 2, {2, 3}, (const float[]){1, -2, 3.5f, 0, -0.0f, 1e-40f}},
    {"empty", "F32", 2, {0, 4}, NULL},
    {"loss", "F64", 0, {0}, (const double[]){0.25}},
};

static const char *save_example(void)
{
    const char *path = test_scratch_path("example.safetensors");
    json_t *metadata = json_pack("{s:s}", "step", "12");
    assert_ok(ptk_safetensors_save(path, TENSORS, PTK_COUNT(TENSORS), metadata));
    json_decref(metadata);
    return path;
}

static void assert_holds_example(const ptk_safetensors *file)
{
    assert_int_equal(ptk_safetensors_count(file), PTK_COUNT(TENSORS));
    for (int i = 0; i < PTK_COUNT(TENSORS); i++) {
        const ptk_stored_tensor *want = &TENSORS[i], *got = ptk_safetensors_at(file, i);
        assert_ptr_equal(ptk_safetensors_find(file, want->name), got);
        assert_string_equal(got->dtype, want->dtype);
        assert_int_equal(got->rank, want->rank);
        assert_memory_equal(got->dims, want->dims, sizeof want->dims);
        assert_memory_equal(got->data, want->data, ptk_stored_bytes(want));
        assert_int_equal((uintptr_t)got->data % sizeof(double), 0);
    }
    assert_string_equal(ptk_safetensors_metadata(file, "step"), "12");
}

static void saved_tensors_load_unchanged(void **state)
{
    (void)state;
    const char *path = save_example();
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(path, &file));
    assert_holds_example(file);
    assert_string_equal(ptk_safetensors_path(file), path);
    assert_null(ptk_safetensors_find(file, "absent"));
    assert_null(ptk_safetensors_metadata(file, "absent"));
    /* Stored checkpoints depend on this value. */
    assert_string_equal(ptk_safetensors_metadata(file, "partikern_checksum"), "7bbd285589c4f5e3");
    ptk_safetensors_close(file);
}

static void the_order_of_metadata_does_not_change_the_bytes(void **state)
{
    (void)state;
    json_t *metadata[] = {json_pack("{ssss}", "a", "1", "b", "2"), json_pack("{ssss}", "b", "2", "a", "1")};
    char *bytes[2];
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        const char *path = test_scratch_path("file");
        assert_ok(ptk_safetensors_save(path, TENSORS, PTK_COUNT(TENSORS), metadata[i]));
        bytes[i] = test_read_file(path, &sizes[i]);
        json_decref(metadata[i]);
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(bytes[0], bytes[1], sizes[0]);
    free(bytes[0]);
    free(bytes[1]);
}

static void a_streamed_file_has_no_checksum(void **state)
{
    (void)state;
    const char *path = test_scratch_path("streamed");
    json_t *metadata = json_pack("{ssss}", "step", "12", "partikern_checksum", "of another file");
    ptk_output *output;
    assert_ok(ptk_output_open(path, &output));
    assert_ok(ptk_safetensors_write_header(output, TENSORS, PTK_COUNT(TENSORS), metadata));
    for (int i = 0; i < PTK_COUNT(TENSORS); i++)
        assert_ok(ptk_output_write(output, TENSORS[i].data, ptk_stored_bytes(&TENSORS[i])));
    assert_ok(ptk_output_commit(output));
    json_decref(metadata);
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(path, &file));
    assert_holds_example(file);
    assert_null(ptk_safetensors_metadata(file, "partikern_checksum"));
    ptk_safetensors_close(file);
}

static void a_file_from_python_is_read(void **state)
{
    (void)state;
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(test_shared_path("data/mlpf/cld_2events_pf.safetensors"), &file));
    assert_int_equal(ptk_safetensors_count(file), 12);
    assert_int_equal(ptk_stored_count(ptk_safetensors_find(file, "1.X")), 84 * 17);
    assert_near(*(const float *)ptk_safetensors_find(file, "0.genmet")->data, 36.1667, 1e-4);
    ptk_safetensors_close(file);
}

static void every_bit_flip_is_reported_or_harmless(void **state)
{
    (void)state;
    const char *path = save_example();
    for (size_t bit = 0, bits = 8 * test_file_size(path); bit < bits; bit++) {
        test_flip_bit(path, bit);
        ptk_safetensors *file;
        const ptk_status status = ptk_safetensors_open(path, &file);
        if (status == PTK_OK)
            assert_holds_example(file);
        else
            assert_fails(status, PTK_ERR_INPUT, path);
        ptk_safetensors_close(file);
        test_flip_bit(path, bit);
    }
}

static void every_truncation_is_reported(void **state)
{
    (void)state;
    const char *path = save_example();
    for (off_t size = (off_t)test_file_size(path) - 1; size >= 0; size--) {
        ptk_safetensors *file;
        assert_int_equal(truncate(path, size), 0);
        assert_fails(ptk_safetensors_open(path, &file), PTK_ERR_INPUT, "truncated");
        assert_null(file);
    }
}

#define ENTRY(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

static void inconsistent_headers_are_refused(void **state)
{
    (void)state;
    const struct {
        const char *entries, *cause;
    } cases[] = {
        {ENTRY("a", "F33", "1", "0,4"), "unknown dtype"},
        {ENTRY("a", "F32", "-1", "0,4"), "invalid dimension"},
        {ENTRY("a", "F32", "1.0", "0,4"), "invalid dimension"},
        {ENTRY("a", "F32", "1,1,1,1,1,1,1,1,1", "0,4"), "too many dimensions"},
        {ENTRY("a", "F32", "0,4611686018427387904,4", "0,0"), "too large"},
        {ENTRY("a", "F32", "2", "0,4"), "do not fit"},
        {ENTRY("a", "F32", "1", "-4,0"), "do not fit"},
        {ENTRY("a", "F32", "1", "0"), "lacks"},
        {ENTRY("a", "F32", "1000000000000", "0,4000000000000"), "truncated"},
        {ENTRY("a", "U8", "3", "0,3"), "too long"},
        {ENTRY("a", "U8", "3", "1,4"), "gap"},
        {ENTRY("a", "F32", "1", "0,4") "," ENTRY("b", "F32", "1", "0,4"), "overlaps"},
        {ENTRY("a", "U8", "2", "0,2") "," ENTRY("a", "U8", "2", "2,4"), "duplicate"},
        {"\"__metadata__\":{\"step\":1}", "not all strings"},
    };
    const char *path = test_scratch_path("bad");
    for (int i = 0; i < PTK_COUNT(cases); i++) {
        const char *header = test_text("{%s}", cases[i].entries);
        const uint64_t size = strlen(header);
        char bytes[256] = {0};
        memcpy(bytes, &size, sizeof size);
        memcpy(bytes + sizeof size, header, size + 1);
        test_write_file(path, bytes, sizeof size + size + sizeof(float));
        ptk_safetensors *file;
        assert_fails(ptk_safetensors_open(path, &file), PTK_ERR_INPUT, cases[i].cause);
    }
}

static void what_could_not_be_read_back_is_not_saved(void **state)
{
    (void)state;
    const char *folder = test_scratch_folder(), *path = test_text("%s/file", folder);
    const ptk_stored_tensor twice[] = {TENSORS[0], TENSORS[0]}, unknown = {.name = "a", .dtype = "float"};
    json_t *metadata = json_pack("{s:i}", "step", 12);
    assert_fails(ptk_safetensors_save(path, twice, 2, NULL), PTK_ERR_ARGUMENT, "'mask' twice");
    assert_fails(ptk_safetensors_save(path, &unknown, 1, NULL), PTK_ERR_ARGUMENT, "unknown dtype");
    assert_fails(ptk_safetensors_save(path, TENSORS, 1, metadata), PTK_ERR_ARGUMENT, "object of strings");
    assert_int_equal(test_count_entries(folder), 0);
    json_decref(metadata);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_tensors_load_unchanged),
        cmocka_unit_test(the_order_of_metadata_does_not_change_the_bytes),
        cmocka_unit_test(a_streamed_file_has_no_checksum),
        cmocka_unit_test(a_file_from_python_is_read),
        cmocka_unit_test(every_bit_flip_is_reported_or_harmless),
        cmocka_unit_test(every_truncation_is_reported),
        cmocka_unit_test(inconsistent_headers_are_refused),
        cmocka_unit_test(what_could_not_be_read_back_is_not_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
