/* Many files as one dataset: splits, order, and what is kept in memory. */
#include "base/random.h"
#include "io/ranges.h"
#include "io/window_order.h"
#include "mlpf/data/parquet_files.h"
#include "test_dataset.h"
#include "test_files.h"
#include "test_parquet_events.h"

#include <unistd.h>

enum { EVENTS_PER_FILE = 3 };

static const char *file_path(const char *folder, int file)
{
    return test_text("%s/job_%03d.parquet", folder, file);
}

/* Each event has one cluster, and its number as genmet. */
static void write_file(const char *folder, int file, const char *cluster)
{
    const int first = file * EVENTS_PER_FILE;
    const char *text = test_text("{'X_track': [[], [], []], 'ytarget_track': [[], [], []], 'genmet': [%d, %d, %d],"
                                 " 'X_cluster': [[%s], [%s], [%s]], 'ytarget_cluster': [[%s], [%s], [%s]]}",
                                 first, first + 1, first + 2, cluster, cluster, cluster, cluster, cluster, cluster);
    test_write_parquet(file_path(folder, file), test_in_one_row(test_parse_columns(text)), (test_style){0});
}

static const char *write_folder(int files)
{
    const char *folder = test_scratch_folder();
    for (int file = files - 1; file >= 0; file--)
        write_file(folder, file, "[22, 1, 1, 1, 1, 1, 1]");
    return folder;
}

static int64_t number_of(ptk_dataset *dataset, int64_t index)
{
    ptk_event event = {0};
    assert_ok(ptk_dataset_read(dataset, index, &event));
    const int64_t number = (int64_t)event.genmet;
    ptk_event_release(&event);
    return number;
}

static void assert_split_has_files(const char *folder, const char *split, int first, int end)
{
    ptk_dataset *dataset;
    assert_ok(ptk_dataset_open(folder, split, &dataset));
    assert_int_equal(dataset->shards, end - first);
    assert_int_equal(dataset->events, (end - first) * EVENTS_PER_FILE);
    for (int64_t index = 0; index < dataset->events; index++)
        assert_int_equal(number_of(dataset, index), first * EVENTS_PER_FILE + index);
    ptk_dataset_close(dataset);
}

static void the_last_tenth_of_ten_or_more_files_is_for_testing(void **state)
{
    (void)state;
    const char *folder = write_folder(9);
    test_write_text(test_text("%s/_metadata.parquet", folder), "");
    test_write_text(test_text("%s/job.log", folder), "");
    assert_split_has_files(folder, NULL, 0, 9);
    ptk_dataset *dataset;
    assert_fails(ptk_dataset_open(folder, "test", &dataset), PTK_ERR_ARGUMENT, "choose one of: train, all");
    assert_split_has_files(write_folder(10), "test", 9, 10);
    folder = write_folder(11);
    assert_split_has_files(folder, NULL, 0, 9);
    assert_split_has_files(folder, "test", 9, 11);
    assert_split_has_files(folder, "all", 0, 11);
}

static void the_path_tells_the_detector(void **state)
{
    (void)state;
    assert_true(ptk_path_suggests_cld("/data/clic/CLD_o2_v05/reco_1.parquet"));
    assert_false(ptk_path_suggests_cld("/data/cld/clic_edm4hep/reco_1.parquet"));
    assert_false(ptk_path_suggests_cld("/home/mcld/cldr.parquet"));
    const char *folder = write_folder(1);
    test_copy_file(file_path(folder, 0), test_text("%s/cld_1.parquet", folder));
    ptk_dataset *dataset;
    assert_ok(ptk_dataset_open(folder, NULL, &dataset));
    assert_int_equal(dataset->detector, PTK_DETECTOR_CLD);
    ptk_dataset_close(dataset);
}

static void a_bad_file_is_named_or_left_out(void **state)
{
    (void)state;
    const char *folder = write_folder(3);
    const uint64_t fingerprint = test_dataset_fingerprint(folder, NULL);
    assert_int_equal(test_dataset_fingerprint(write_folder(3), NULL), fingerprint);
    ptk_dataset *dataset;
    assert_ok(ptk_dataset_open(folder, NULL, &dataset));
    write_file(folder, 1, "[22, 1, 1, 1, 1, 1, 1, 1]");
    assert_fails(ptk_dataset_read(dataset, EVENTS_PER_FILE, &(ptk_event){0}), PTK_ERR_INPUT, "001.parquet has changed");
    assert_int_equal(number_of(dataset, 0), 0);
    ptk_dataset_close(dataset);
    assert_fails(test_read_events(folder), PTK_ERR_INPUT,
                 "001.parquet: 'X_cluster' has 8 columns, but the events before it have 7");

    assert_int_equal(truncate(file_path(folder, 1), 100), 0);
    assert_fails(test_read_events(folder), PTK_ERR_INPUT, "001.parquet is damaged: it is truncated");
    assert_ok(ptk_dataset_open_with(folder, NULL, (ptk_dataset_options){.partial = true}, &dataset));
    assert_true(dataset->shards == 2 && dataset->shards_left_out == 1 && dataset->fingerprint != fingerprint);
    assert_int_equal(number_of(dataset, EVENTS_PER_FILE), 2 * EVENTS_PER_FILE);
    ptk_dataset_close(dataset);
}

/* A file is removed as soon as it has been read from, so it cannot be decoded twice. */
static void a_shuffled_epoch_decodes_each_file_once(void **state)
{
    (void)state;
    enum { FILES = 150, EVENTS = FILES * EVENTS_PER_FILE };
    const char *folder = write_folder(FILES);
    ptk_dataset *dataset;
    assert_ok(ptk_dataset_open(folder, "all", &dataset));
    int visits[EVENTS] = {0};
    for (int64_t position = 0; position < EVENTS; position++) {
        const int64_t index = dataset->shuffle(dataset, 7, position);
        assert_int_equal(number_of(dataset, index), index);
        assert_int_equal(visits[index]++, 0);
        unlink(file_path(folder, (int)index / EVENTS_PER_FILE));
    }
    /* Nor were they all kept. */
    assert_fails(ptk_dataset_read(dataset, dataset->shuffle(dataset, 7, 0), &(ptk_event){0}), PTK_ERR_INPUT,
                 "cannot read");
    ptk_dataset_close(dataset);
}

static void reading_in_order_keeps_one_file(void **state)
{
    (void)state;
    const char *folder = write_folder(2);
    ptk_dataset *dataset;
    assert_ok(ptk_dataset_open(folder, NULL, &dataset));
    for (int64_t index = 0; index < dataset->events; index++)
        number_of(dataset, index);
    assert_int_equal(unlink(file_path(folder, 0)), 0);
    assert_fails(ptk_dataset_read(dataset, 0, &(ptk_event){0}), PTK_ERR_INPUT, "cannot read");
    ptk_dataset_close(dataset);
}

static void check_order(ptk_window_order *order, uint64_t key)
{
    enum { MOST_EVENTS = 1000 };
    const int64_t events = order->starts[order->parts];
    int visits[MOST_EVENTS] = {0}, reads[MOST_EVENTS] = {0};
    int64_t begun = 0, most_begun = 0, as_in_next_epoch = 0;
    for (int64_t position = 0; position < events; position++) {
        const int64_t index = ptk_window_order_at(order, key, position);
        assert_in_range(index, 0, events - 1);
        assert_int_equal(visits[index]++, 0);
        if (order->parts <= order->window)
            assert_int_equal(index, ptk_permute(key, (uint64_t)events, (uint64_t)position));
        const int64_t part = ptk_find_range(order->starts, order->parts, index);
        most_begun = ptk_max(most_begun, begun += reads[part]++ == 0);
        begun -= reads[part] == order->starts[part + 1] - order->starts[part];
        as_in_next_epoch += index == ptk_window_order_at(order, key + 1, position);
    }
    assert_in_range(most_begun, order->parts > 10 && order->window > 1 ? 2 : 1, order->window);
    assert_in_range(as_in_next_epoch, 0, 15);
}

static void windows_mix_a_few_parts_at_a_time(void **state)
{
    (void)state;
    for (uint64_t trial = 0; trial < 100; trial++) {
        ptk_random random = ptk_random_stream(2, trial);
        int64_t starts[41] = {0};
        const int64_t parts = 1 + (int64_t)ptk_random_below(&random, PTK_COUNT(starts) - 1);
        for (int64_t part = 0; part < parts; part++)
            starts[part + 1] = starts[part] + 1 + (int64_t)ptk_random_below(&random, 20);
        ptk_window_order order;
        assert_ok(ptk_window_order_start(&order, starts, parts, 1 + (int64_t)ptk_random_below(&random, 8)));
        check_order(&order, trial);
        ptk_window_order_release(&order);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_tenth_of_ten_or_more_files_is_for_testing),
        cmocka_unit_test(the_path_tells_the_detector),
        cmocka_unit_test(a_bad_file_is_named_or_left_out),
        cmocka_unit_test(a_shuffled_epoch_decodes_each_file_once),
        cmocka_unit_test(reading_in_order_keeps_one_file),
        cmocka_unit_test(windows_mix_a_few_parts_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
