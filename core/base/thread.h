#pragma once

#include "base/status.h"

#include <pthread.h>

/* Starts a thread that takes no signals, so that they reach the program's own threads. */
ptk_status ptk_start_quiet_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
/* A condition whose timed waits go by ptk_seconds(). */
void ptk_condition_init(pthread_cond_t *condition);
/* One wait, which ends at the moment `until` at the latest. */
void ptk_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double until);
