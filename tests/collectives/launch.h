/* Starts the checks of checks/ on the ranks of a job. */
#pragma once

#include "checks/checks.h"

/* PTK_TEST_MPIRUN and PTK_TEST_HYDRA name other launchers than those on PATH. */
typedef enum launcher { FORKED, OPEN_MPI, OPEN_MPI_SPARING_SURVIVORS, HYDRA } launcher;

/* How a job starts, and what carries its messages. */
typedef struct carrier {
    const char *environment;
    const char *facts; /* checks that it is so */
    launcher launcher;
    bool needs_ucx;
} carrier;

extern const carrier forked_shm, forked_tcp, mpirun_shm, mpirun_tcp, hydra_shm, open_mpi, mpich;

/* Skips the test where the machine or the build lacks what the carrier needs, or with CI=true fails it. */
void require_carrier(const carrier *way);
void start_checks(test_job *job, const carrier *way, int size, const char *environment, const char *checks);
/* Fails the test unless every rank passes, and the job ends with status 0. It releases the job. */
void finish_checks(test_job *job, int size);
/* With PTK_TEST_VERBOSE set, prints what the ranks of a job that passed have said. */
void show_if_verbose(const test_job *job);
void run_job(const carrier *way, int size, const char *environment, const char *checks);
/* The job must fail to start, with `text` in the message. */
void assert_refuses_to_start(const carrier *way, int size, const char *environment, const char *text);

/* The sweep's size for routine runs, which is smaller under a sanitizer. A full run takes four times as many. */
const char *cases(int routine);
/* As the argument of a test program, a pattern picks tests by name. */
void pick_tests(int count, char **arguments);
