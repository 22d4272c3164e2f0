#include "backends/cpu/backend.h"
#include "backends/cpu/memo.h"
#include "support/testing.h"

#include <stdatomic.h>

enum { KEYS = 20, THREADS = 4 };

static ptk_device *device;
static ptk_queue *queue;
static ptk_buffer *source;
static ptk_pool *pool;
static atomic_int derivations;

static int set_up(void **state)
{
    (void)state;
    derivations = 0;
    assert_ok(ptk_pool_create(THREADS, &pool));
    assert_ok(ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = 1}, &device));
    assert_ok(ptk_queue_create(device, &queue));
    assert_ok(ptk_buffer_create_zeros(queue, 64, &source));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    ptk_buffer_destroy(source);
    ptk_pool_destroy(pool);
    ptk_queue_destroy(queue);
    ptk_device_close(device);
    return 0;
}

static void number_it(const void *job, float *to)
{
    (void)job;
    *to = (float)++derivations;
}

/* Which derivation the memo is from, or 0 if there is none. */
static int recall(size_t offset, int64_t key)
{
    float *memo;
    const ptk_memo_request request = {{source, offset}, {[PTK_MEMO_KEY_WORDS - 1] = key}, 1, number_it, NULL};
    return ptk_recall(pool, &request, &memo) == PTK_OK && memo ? (int)*memo : 0;
}

static void a_memo_lasts_while_its_source_is_settled(void **state)
{
    (void)state;
    assert_int_equal(recall(0, 0), 0);
    ptk_buffer_settle(source);
    for (int again = 0; again < 2; again++) {
        assert_int_equal(recall(0, 0), 1);
        assert_int_equal(recall(4, 0), 2);
        assert_int_equal(recall(0, 1), 3);
    }
    ptk_buffer_unsettle(source);
    assert_int_equal(recall(0, 0), 0);
    ptk_buffer_settle(source);
    assert_int_equal(recall(0, 0), 4);
}

static void a_copy_or_a_fill_unsettles_but_a_read_does_not(void **state)
{
    (void)state;
    float value;
    ptk_buffer_settle(source);
    assert_ok(ptk_download(queue, &value, (ptk_view){source, 0}, sizeof value));
    assert_int_equal(recall(0, 0), 1);
    assert_ok(ptk_upload(queue, (ptk_view){source, 8}, &value, sizeof value));
    assert_int_equal(recall(0, 0), 0);
    ptk_buffer_settle(source);
    assert_ok(ptk_fill_zero(queue, (ptk_view){source, 8}, sizeof value));
    assert_int_equal(recall(0, 0), 0);
}

static void recall_all(const void *context, int64_t task, int thread)
{
    (void)thread;
    int(*seen)[KEYS] = (int(*)[KEYS])context;
    for (int key = 0; key < KEYS; key++)
        seen[task][key] = recall(0, key);
}

static void threads_share_one_derivation(void **state)
{
    (void)state;
    int seen[THREADS][KEYS];
    ptk_buffer_settle(source);
    ptk_pool_run(pool, THREADS, recall_all, seen);
    assert_int_equal(derivations, KEYS);
    for (int task = 1; task < THREADS; task++)
        assert_memory_equal(seen[task], seen[0], sizeof seen[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_memo_lasts_while_its_source_is_settled, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_copy_or_a_fill_unsettles_but_a_read_does_not, set_up, tear_down),
        cmocka_unit_test_setup_teardown(threads_share_one_derivation, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
