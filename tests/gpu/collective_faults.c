/* What the ranks are told when a rank, its driver or its NCCL fails. It needs the emulator. */
#include "collective_faults.h"

#include "backends/registry.h"
#include "base/clock.h"
#include "collectives/provider.h"
#include "device_rank.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, VICTIM = 1, COUNT = 1 << 16, MOST_ROUNDS = 1000 };
/* The deadline, and what a busy machine may add to it. */
static const double LATEST_SECONDS = 2.0 + 8.0;
#define TOLD_TEXT "was told: "

typedef struct fault {
    const char *provider;
    const char *variable, *value; /* in the victim's environment; without them it is killed within an allreduce */
    const char *reason;
} fault;

static void die_within(const device_rank *self, const ptk_operation *operation)
{
    ptk_request *request;
    assert_ok(ptk_comm_start(self->comm, operation, &request));
    raise(SIGKILL);
}

static void check_told(const device_rank *self, const fault *f, ptk_status status)
{
    const char *message = test_text("%s", ptk_error_message());
    printf("rank %d " TOLD_TEXT "%s\n", self->rank, message);
    fflush(stdout);
    assert_contains(message, f->reason);
    if (self->rank == VICTIM) {
        assert_true(status == PTK_ERR_DEVICE || status == PTK_ERR_PEER);
        return;
    }
    assert_int_equal(status, PTK_ERR_PEER);
    for (int rank = 0; rank < RANKS; rank++)
        assert_int_equal(strstr(message, test_text("rank %d", rank)) != NULL, rank == VICTIM);
}

static ptk_status join(device_rank *self, ptk_comm_options options, const fault *f)
{
    if (options.rank == VICTIM && f->variable)
        setenv(f->variable, f->value, true);
    return join_with_device(self, options, test_text("provider=%s", f->provider));
}

static void suffer(ptk_comm_options options, const void *argument)
{
    const fault *f = argument;
    device_rank self;
    ptk_status status = join(&self, options, f);
    assert_ok(status);
    const ptk_operation sum = device_allreduce(&self, PTK_FLOAT32, COUNT);
    double start = 0;
    for (int round = 0; round < MOST_ROUNDS && status == PTK_OK; round++) {
        if (round == 1)
            assert_ok(ptk_comm_set(self.comm, "timeout", "2"));
        if (round == 2 && self.rank == VICTIM && !f->variable)
            die_within(&self, &sum);
        start = ptk_seconds();
        status = ptk_comm_run(self.comm, &sum);
    }
    check_told(&self, f, status);
    assert_true(self.rank == VICTIM || strstr(ptk_error_message(), "allreduce"));
    assert_int_not_equal(ptk_barrier(self.comm), PTK_OK);
    leave_with_device(&self);
    assert_true(ptk_seconds() - start < LATEST_SECONDS);
}

static void all_ranks_learn_of(void **state)
{
    const fault *f = *state;
    test_job job;
    start_forked_ranks(&job, RANKS, DEVICE_RANK_ENVIRONMENT, suffer, f);
    if (job_wait(&job) != (f->variable ? 0 : 128 + SIGKILL) || job_count_text(&job, TOLD_TEXT) != RANKS - !f->variable)
        job_fail(&job, test_text("it ended with status %d", job.status));
    job_release(&job);
}

/* Under nccl that is an error on every rank. Under auto they all go without it, and say why. */
static void lack_nccl(ptk_comm_options options, const void *argument)
{
    const fault *f = argument;
    device_rank self;
    ptk_status status = join(&self, options, f);
    const char *reason = self.rank == VICTIM || !f->variable ? f->reason : "on rank 1";
    if (strcmp(f->provider, "nccl") == 0) {
        assert_int_not_equal(status, PTK_OK);
        assert_contains(ptk_error_message(), reason);
    } else {
        assert_ok(status);
        assert_contains(variable_text(self.comm, "choice"), reason);
        run_device_trial(&self, &(trial){.what = {.kind = PTK_ALLREDUCE, .count = COUNT}, .algorithm = "auto"},
                         BLOCKING);
        assert_true(variable_number(self.comm, "native_operations") == 0);
    }
    leave_with_device(&self);
}

static void one_rank_cannot_use_nccl(void **state)
{
    run_forked_ranks(RANKS, DEVICE_RANK_ENVIRONMENT "PTK_TIMEOUT=20", lack_nccl, *state);
}

static void two_ranks_share_a_gpu(void **state)
{
    run_forked_ranks(2, "PTK_EMULATOR_NCCL=exclusive PTK_TIMEOUT=20", lack_nccl, *state);
}

#define CASE(test, provider, variable, value, reason)                                        \
    ((struct CMUnitTest){test_text("%s: %s, %s", #test, provider, reason), test, NULL, NULL, \
                         &(fault){provider, variable, value, reason}})
#define FAILING(provider, call, reason) CASE(all_ranks_learn_of, provider, "PTK_EMULATOR_FAIL", call, reason)

int run_collective_faults(void)
{
    const char *query = strcmp(ptk_accelerator_collectives()->name, "NCCL") == 0 ? "cuEventQuery" : "hipEventQuery";
    const struct CMUnitTest tests[] = {
        CASE(all_ranks_learn_of, "nccl", NULL, NULL, "rank 1"),
        CASE(all_ranks_learn_of, "ucx", NULL, NULL, "rank 1"),
        FAILING("ucx", test_text("%s:20:700", query), "illegal memory access"),
        FAILING("nccl", test_text("%s:20:214", query), "ECC error"),
        FAILING("nccl", "ncclAllReduce:3:2", "unhandled system error"),
        CASE(one_rank_cannot_use_nccl, "nccl", "PTK_EMULATOR_NCCL", "absent", "cannot be loaded"),
        CASE(one_rank_cannot_use_nccl, "auto", "PTK_EMULATOR_NCCL", "absent", "cannot be loaded"),
        CASE(one_rank_cannot_use_nccl, "nccl", "PTK_EMULATOR_FAIL", "ncclCommInitRankConfig:1:2", "system error"),
        CASE(two_ranks_share_a_gpu, "nccl", NULL, NULL, "two ranks on one GPU"),
        CASE(two_ranks_share_a_gpu, "auto", NULL, NULL, "two ranks on one GPU"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
