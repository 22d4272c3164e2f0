#include "shared_run.h"

#include "backends/registry.h"
#include "ranks/forked.h"
#include "test_runs.h"
#include "toy_run.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ptk_device *open_device(const char *kind, int rank)
{
    int gpus = 0;
    if (strcmp(kind, "gpu") == 0)
        assert_ok(ptk_count_accelerators(&gpus));
    ptk_device *device;
    assert_ok(ptk_open_chosen_device(gpus ? test_text("gpu:%d", rank % gpus) : kind, 1, &device));
    return device;
}

static void die_when_due(void *context, int64_t step)
{
    if (step == ((const shared_run *)context)->killed_at)
        raise(SIGKILL);
}

static void be_rank(ptk_comm_options options, const void *argument)
{
    const shared_run *shared = argument;
    ptk_comm *comm;
    options.device = open_device(shared->device, options.rank);
    assert_ok(ptk_comm_create(&options, &comm));
    ptk_crew crew = ptk_crew_of(comm);
    toy_run run = {options.device, shared->settings, shared->data, shared->folder, die_when_due, (void *)shared, &crew};
    /* The trainer compares the replicas' bits before each checkpoint. */
    if (shared->killed_at)
        assert_fails(toy_train(&run), PTK_ERR_PEER, "rank 0");
    else
        assert_ok(toy_train(&run));
    ptk_comm_destroy(comm);
    ptk_device_close(options.device);
}

const char *shared_train(shared_run run)
{
    run.folder = run.folder ? run.folder : test_scratch_folder();
    test_job job;
    const int timeout = run.killed_at ? 10 : 200; /* a death is only found at the deadline */
    start_forked_ranks(&job, run.ranks, test_text("PTK_TIMEOUT=%d %s", timeout, run.environment ? run.environment : ""),
                       be_rank, &run);
    if (job_wait(&job) != (run.killed_at ? 128 + SIGKILL : 0))
        job_fail(&job, test_text("it ended with status %d, with the settings %s", job.status, run.settings));
    job_release(&job);
    return run.folder;
}

double shared_tolerance(const char *optimiser)
{
    return strcmp(optimiser, "lamb") == 0 ? 5e-5 : 1e-5;
}

static void assert_weights_agree(const char *run, const char *other, double tolerance)
{
    const double difference = test_weight_difference(run, other);
    if (getenv("PTK_TEST_VERBOSE"))
        printf("the weights differ by %.2g\n", difference);
    assert_near(difference, 0, tolerance);
}

void assert_runs_agree(const char *run, const char *other, double tolerance)
{
    assert_weights_agree(run, other, tolerance);
    json_t *log = test_read_log(run), *other_log = test_read_log(other), *line, *value;
    assert_int_equal(json_array_size(log), json_array_size(other_log));
    size_t number;
    const char *key;
    json_array_foreach (log, number, line) {
        json_object_foreach (line, key, value) {
            const json_t *other_line = json_array_get(other_log, number);
            if (json_is_object(value)) { /* Jets can jump where the weights differ by rounding. */
                assert_int_equal(json_object_size(value), json_object_size(json_object_get(other_line, key)));
                continue;
            }
            const double want = test_number(other_line, key);
            assert_near(json_number_value(value), want, json_is_integer(value) ? 0 : 1e-4 * want);
        }
    }
    json_decref(log);
    json_decref(other_log);
}
