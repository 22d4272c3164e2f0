/* More shards than open files. The events are small, or with PTK_TEST_FULL=1 those of toy:clic. */
#include "small_events.h"
#include "test_dataset.h"
#include "train/recipe.h"
#include "workspace.h"

#include <signal.h>

enum { EVENTS = 20000, SHARDS = 40, OPEN_FILES = 32, BATCH = 25, STEPS = EVENTS / BATCH };

/* The log shows which events each step took, in that it has the sum of their lengths. */
static void assert_visits_each_event_once(const char *run)
{
    static int visits[EVENTS];
    ptk_dataset *data;
    ptk_event event = {0};
    assert_ok(ptk_dataset_open("many", NULL, &data));
    json_t *log = test_read_log(run);
    assert_int_equal(json_array_size(log), STEPS);
    for (int64_t done = 0; done < STEPS; done++) {
        int64_t elements = 0;
        for (int64_t position = done * BATCH; position < (done + 1) * BATCH; position++) {
            const int64_t index = ptk_recipe_sample(&ptk_default_recipe, EVENTS, position);
            assert_ok(ptk_dataset_read(data, index, &event));
            assert_int_equal(visits[index]++, 0);
            elements += event.x.rows;
        }
        assert_int_equal(test_number(json_array_get(log, (size_t)done), "elements"), elements);
    }
    json_decref(log);
    ptk_event_release(&event);
    ptk_dataset_close(data);
}

static void an_epoch_visits_each_event_once_and_resumes_midway(void **state)
{
    (void)state;
    assert_ok(test_is_full() ? test_dataset_write_toy("many", PTK_DETECTOR_CLIC, EVENTS, SHARDS)
                             : test_write_small_events("many", EVENTS, SHARDS));
    const char *train = test_text(
        "train mlpf --data many --batch %d --steps %d --validate-every 300 --json " SMALL_MODEL, BATCH, STEPS);
    const conditions few_files = {.open_files = OPEN_FILES};
    const conditions stopped = {.open_files = OPEN_FILES, .signal = SIGTERM, .signal_after = STEPS / 2};
    assert_outcome(run_program(few_files, test_text("%s --out unbroken", train)), 0, "");
    assert_visits_each_event_once("unbroken");
    assert_outcome(run_program(stopped, test_text("%s --out run", train)), 128 + SIGTERM, "");
    assert_outcome(run_program(few_files, test_text("%s --out run --resume", train)), 0, "resuming");
    assert_same_run("run", "unbroken");
}

int main(void)
{
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(an_epoch_visits_each_event_once_and_resumes_midway)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
