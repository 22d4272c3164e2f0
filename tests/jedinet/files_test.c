/* HDF5 files in the dataset's layout, and in others. */
#include "base/memory.h"
#include "io/hdf5_abi.h"
#include "jedinet/jet_set.h"
#include "workspace.h"

#include <hdf5.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(hid_t) == sizeof(ptk_h5_id) && sizeof(hsize_t) == sizeof(ptk_h5_size), "the types are HDF5's");
_Static_assert((int)H5S_SELECT_SET == PTK_H5_SELECT_SET && (int)H5T_INTEGER == PTK_H5_INTEGER &&
                   (int)H5T_FLOAT == PTK_H5_FLOAT && H5S_MAX_RANK == PTK_H5_MOST_DIMENSIONS,
               "and so are the constants");

enum { SLOTS = 6, COLUMNS = 59, FIRST_LABEL = COLUMNS - 6 };
#define PARTICLES "jetConstituentList"

/* Zeros give the usual. */
typedef struct layout {
    hsize_t first, jets;
    hsize_t features, label_rows, columns;
    const char *left_out;
    double spoiled_feature, spoiled_label; /* go into the last jet */
    bool is_flat, has_text_labels;
} layout;

/* Jet j has j % 7 particles. */
static double feature_of(hsize_t jet, hsize_t slot, hsize_t feature)
{
    return slot < jet % (SLOTS + 1) ? (double)(1000 * jet + 20 * slot + feature + 1) : 0;
}

/* Compressed, and in float64 of the other byte order. */
static void write_dataset(hid_t file, const char *name, int rank, const hsize_t *dims, double *values, bool is_text)
{
    const hid_t space = H5Screate_simple(rank, dims, NULL), plan = H5Pcreate(H5P_DATASET_CREATE);
    assert_true(dims[0] == 0 || (H5Pset_chunk(plan, rank, dims) >= 0 && H5Pset_deflate(plan, 1) >= 0));
    const hid_t id = H5Dcreate2(file, name, is_text ? H5T_C_S1 : H5T_IEEE_F64BE, space, H5P_DEFAULT, plan, H5P_DEFAULT);
    assert_true(is_text || H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    assert_true(H5Dclose(id) >= 0 && H5Pclose(plan) >= 0 && H5Sclose(space) >= 0);
    free(values);
}

static void write_jets(const char *path, layout l)
{
    const hsize_t features = l.features ? l.features : PTK_JET_FEATURES, size = SLOTS * features;
    const hsize_t rows = l.label_rows ? l.label_rows : l.jets, columns = l.columns ? l.columns : COLUMNS;
    double *particles, *labels;
    assert_ok(PTK_ALLOCATE(particles, l.jets * size));
    assert_ok(PTK_ALLOCATE(labels, rows * COLUMNS));
    for (hsize_t i = 0; i < l.jets * size; i++)
        particles[i] = feature_of(l.first + i / size, i / features % SLOTS, i % features);
    for (hsize_t i = 0; i < rows * COLUMNS; i++)
        labels[i] = i % COLUMNS < FIRST_LABEL ? 7 : i % COLUMNS - FIRST_LABEL == (l.first + i / COLUMNS) % 5;
    if (l.jets > 0) {
        particles[l.jets * size - 3] += l.spoiled_feature;
        labels[rows * COLUMNS - 2] += l.spoiled_label;
    }
    assert_ok(ptk_make_parent_folder(path));
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    write_dataset(file, PARTICLES, l.is_flat ? 2 : 3, (hsize_t[]){l.jets, l.is_flat ? size : SLOTS, features},
                  particles, false);
    write_dataset(file, "jets", 2, (hsize_t[]){rows, columns}, labels, l.has_text_labels);
    assert_true(!l.left_out || H5Ldelete(file, l.left_out, H5P_DEFAULT) >= 0);
    assert_true(H5Fclose(file) >= 0);
}

static void check_jet(ptk_jet_set *jets, int64_t index)
{
    ptk_labelled_jet jet;
    assert_ok(ptk_jet_set_read(jets, index, &jet));
    assert_true(jet.count == index % (SLOTS + 1) && jet.label == index % 5);
    for (hsize_t i = 0; i < (hsize_t)jet.count * PTK_JET_FEATURES; i++)
        assert_true(jet.particles[i] == feature_of((hsize_t)index, i / PTK_JET_FEATURES, i % PTK_JET_FEATURES));
}

static void write_split(const char *folder, hsize_t files)
{
    for (hsize_t f = 0, first = 0; f < files; first += f++)
        write_jets(test_text("%s/jetImage_%d_6p.h5", folder, (int)f), (layout){first, .jets = f});
}

static void files_are_read_in_order_and_shuffled_within_the_cache(void **state)
{
    (void)state;
    enum { FILES = 13, JETS = FILES * (FILES - 1) / 2 };
    ptk_jet_set jets;
    int visits[JETS] = {0}, moved = 0;
    write_split("jets", FILES);
    assert_ok(ptk_jet_set_open(&jets, "jets", NULL));
    assert_true(jets.count == JETS && jets.slots == SLOTS && !jets.held_out);
    jets.cache_limit = 0;
    for (int64_t position = 0; position < JETS; position++) {
        const int64_t index = ptk_jet_set_shuffle(&jets, 5, position);
        check_jet(&jets, index);
        assert_int_equal(visits[index]++, 0);
        moved += index != position;
        assert_true(jets.cached_parts <= 5);
    }
    assert_true(moved > JETS / 2);
    ptk_jet_set_close(&jets);
}

static void the_published_folders_are_splits(void **state)
{
    (void)state;
    write_split("hls4ml/train", 6);
    write_split("hls4ml/val", 5);
    assert_outcome(RUN("train jedinet --preset tiny --data hls4ml --out run --steps 3 --batch 4"), 0,
                   "validation after step 3");
    json_t *summary = RUN_FOR_JSON("evaluate --model run --data hls4ml/ --split val --out report");
    assert_int_equal(test_number(summary, "jets"), 10);
    assert_near(test_number(summary, "accuracy"), test_logged("run", 3, "val_accuracy"), 0);
    json_decref(summary);
    summary = RUN_FOR_JSON("inspect hls4ml/val/jetImage_4_6p.h5");
    assert_int_equal(test_number(summary, "particles"), 6 + 0 + 1 + 2);
    json_decref(summary);
    assert_refused("no split 'test'. Give --split one of: train, val", "inspect hls4ml --split test");
}

static void another_layout_is_refused_with_the_datasets_name(void **state)
{
    (void)state;
    static const struct {
        layout flawed;
        const char *message;
    } FLAWS[] = {
        {{.jets = 3, .left_out = PARTICLES}, "a.h5 has no dataset '" PARTICLES "'"},
        {{.jets = 3, .left_out = "jets"}, "a.h5 has no dataset 'jets'"},
        {{.jets = 3, .features = 3}, "'" PARTICLES "' has the shape [3, 6, 3]"},
        {{.jets = 3, .is_flat = true}, "'" PARTICLES "' has the shape [3, 96]"},
        {{.jets = 3, .label_rows = 2}, "'jets' has the shape [2, 59]"},
        {{.jets = 3, .columns = 5}, "'jets' has the shape [3, 5]"},
        {{.jets = 3, .has_text_labels = true}, "'jets' is no array of numbers"},
        {{.jets = 3, .spoiled_label = 1}, "'jets' has no one-hot label for jet 2"},
        {{.jets = 3, .spoiled_feature = NAN},
         "'" PARTICLES "' has NaN or infinity in feature 13 of particle 5 of jet 2"},
        {{.jets = 3, .spoiled_feature = 1e300}, "'" PARTICLES "' has NaN or infinity"},
        {{.jets = 0}, "a.h5 holds no jets"},
    };
    for (int f = 0; f < PTK_COUNT(FLAWS); f++) {
        write_jets("a.h5", FLAWS[f].flawed);
        const outcome got = RUN("train jedinet --preset tiny --data a.h5 --out run%d --steps 1", f);
        assert_outcome(got, 2, FLAWS[f].message);
        assert_null(strstr(got.err, "HDF5-DIAG"));
    }
}

static void a_cut_or_foreign_file_is_refused(void **state)
{
    (void)state;
    write_jets("cut.h5", (layout){.jets = 50});
    assert_int_equal(truncate("cut.h5", (off_t)test_file_size("cut.h5") / 2), 0);
    test_write_text("text.h5", "jets");
    assert_refused("cut.h5 is no HDF5 file, is cut short", "inspect cut.h5");
    assert_refused("text.h5 is no HDF5 file", "inspect text.h5");
    assert_refused("absent.h5 does not exist", "inspect absent.h5");
    assert_refused("events has no .h5 files", "train jedinet --data events --out run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(files_are_read_in_order_and_shuffled_within_the_cache),
        WORKSPACE_TEST(the_published_folders_are_splits),
        WORKSPACE_TEST(another_layout_is_refused_with_the_datasets_name),
        WORKSPACE_TEST(a_cut_or_foreign_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
