/* A child process that stands for a whole job, and what all its ranks print. */
#pragma once

#include "support/testing.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct test_job {
    const char *title;
    FILE *log;
    char *output; /* as of the last call */
    pid_t leader;
    int status; /* once it has ended: the exit status, or 128 plus the signal */
    bool has_ended;
} test_job;

/* Returns twice, as fork does, and true in the child. There a failed assertion aborts, and the network is loopback.
 * `environment` has NAME=value between spaces. */
bool job_fork(test_job *job, const char *title, const char *environment);
/* Fails the test unless `text` is printed `times` times before the job ends. */
void job_await_text(test_job *job, const char *text, int times);
/* Fails the test unless a process of the job ends within `seconds`. */
void job_await_exit_of(test_job *job, pid_t process, double seconds);
/* Returns the status. A job that hangs is ended, and fails the test. */
int job_wait(test_job *job);
void job_release(test_job *job);
/* Waits for a status of 0, and releases the job. */
void job_finish(test_job *job);
/* Ends the job, shows its output and fails the test. */
_Noreturn void job_fail(test_job *job, const char *complaint);

int job_count_text(const test_job *job, const char *text);
void test_sleep(double seconds);
