/* Listings that break off, at each of their entries in turn, under all that chooses files by them. */
#include "io/folder.h"
#include "mlperf/data/listing.h"
#include "mlpf/data/parquet_files.h"
#include "mlpf/upstream/parts.h"
#include "test_files.h"

#include <errno.h>
#include <string.h>

enum { FILES = 3, READS = FILES + 3 /* with ".", ".." and the end */ };

static int reads_until_failure = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
struct dirent64 *__real_readdir64(DIR *entries);
struct dirent64 *__wrap_readdir64(DIR *entries);

struct dirent64 *__wrap_readdir64(DIR *entries)
{
    if (reads_until_failure < 0 || reads_until_failure-- > 0)
        return __real_readdir64(entries);
    errno = EIO;
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Gives a new folder, whose `inner` has files with the numbers 1 to FILES between `prefix` and `ending`. */
static const char *folder_with(const char *inner, const char *prefix, const char *ending)
{
    const char *root = test_scratch_folder();
    assert_ok(ptk_make_folder(test_text("%s/%s", root, inner)));
    for (int number = 1; number <= FILES; number++)
        test_write_text(test_text("%s/%s/%s%d%s", root, inner, prefix, number, ending), "");
    return root;
}

/* `use` checks its result if it succeeds. */
static void assert_whole_or_refused(ptk_status (*use)(const char *root), const char *root, ptk_status refusal)
{
    for (int reads = 0; reads < READS; reads++) {
        reads_until_failure = reads;
        assert_fails(use(root), refusal, test_text("cannot list %s", root));
        assert_non_null(strstr(ptk_error_message(), "Input/output error"));
    }
    assert_ok(use(root));
}

static ptk_status count_names(const char *path, int *count)
{
    ptk_folder folder = ptk_folder_open(path);
    for (*count = 0; ptk_folder_next(&folder); ++*count)
        errno = ENOSPC; /* what the caller does in between is no failure of the listing */
    assert_null(ptk_folder_next(&folder));
    return ptk_folder_finish(&folder, PTK_OK, PTK_ERR_SYSTEM);
}

static void only_a_folder_has_names(void **state)
{
    (void)state;
    const char *root = folder_with(".", ".", "");
    int count;
    assert_ok(count_names(root, &count));
    assert_int_equal(count, FILES);
    assert_ok(count_names(test_text("%s/.1", root), &count));
    assert_int_equal(count, 0);
    assert_ok(count_names(test_text("%s/absent", root), &count));
    assert_int_equal(count, 0);
    assert_false(ptk_is_empty_folder(test_text("%s/absent", root)));
    assert_fails(count_names(test_text("%s/%0300d", root, 0), &count), PTK_ERR_SYSTEM, "File name too long");
}

static void a_folder_that_cannot_be_listed_is_not_empty(void **state)
{
    (void)state;
    const char *root = folder_with(".", "", "");
    reads_until_failure = 0;
    assert_false(ptk_is_empty_folder(root));
    reads_until_failure = 0;
    assert_fails(ptk_run_check_claimable(root, PTK_RUN_NEW), PTK_ERR_SYSTEM, "cannot list");
}

static ptk_status list_parquet_files(const char *root)
{
    ptk_parquet_files files = {0};
    const ptk_status status = ptk_parquet_files_list(root, &files);
    assert_true(status != PTK_OK || files.count == FILES);
    ptk_parquet_files_release(&files);
    return status;
}

static ptk_status list_samples(const char *root)
{
    ptk_listing listing;
    ptk_crew alone = ptk_crew_of(NULL);
    const ptk_status status = ptk_list_split(&listing, root, false, PTK_COSMOFLOW, &alone);
    assert_true(status != PTK_OK || listing.count == FILES);
    ptk_listing_release(&listing);
    return status;
}

static void a_dataset_is_never_shortened(void **state)
{
    (void)state;
    assert_whole_or_refused(list_parquet_files, folder_with(".", "", ".parquet"), PTK_ERR_INPUT);
    assert_whole_or_refused(list_samples, folder_with("train", "", ".tfrecord"), PTK_ERR_INPUT);
}

static ptk_status find_own_checkpoint(const char *root)
{
    int64_t latest;
    PTK_TRY(ptk_run_find_checkpoint(root, INT64_MAX, &latest));
    assert_int_equal(latest, FILES);
    return PTK_OK;
}

static ptk_status find_upstream_checkpoint(const char *root)
{
    ptk_path latest;
    PTK_TRY(ptk_upstream_find_checkpoint(root, true, &latest));
    assert_string_equal(latest.text, test_text("%s/checkpoint-%d.pth", root, FILES));
    return PTK_OK;
}

static void an_older_checkpoint_never_passes_for_the_latest(void **state)
{
    (void)state;
    assert_whole_or_refused(find_own_checkpoint, folder_with(PTK_RUN_CHECKPOINTS, "step-0000000", ".safetensors"),
                            PTK_ERR_SYSTEM);
    assert_whole_or_refused(find_upstream_checkpoint, folder_with(".", "checkpoint-", ".pth"), PTK_ERR_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_folder_has_names),
        cmocka_unit_test(a_folder_that_cannot_be_listed_is_not_empty),
        cmocka_unit_test(a_dataset_is_never_shortened),
        cmocka_unit_test(an_older_checkpoint_never_passes_for_the_latest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
