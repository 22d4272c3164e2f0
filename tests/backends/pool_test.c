/* Tasks keep their books in plain memory where they can, so that ThreadSanitizer sees any missing ordering. */
#include "backends/cpu/pool.h"
#include "support/testing.h"

#include <float.h>
#include <glob.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 128, MAX_TASKS = 5000 };

/* A lost task or wake-up hangs. The alarm turns that into a failure; no result depends on time. */
enum { HANG_SECONDS = 600 };

static ptk_pool *create_pool(int threads)
{
    ptk_pool *pool;
    assert_ok(ptk_pool_create(threads, &pool));
    return pool;
}

typedef struct ledger {
    int threads;
    int visits[MAX_TASKS + 1];
    int tasks_by_thread[MAX_THREADS];
    atomic_bool busy[MAX_THREADS];
    atomic_int bad_indices; /* out of range, or in use by another task */
} ledger;

static void enter_task(const void *context, int64_t task, int thread)
{
    ledger *books = (ledger *)context;
    books->visits[task]++;
    if (thread < 0 || thread >= books->threads ||
        atomic_exchange_explicit(&books->busy[thread], true, memory_order_relaxed)) {
        books->bad_indices++;
        return;
    }
    books->tasks_by_thread[thread]++;
    if (task % 256 == 255)
        sched_yield(); /* lets another thread collide with this one, even on one core */
    atomic_store_explicit(&books->busy[thread], false, memory_order_relaxed);
}

static void assert_each_task_runs_once(ptk_pool *pool, int threads, int count)
{
    static ledger books;
    books.threads = threads;
    memset(books.visits, 0, (size_t)(count + 1) * sizeof books.visits[0]);
    memset(books.tasks_by_thread, 0, sizeof books.tasks_by_thread);
    ptk_pool_run(pool, count, enter_task, &books);
    for (int task = 0; task <= count; task++)
        assert_int_equal(books.visits[task], task < count);
    assert_int_equal(atomic_exchange(&books.bad_indices, 0), 0);
    int total = 0;
    for (int thread = 0; thread < threads; thread++)
        total += books.tasks_by_thread[thread];
    assert_int_equal(total, count);
}

static void each_task_runs_once_on_a_thread_index_of_its_own(void **state)
{
    (void)state;
    const int sizes[] = {1, 2, 5, MAX_THREADS}, counts[] = {0, 1, 2, 4, 5, 6, MAX_TASKS};
    for (int s = 0; s < PTK_COUNT(sizes); s++) {
        ptk_pool *pool = create_pool(sizes[s]);
        for (int c = 0; c < PTK_COUNT(counts); c++)
            assert_each_task_runs_once(pool, sizes[s], counts[c]);
        ptk_pool_destroy(pool);
    }
}

/* Workers that come late for one run meet the next, which has another count. */
static void many_short_runs_do_not_mix(void **state)
{
    (void)state;
    enum { THREADS = 4, RUNS = 50000 };
    ptk_pool *pool = create_pool(THREADS);
    for (int run = 0; run < RUNS; run++)
        assert_each_task_runs_once(pool, THREADS, run % 7);
    ptk_pool_destroy(pool);
}

static void pools_can_close_before_their_threads_have_started(void **state)
{
    (void)state;
    for (int turn = 0; turn < 100; turn++) {
        ptk_pool *pool = create_pool(3);
        assert_each_task_runs_once(pool, 3, turn % 3);
        ptk_pool_destroy(pool);
    }
    ptk_pool_destroy(NULL);
}

static void skip_all_shares(void *context, int count, void (*share)(void *, int), void *argument)
{
    (void)context, (void)count, (void)share, (void)argument;
}

/* So does oneTBB's loop, in a task group where something has thrown. */
static void the_caller_does_what_a_lent_loop_skips(void **state)
{
    (void)state;
    ptk_pool *pool;
    assert_ok(ptk_pool_borrow(3, skip_all_shares, NULL, &pool));
    assert_each_task_runs_once(pool, 3, 10);
    ptk_pool_destroy(pool);
}

static void take_a_ticket(const void *context, int64_t task, int thread)
{
    (void)thread;
    int *tickets = (int *)context;
    tickets[task + 1] = ++tickets[0];
}

static void tasks_start_in_order(void **state)
{
    (void)state;
    int tickets[5] = {0};
    ptk_pool *pool = create_pool(1);
    ptk_pool_run(pool, 4, take_a_ticket, tickets);
    ptk_pool_destroy(pool);
    assert_memory_equal(tickets, ((int[]){4, 1, 2, 3, 4}), sizeof tickets);
}

static bool flushes_subnormal_results(void)
{
    volatile float value = FLT_MIN;
    value = value / 2.0f;
    const float stored = value;
    uint32_t bits;
    memcpy(&bits, &stored, sizeof bits);
    return bits == 0;
}

static bool flushes_subnormal_operands(void)
{
    volatile float value = FLT_TRUE_MIN;
    return value * 0x1p30f == 0.0f;
}

typedef struct meeting {
    int threads;
    atomic_int arrivals;
    bool came[MAX_THREADS], flushed[MAX_THREADS];
} meeting;

static void wait_for_the_others(const void *context, int64_t task, int thread)
{
    (void)task;
    meeting *all = (meeting *)context;
    all->came[thread] = true;
    all->flushed[thread] = flushes_subnormal_results() && flushes_subnormal_operands();
    all->arrivals++;
    while (all->arrivals < all->threads)
        sched_yield();
}

/* Returns only once every thread of the pool has held a task at the same moment. */
static void hold_meeting(ptk_pool *pool, int threads, meeting *all)
{
    *all = (meeting){.threads = threads};
    ptk_pool_run(pool, threads, wait_for_the_others, all);
    for (int thread = 0; thread < threads; thread++)
        assert_true(all->came[thread]);
}

static void all_threads_take_part_even_if_they_outnumber_the_cores(void **state)
{
    (void)state;
    meeting all;
    ptk_pool *pool = create_pool(MAX_THREADS);
    hold_meeting(pool, MAX_THREADS, &all);
    ptk_pool_destroy(pool);
}

/* Those of this process's threads that Linux counts as running or ready to run, the caller among them. */
static int count_runnable_threads(void)
{
    glob_t paths;
    assert_int_equal(glob("/proc/self/task/*/stat", 0, NULL, &paths), 0);
    int runnable = 0;
    for (size_t p = 0; p < paths.gl_pathc; p++) {
        FILE *file = fopen(paths.gl_pathv[p], "re");
        if (!file)
            continue; /* the thread has just ended */
        char state;
        runnable += fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state == 'R';
        fclose(file);
    }
    globfree(&paths);
    return runnable;
}

static void wait_until_the_workers_sleep(void)
{
    while (count_runnable_threads() > 1)
        sched_yield();
}

static void idle_threads_sleep_and_wake_for_work_and_for_closing(void **state)
{
    (void)state;
    enum { THREADS = 4 };
    meeting all;
    ptk_pool *pool = create_pool(THREADS);
    for (int turn = 0; turn < 20; turn++) {
        hold_meeting(pool, THREADS, &all);
        wait_until_the_workers_sleep();
    }
    ptk_pool_destroy(pool);
}

typedef struct first_tasks {
    atomic_int arrivals;
    int64_t of_thread[4];
} first_tasks;

/* Nobody goes on, and so nobody helps, until all have started. */
static void note_first_task(const void *context, int64_t task, int thread)
{
    first_tasks *firsts = (first_tasks *)context;
    if (firsts->of_thread[thread] >= 0)
        return;
    firsts->of_thread[thread] = task;
    firsts->arrivals++;
    while (firsts->arrivals < PTK_COUNT(firsts->of_thread))
        sched_yield();
}

static void each_thread_starts_on_its_own_share(void **state)
{
    (void)state;
    first_tasks firsts = {.of_thread = {-1, -1, -1, -1}};
    ptk_pool *pool = create_pool(PTK_COUNT(firsts.of_thread));
    wait_until_the_workers_sleep();
    ptk_pool_run(pool, 40, note_first_task, &firsts);
    ptk_pool_destroy(pool);
    assert_memory_equal(firsts.of_thread, ((int64_t[]){0, 10, 20, 30}), sizeof firsts.of_thread);
}

static void subnormals_are_flushed_in_tasks_and_only_there(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    for (int threads = 1; threads <= 3; threads++) {
        meeting all;
        ptk_pool *pool = create_pool(threads);
        hold_meeting(pool, threads, &all);
        for (int thread = 0; thread < threads; thread++)
            assert_true(all.flushed[thread]);
        assert_false(flushes_subnormal_results() || flushes_subnormal_operands());
        ptk_pool_destroy(pool);
    }
}

int main(void)
{
    alarm(HANG_SECONDS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_on_a_thread_index_of_its_own),
        cmocka_unit_test(many_short_runs_do_not_mix),
        cmocka_unit_test(pools_can_close_before_their_threads_have_started),
        cmocka_unit_test(the_caller_does_what_a_lent_loop_skips),
        cmocka_unit_test(tasks_start_in_order),
        cmocka_unit_test(each_thread_starts_on_its_own_share),
        cmocka_unit_test(all_threads_take_part_even_if_they_outnumber_the_cores),
        cmocka_unit_test(idle_threads_sleep_and_wake_for_work_and_for_closing),
        cmocka_unit_test(subnormals_are_flushed_in_tasks_and_only_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
