/* The datasets' files, the symmetries of a cube, and staging on one rank. */
#include "archives.h"
#include "base/memory.h"
#include "io/hdf5.h"
#include "io/tar.h"
#include "mlperf/data/files.h"
#include "mlperf/data/staging.h"
#include "mlperf/data/toy.h"
#include "mlperf/verify/case.h"
#include "test_files.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const ptk_mlperf_config CUBES = {PTK_COSMOFLOW, .extents = {3, {16, 8, 24}}, .channels = 4};
static const ptk_mlperf_config FIELDS = {PTK_DEEPCAM, .extents = {2, {8, 12}}, .channels = 16};
static float memory[2][16 * 8 * 24 * 4];

static void tensorflows_records_give_their_cubes(void **state)
{
    (void)state;
    const ptk_stored_sample sample = ptk_view_sample(&CUBES, memory[0]);
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(test_shared_path("reference/mlperf-hpc/cosmoflow_v3_small.safetensors"), &file));
    const ptk_stored_tensor *counts = ptk_safetensors_find(file, "input.counts"),
                            *targets = ptk_safetensors_find(file, "target");
    for (size_t s = 0, bytes = ptk_stored_bytes(counts) / 2; s < 2; s++) {
        assert_ok(
            ptk_read_sample(test_shared_path(test_text("data/mlperf-formats/cosmo_%s.tfrecord", s ? "gzip" : "plain")),
                            &CUBES, sample));
        assert_memory_equal(sample.counts, (const char *)counts->data + s * bytes, bytes);
        assert_memory_equal(sample.parameters, (const float *)targets->data + 4 * s, sizeof(float[4]));
    }
    ptk_safetensors_close(file);
}

static void need_hdf5(void)
{
    if (ptk_hdf5_load() != PTK_OK)
        skip();
}

static void h5pys_files_give_their_fields(void **state)
{
    (void)state;
    need_hdf5();
    const ptk_stored_sample sample = ptk_view_sample(&FIELDS, memory[0]);
    float range[32];
    int labels[PTK_WEATHER_CLASSES] = {0};
    assert_ok(ptk_read_range(test_shared_path("data/mlperf-formats"), &FIELDS, range));
    assert_ok(ptk_read_sample(test_shared_path("data/mlperf-formats/data-sample.h5"), &FIELDS, sample));
    ptk_prepare_fields(memory[1], &FIELDS, sample.fields, range);
    for (int i = 0; i < 8 * 12 * 16; i++)
        assert_near(memory[1][i], ptk_case_uniform(PTK_INPUT_STREAM, i), 2e-7);
    for (int pixel = 0; pixel < 8 * 12; pixel++)
        labels[sample.labels[pixel]]++;
    assert_memory_equal(labels, ((int[]){81, 7, 8}), sizeof labels);
}

static const char *write_and_read_back(const ptk_mlperf_config *config, ptk_stored_sample sample, bool with_gzip,
                                       ptk_status *status)
{
    const char *folder = test_scratch_folder();
    const char *path = test_text("%s/data-toy-00000007.%s", folder, config == &CUBES ? "tfrecord" : "h5");
    assert_ok(ptk_write_sample(folder, 7, config, sample, with_gzip));
    *status = ptk_read_sample(path, config, ptk_view_sample(config, memory[1]));
    return path;
}

static void a_cube_reads_back_and_no_damage_passes(void **state)
{
    (void)state;
    const ptk_stored_sample sample = ptk_view_sample(&CUBES, memory[0]);
    ptk_mlperf_config other = CUBES;
    ptk_status status;
    other.channels = 3;
    ptk_draw_toy_sample(&CUBES, false, 0, sample);
    for (int with_gzip = 0; with_gzip < 2; with_gzip++) {
        const char *path = write_and_read_back(&CUBES, sample, with_gzip, &status);
        assert_ok(status);
        assert_memory_equal(memory[0], memory[1], ptk_stored_sample_bytes(&CUBES));
        assert_true(with_gzip || test_file_size(path) == 24642); /* as TensorFlow's */
        assert_fails(ptk_read_sample(path, &other, ptk_view_sample(&other, memory[1])), PTK_ERR_INPUT,
                     "16 x 8 x 24 x 3");
        for (size_t bit = with_gzip ? 80 : 0; bit < 8 * test_file_size(path) - 80; bit += 997) {
            test_flip_bit(path, bit);
            status = ptk_read_sample(path, &CUBES, ptk_view_sample(&CUBES, memory[1]));
            if (with_gzip && status == PTK_OK) /* another way to pack the same bytes */
                assert_memory_equal(memory[0], memory[1], ptk_stored_sample_bytes(&CUBES));
            else
                assert_fails(status, PTK_ERR_INPUT, path);
            test_flip_bit(path, bit);
        }
        assert_int_equal(truncate(path, 5000), 0);
        assert_fails(ptk_read_sample(path, &CUBES, ptk_view_sample(&CUBES, memory[1])), PTK_ERR_INPUT, path);
    }
    sample.counts[77] = -1;
    write_and_read_back(&CUBES, sample, false, &status);
    assert_fails(status, PTK_ERR_INPUT, "a count is negative");
}

static void fields_read_back_and_wrong_ones_are_named(void **state)
{
    (void)state;
    need_hdf5();
    const ptk_stored_sample sample = ptk_view_sample(&FIELDS, memory[0]);
    ptk_mlperf_config other = FIELDS;
    ptk_status status;
    other.extents.values[1] = 11;
    ptk_draw_toy_sample(&FIELDS, true, 3, sample);
    const char *path = write_and_read_back(&FIELDS, sample, false, &status);
    assert_ok(status);
    assert_memory_equal(memory[0], memory[1], ptk_stored_sample_bytes(&FIELDS));
    assert_fails(ptk_read_sample(path, &other, sample), PTK_ERR_INPUT,
                 test_text("%s: /climate/data is 8 x 12 x 16, but the model takes 8 x 11 x 16", path));
    sample.labels[5] = 3;
    write_and_read_back(&FIELDS, sample, false, &status);
    assert_fails(status, PTK_ERR_INPUT, "labels_0 has 3, expected 0, 1 or 2");
    sample.fields[9] = NAN;
    write_and_read_back(&FIELDS, sample, false, &status);
    assert_fails(status, PTK_ERR_INPUT, "not finite");
    const char *folder = test_scratch_folder();
    float range[32] = {0};
    assert_ok(ptk_write_range(folder, &FIELDS, range));
    assert_fails(ptk_read_range(folder, &FIELDS, range), PTK_ERR_INPUT, "channel 0 goes from 0 to 0");
}

static void the_symmetries_differ_and_keep_neighbours_together(void **state)
{
    (void)state;
    enum { PIXELS = 8 };
    const ptk_mlperf_config config = {PTK_COSMOFLOW, .extents = {3, {2, 2, 2}}, .channels = 1};
    const int16_t corners[PIXELS] = {0, 1, 2, 3, 4, 5, 6, 7};
    int seen[PTK_CUBE_SYMMETRIES][PIXELS];
    for (int s = 0; s < PTK_CUBE_SYMMETRIES; s++) {
        float turned[PIXELS], half[PIXELS / 2];
        ptk_prepare_cube(turned, &config, corners, s, (ptk_block_place){{0, 0, 0}, {2, 2, 2}});
        ptk_prepare_cube(half, &config, corners, s, (ptk_block_place){{1, 0, 0}, {1, 2, 2}});
        assert_memory_equal(half, turned + PIXELS / 2, sizeof half);
        for (int p = 0; p < PIXELS; p++)
            seen[s][p] = (int)lround(expm1((double)turned[p]));
        for (int edge = 0; edge < 3 * PIXELS; edge++)
            assert_int_equal(__builtin_popcount(seen[s][edge / 3] ^ seen[s][edge / 3 ^ 1 << edge % 3]), 1);
        for (int earlier = 0; earlier < s; earlier++)
            assert_memory_not_equal(seen[s], seen[earlier], sizeof seen[s]);
    }
    assert_memory_equal(seen[0], ((int[]){0, 1, 2, 3, 4, 5, 6, 7}), sizeof seen[0]);
}

static ptk_staging_area area;
static atomic_int stop;

static const char *make_source(void)
{
    const char *source = test_scratch_folder();
    assert_ok(ptk_make_folder(test_text("%s/train", source)));
    return source;
}

/* Into source/local, as that node of so many. */
static ptk_status stage(const char *source, int node, int nodes)
{
    ptk_crew alone = ptk_crew_of(NULL);
    ptk_listing splits[2];
    ptk_clear_staging_area(&area);
    for (int split = 0; split < 2; split++)
        assert_ok(ptk_list_split(&splits[split], source, split, PTK_COSMOFLOW, &alone));
    const ptk_staging_request request = {test_text("%s/local", source), splits, PTK_COSMOFLOW, &stop};
    const ptk_status status = ptk_stage(&area, request, &alone, &(ptk_node_crew){alone, node, nodes});
    ptk_listing_release(&splits[0]);
    ptk_listing_release(&splits[1]);
    return status;
}

static const char *staged(const char *name)
{
    return test_text("%s/train/%s", area.folder.text, name);
}

/* The list of origins is no sample. */
static int count_staged(void)
{
    return test_count_entries(staged("")) - 1;
}

static ptk_status stage_member(const char *source, const char *name, char type)
{
    ptk_byte_buffer archive = {0};
    test_append_member(&archive, "first.tfrecord", '0', "1", 1);
    test_append_member(&archive, name, type, "22", 2);
    test_end_archive(&archive);
    assert_ok(ptk_byte_buffer_save(&archive, test_text("%s/train/a.tar", source)));
    ptk_byte_buffer_release(&archive);
    return stage(source, 0, 1);
}

static void no_member_lands_outside(void **state)
{
    (void)state;
    const char *source = make_source();
    for (const char *const *name =
             (const char *const[]){"../../../x.tfrecord", test_text("%s/x.tfrecord", source), NULL};
         *name; name++) {
        assert_ok(stage_member(source, *name, '0'));
        assert_int_equal(test_file_size(staged("x.tfrecord")), 2);
        assert_int_equal(test_count_entries(source), 2);
    }
    assert_ok(stage_member(source, "notes.txt", '0'));
    assert_int_equal(count_staged(), 1);
    assert_fails(stage_member(source, "link.tfrecord", '2'), PTK_ERR_INPUT, "a.tar: link.tfrecord is a link");
    assert_fails(stage_member(source, "other/first.tfrecord", '0'), PTK_ERR_INPUT,
                 "a second sample called first.tfrecord");
    assert_ok(stage_member(source, "cross-validation/x.tfrecord", '0'));
    assert_fails(stage_member(source, "all/validation/x.tfrecord", '0'), PTK_ERR_INPUT, "Pack each split apart");
    atomic_store(&stop, 1);
    assert_fails(stage_member(source, "x.tfrecord", '0'), PTK_ERR_SYSTEM, "stopped while staging");
    atomic_store(&stop, 0);
    ptk_clear_staging_area(&area);
    assert_int_equal(test_count_entries(test_text("%s/local", source)), 0);
}

static void tars_own_archives_unpack_and_cut_ones_are_named(void **state)
{
    (void)state;
    static const char *const WAYS[][2] = {{"--format=gnu", "a.tar"}, {"--format=pax", "a.tar"}, {"--xz", "a.tar.xz"}};
    const char *name = test_text("%0120d.tfrecord", 5), *content = test_text("%03000d", 1);
    for (int w = 0; w < PTK_COUNT(WAYS); w++) {
        const char *source = make_source(), *archive = test_text("%s/train/%s", source, WAYS[w][1]);
        uint64_t bytes;
        test_write_text(test_text("%s/%s", source, name), content);
        assert_int_equal(system(test_text("tar -C '%s' %s -cf '%s' %s", source, WAYS[w][0], archive, name)), 0);
        assert_ok(ptk_measure_unpacked(archive, &bytes));
        assert_int_equal(bytes, 10240);
        assert_ok(stage(source, 0, 1));
        char *found = test_read_file(staged(name), NULL);
        assert_string_equal(found, content);
        free(found);
        assert_int_equal(truncate(archive, (off_t)test_file_size(archive) / 3), 0);
        assert_fails(stage(source, 0, 1), PTK_ERR_INPUT, test_text("%s is damaged", archive));
    }
}

static void all_streams_of_an_xz_file_count(void **state)
{
    (void)state;
    const char *path = test_scratch_path("joined.xz");
    uint64_t bytes;
    assert_int_equal(system(test_text("for size in 70000 333; do head -c $size /dev/zero | xz --block-size=9999; "
                                      "head -c 8 /dev/zero; done >'%s'",
                                      path)),
                     0);
    assert_ok(ptk_measure_unpacked(path, &bytes));
    assert_int_equal(bytes, 70333);
    assert_int_equal(truncate(path, 1 << 30), 0);
    assert_fails(ptk_measure_unpacked(path, &bytes), PTK_ERR_INPUT, "may be unfinished");
}

static void each_node_takes_its_run_if_it_has_the_room(void **state)
{
    (void)state;
    const char *source = make_source();
    for (int i = 0; i < 5; i++)
        test_write_text(test_text("%s/train/%d.tfrecord", source, i), "x");
    for (int node = 0; node < 3; node++) {
        assert_ok(stage(source, node, 3));
        assert_int_equal(count_staged(), node < 2 ? 2 : 1);
        assert_true(ptk_path_exists(staged(test_text("%d.tfrecord", 2 * node))));
    }
    struct statvfs disk;
    assert_int_equal(statvfs(source, &disk), 0);
    if (truncate(test_text("%s/train/4.tfrecord", source), (off_t)((disk.f_blocks + 1) * disk.f_frsize)) != 0)
        skip(); /* the file has no blocks, but not every file system allows it */
    assert_fails(stage(source, 0, 1), PTK_ERR_INPUT, "GB free");
    assert_int_equal(test_count_entries(test_text("%s/local", source)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensorflows_records_give_their_cubes),
        cmocka_unit_test(h5pys_files_give_their_fields),
        cmocka_unit_test(a_cube_reads_back_and_no_damage_passes),
        cmocka_unit_test(fields_read_back_and_wrong_ones_are_named),
        cmocka_unit_test(the_symmetries_differ_and_keep_neighbours_together),
        cmocka_unit_test(no_member_lands_outside),
        cmocka_unit_test(tars_own_archives_unpack_and_cut_ones_are_named),
        cmocka_unit_test(all_streams_of_an_xz_file_count),
        cmocka_unit_test(each_node_takes_its_run_if_it_has_the_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
