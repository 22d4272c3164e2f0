#include "test_runs.h"
#include "train/metrics.h"

#define LINE(step) "{\"step\": " #step "}\n"

static void assert_continues(const char *before, int64_t last_step, const char *after)
{
    const char *run = test_scratch_folder();
    const ptk_path path = ptk_run_path(run, PTK_RUN_METRICS);
    test_write_text(path.text, before);
    ptk_metrics metrics = {0};
    json_t *line = json_pack("{s:I}", "step", (json_int_t)last_step + 1);
    assert_ok(ptk_metrics_open(&metrics, run, last_step));
    assert_ok(ptk_metrics_append(&metrics, line));
    char *text = test_read_file(path.text, NULL);
    assert_string_equal(text, after);
    free(text);
    json_decref(line);
    ptk_metrics_close(&metrics);
}

static void steps_after_the_checkpoint_are_dropped(void **state)
{
    (void)state;
    assert_continues(LINE(1) LINE(2) LINE(3), 3, LINE(1) LINE(2) LINE(3) LINE(4));
    assert_continues(LINE(1) LINE(2) LINE(3), 1, LINE(1) LINE(2));
    assert_continues(LINE(1) LINE(2) LINE(3), 0, LINE(1));
}

static void a_line_cut_short_is_dropped(void **state)
{
    (void)state;
    assert_continues(LINE(1) "{\"ste", 1, LINE(1) LINE(2));
}

/* What was not synced before a power cut can come back as anything. */
static void damaged_lines_after_the_checkpoint_are_dropped(void **state)
{
    (void)state;
    assert_continues(LINE(1) "ss\": 0.5}\n" LINE(3), 1, LINE(1) LINE(2));
}

static void a_damaged_line_before_the_checkpoint_costs_no_others(void **state)
{
    (void)state;
    assert_continues(LINE(1) "?\n" LINE(3), 3, LINE(1) "?\n" LINE(3) LINE(4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_after_the_checkpoint_are_dropped),
        cmocka_unit_test(a_line_cut_short_is_dropped),
        cmocka_unit_test(damaged_lines_after_the_checkpoint_are_dropped),
        cmocka_unit_test(a_damaged_line_before_the_checkpoint_costs_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
