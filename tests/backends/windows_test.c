#include "backends/cpu/backend.h"
#include "base/arithmetic.h"
#include "base/random.h"
#include "hal/address.h"
#include "support/testing.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_SEGMENTS = 30, MOST_LENGTH = 200, SCRATCH_BYTES = 1000 };

/* cmocka's assertions are for the main thread, so windows count their faults. */
typedef struct survey {
    int32_t offsets[MOST_SEGMENTS + 1];
    int64_t segments, longest_segment, most_rows;
    atomic_int visits[MOST_SEGMENTS * MOST_LENGTH], faults;
} survey;

static bool is_boundary(const survey *s, int64_t row)
{
    for (int64_t segment = 0; segment <= s->segments; segment++)
        if (s->offsets[segment] == row)
            return true;
    return false;
}

static ptk_status visit(const void *context, const ptk_window *window)
{
    survey *s = (survey *)context;
    memset(ptk_view_address(window->scratch), 0xff, SCRATCH_BYTES); /* which must not reach the offsets */
    const int32_t *offsets = ptk_view_address(window->offsets);
    const int64_t first = window->first_row, live = offsets[window->segments];
    s->faults += offsets[0] != 0 || window->rows != ptk_max(1, live) || window->rows > s->most_rows;
    s->faults += !s->longest_segment && window->segments != s->segments;
    for (int64_t segment = 0; segment < window->segments; segment++) {
        const int64_t begin = first + offsets[segment], end = first + offsets[segment + 1];
        s->faults += s->longest_segment && (!is_boundary(s, begin) || !is_boundary(s, end));
        for (int64_t row = begin; row < end; row++) {
            s->visits[row]++;
            s->faults += s->longest_segment ? row > begin && is_boundary(s, row)
                                            : row < s->offsets[segment] || row >= s->offsets[segment + 1];
        }
    }
    return PTK_OK;
}

static ptk_status run_survey(survey *s, int threads)
{
    ptk_device *device;
    ptk_queue *queue;
    assert_ok(ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = threads}, &device));
    assert_ok(ptk_queue_create(device, &queue));
    s->most_rows = ptk_count_window_rows(device, s->longest_segment);
    ptk_buffer offsets = ptk_buffer_wrap(device, PTK_MEMORY_DEVICE, s->offsets, sizeof s->offsets);
    const ptk_status status = ptk_run_windows(
        queue, &(ptk_windowed_work){{&offsets, 0}, s->segments, s->longest_segment, SCRATCH_BYTES, visit, s});
    ptk_queue_destroy(queue);
    ptk_device_close(device);
    return status;
}

static void each_live_row_lies_in_one_window_and_keeps_its_segment(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        const int64_t longest = 1 + (int64_t)ptk_random_below(&random, MOST_LENGTH);
        survey s = {.segments = 1 + (int64_t)ptk_random_below(&random, MOST_SEGMENTS),
                    .longest_segment = seed % 2 ? longest : 0};
        for (int64_t segment = 0; segment < s.segments; segment++) {
            const int64_t length = (int64_t)ptk_random_below(&random, (uint64_t)(2 * longest)) - longest / 2;
            s.offsets[segment + 1] = s.offsets[segment] + (int32_t)ptk_max(0, ptk_min(longest, length));
        }
        assert_ok(run_survey(&s, 1 + (int)(seed % 7)));
        assert_int_equal(s.faults, 0);
        for (int row = 0; row < PTK_COUNT(s.visits); row++)
            assert_int_equal(s.visits[row], row < s.offsets[s.segments]);
    }
}

static void a_segment_that_is_longer_than_promised_is_refused(void **state)
{
    (void)state;
    survey s = {.offsets = {0, 8, 1000}, .segments = 2, .longest_segment = 8};
    assert_fails(run_survey(&s, 2), PTK_ERR_ARGUMENT, "segment 1 has more than 8 rows");
    assert_int_equal(s.visits[0], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_live_row_lies_in_one_window_and_keeps_its_segment),
        cmocka_unit_test(a_segment_that_is_longer_than_promised_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
