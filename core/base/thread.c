#include "base/thread.h"

#include "base/clock.h"

#include <signal.h>
#include <string.h>

ptk_status ptk_start_quiet_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return ptk_fail(PTK_ERR_SYSTEM, "cannot start the thread %s: %s. Raise `ulimit -u`", name, strerror(error));
    pthread_setname_np(*thread, name);
    return PTK_OK;
}

void ptk_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void ptk_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double until)
{
    const struct timespec moment = ptk_timespec(until);
    pthread_cond_timedwait(condition, lock, &moment);
}
