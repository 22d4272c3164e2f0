#include "io/file.h"
#include "io/tfds_folder.h"
#include "test_files.h"

#include <stdlib.h>
#include <unistd.h>

static const char *add_dataset(const char *root, const char *relative)
{
    const char *folder = test_text("%s/%s", root, relative);
    assert_ok(ptk_make_folder(folder));
    test_write_text(test_text("%s/" PTK_TFDS_INFO_FILE, folder), "{}");
    return folder;
}

static void the_only_dataset_is_found_from_above(void **state)
{
    (void)state;
    const char *root = test_scratch_folder(), *dataset = add_dataset(root, "tensorflow_datasets/cld/name/1/3.2.0");
    add_dataset(root, ".cache/copy");
    const char *const starts[] = {root, test_text("%s/", root), dataset};
    for (int i = 0; i < PTK_COUNT(starts); i++) {
        char *found;
        assert_ok(ptk_tfds_find_folder(starts[i], &found));
        assert_string_equal(found, dataset);
        free(found);
    }
}

static void several_datasets_are_listed(void **state)
{
    (void)state;
    const char *root = test_scratch_folder();
    char *found;
    add_dataset(root, "qq/10/3.2.0");
    add_dataset(root, "qq/2/3.2.0");
    assert_fails(ptk_tfds_find_folder(root, &found), PTK_ERR_INPUT, "below it: qq/2/3.2.0, qq/10/3.2.0");
    for (int i = 0; i < 20; i++)
        add_dataset(root, test_text("zz%d", i));
    assert_fails(ptk_tfds_find_folder(root, &found), PTK_ERR_INPUT, "holds 22 datasets");
    assert_contains(ptk_error_message(), "zz11 ...");
}

static void a_wrong_place_is_explained(void **state)
{
    (void)state;
    const char *root = test_scratch_folder(), *file = test_text("%s/shard", root);
    char *found;
    assert_fails(ptk_tfds_find_folder(file, &found), PTK_ERR_INPUT, "shard: No such file");
    test_write_text(file, "");
    assert_fails(ptk_tfds_find_folder(file, &found), PTK_ERR_INPUT, "a dataset is a folder");
    assert_fails(ptk_tfds_find_folder(root, &found), PTK_ERR_INPUT, "there is no dataset_info.json");
    assert_null(found);
}

static void loops_of_links_end_the_search(void **state)
{
    (void)state;
    const char *root = test_scratch_folder();
    char *found;
    assert_int_equal(symlink(".", test_text("%s/loop", root)), 0);
    assert_fails(ptk_tfds_find_folder(root, &found), PTK_ERR_INPUT, "there is no dataset_info.json");
    for (int i = 0; i < 9; i++)
        assert_int_equal(symlink(".", test_text("%s/loop%d", root, i)), 0);
    assert_fails(ptk_tfds_find_folder(root, &found), PTK_ERR_INPUT, "more than 10000 folders");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_only_dataset_is_found_from_above),
        cmocka_unit_test(several_datasets_are_listed),
        cmocka_unit_test(a_wrong_place_is_explained),
        cmocka_unit_test(loops_of_links_end_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
