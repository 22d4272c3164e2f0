#include "collectives/launch/guard.h"

#include "base/clock.h"
#include "support/testing.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>

static sem_t entered, released, returned;

static ptk_status note_thread(void *thread)
{
    *(pthread_t *)thread = pthread_self();
    return PTK_OK;
}

static ptk_status refuse(void *number)
{
    return ptk_fail(PTK_ERR_INPUT, "refused %d", *(int *)number);
}

static ptk_status stall(void *number)
{
    sem_post(&entered);
    sem_wait(&released);
    *(int *)number = 1;
    sem_post(&returned);
    return PTK_OK;
}

/* On a busy machine the deadline may pass before the call has begun, and then it never does. */
static void abandon_a_call(ptk_guard *guard, int *number)
{
    do {
        const double start = ptk_seconds();
        assert_fails(ptk_guard_run(guard, "the stall", stall, number, sizeof *number, 0.05), PTK_ERR_PEER,
                     "the stall did not end within 0.05 s");
        assert_contains(ptk_error_message(), "PTK_TIMEOUT");
        assert_true(ptk_seconds() - start >= 0.05);
    } while (sem_trywait(&entered) != 0);
}

static void calls_share_one_thread_and_return_their_results(void **state)
{
    (void)state;
    ptk_guard *guard;
    pthread_t first = pthread_self(), second = first;
    int number = 7;
    assert_ok(ptk_guard_create(&guard));
    assert_ok(ptk_guard_run(guard, "first", note_thread, &first, sizeof first, 60));
    assert_fails(ptk_guard_run(guard, "refusal", refuse, &number, sizeof number, 60), PTK_ERR_INPUT, "refused 7");
    assert_ok(ptk_guard_run(guard, "second", note_thread, &second, sizeof second, INFINITY));
    assert_true(pthread_equal(first, second));
    assert_false(pthread_equal(first, pthread_self()));
    ptk_guard_destroy(guard);
}

static void a_late_call_holds_up_the_next_and_leaves_its_arguments_alone(void **state)
{
    (void)state;
    ptk_guard *guard;
    int number = 0;
    assert_ok(ptk_guard_create(&guard));
    abandon_a_call(guard, &number);
    assert_fails(ptk_guard_run(guard, "the next", refuse, &number, sizeof number, 0.01), PTK_ERR_PEER, "the next");
    sem_post(&released);
    sem_wait(&returned);
    assert_fails(ptk_guard_run(guard, "the next", refuse, &number, sizeof number, 60), PTK_ERR_INPUT, "refused 0");
    ptk_guard_destroy(guard);
}

static void destroying_does_not_wait_for_a_late_call(void **state)
{
    (void)state;
    ptk_guard *guard;
    int number = 0;
    assert_ok(ptk_guard_create(&guard));
    abandon_a_call(guard, &number);
    ptk_guard_destroy(guard);
    sem_post(&released);
    sem_wait(&returned);
    assert_int_equal(number, 0);
}

int main(void)
{
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    sem_init(&returned, 0, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_share_one_thread_and_return_their_results),
        cmocka_unit_test(destroying_does_not_wait_for_a_late_call),
        cmocka_unit_test(a_late_call_holds_up_the_next_and_leaves_its_arguments_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
