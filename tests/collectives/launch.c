#include "launch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UCX_FACT "fact=transport:UCX "
#define OVER_TCP "PTK_PROVIDER=ucx UCX_TLS=tcp"

const carrier forked_shm = {"", UCX_FACT "fact=launcher:embedded", FORKED, true};
const carrier forked_tcp = {OVER_TCP, UCX_FACT "fact=launcher:embedded", FORKED, true};
const carrier mpirun_shm = {"", UCX_FACT "fact=launcher:PMIx", OPEN_MPI, true};
const carrier mpirun_tcp = {OVER_TCP, UCX_FACT "fact=launcher:PMIx", OPEN_MPI, true};
const carrier hydra_shm = {"", UCX_FACT "fact=launcher:PMI-1", HYDRA, true};
const carrier open_mpi = {"PTK_PROVIDER=mpi", "fact=transport:Open", OPEN_MPI, false};
const carrier mpich = {"PTK_PROVIDER=mpi", "fact=transport:PICH", HYDRA, false}; /* or MVAPICH */

/* The launchers' own libraries leak, so only forked ranks are checked for that. */
static const char launched[] = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 LSAN_OPTIONS=detect_leaks=0";

static const char *find_program(const char *name)
{
    char *rest = (char *)test_text("%s", getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":")) {
        const char *path = test_text("%s/%s", folder, name);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static const char *find_launcher(launcher kind)
{
    const char *chosen = getenv(kind == HYDRA ? "PTK_TEST_HYDRA" : "PTK_TEST_MPIRUN");
    if (chosen)
        return chosen;
    if (kind == HYDRA)
        return find_program("mpiexec.hydra");
    /* The plain name may be Hydra's. */
    const char *debians = find_program("mpirun.openmpi");
    return debians || !find_program("ompi_info") ? debians : find_program("mpirun");
}

static void require(bool is_present, const char *what)
{
    const char *ci = getenv("CI");
    if (!is_present && ci && strcmp(ci, "true") == 0)
        test_fail("%s is missing; run ci/setup cpu and configure again", what);
    if (!is_present)
        skip();
}

void require_carrier(const carrier *way)
{
    require(PTK_TEST_HAS_UCX || !way->needs_ucx, "UCX");
    require(PTK_TEST_HAS_PMIX || !strstr(way->facts, "PMIx"), "PMIx");
    require(way->launcher == FORKED || find_launcher(way->launcher), way->launcher == HYDRA ? "Hydra" : "Open MPI");
}

_Noreturn static void become_launcher(launcher kind, int size, const char *checks)
{
    const char *words[16] = {find_launcher(kind), "-n", test_text("%d", size)};
    int count = 3;
    words[count++] = kind == HYDRA ? "-launcher" : "--bind-to";
    words[count++] = kind == HYDRA ? "fork" : "none";
    if (kind != HYDRA)
        words[count++] = "--oversubscribe";
    if (kind == OPEN_MPI_SPARING_SURVIVORS)
        words[count++] = "--enable-recovery";
    words[count++] = PTK_RANK_PROGRAM;
    words[count] = checks;
    if (words[0])
        execv(words[0], (char *const *)words);
    test_fail("cannot run the launcher");
}

void start_checks(test_job *job, const carrier *way, int size, const char *environment, const char *checks)
{
    require_carrier(way);
    /* One rank has no transport. */
    checks = test_text("size=%d %s %s", size, size > 1 ? way->facts : "", checks);
    /* A job that hangs then says where, before the test gives up on it. */
    environment = test_text("PTK_TIMEOUT=100 %s %s", way->environment, environment);
    if (way->launcher == FORKED) {
        start_forked_ranks(job, size, environment, run_checks, checks);
        job->title = test_text("%s %s", job->title, checks);
        return;
    }
    /* Two of Open MPI's launchers that start together race to make the same folder, and a job that fails leaves
     * Open MPI's segments behind. */
    const char *folder = test_scratch_folder();
    if (job_fork(job, test_text("%s %s", find_launcher(way->launcher), checks),
                 test_text("%s %s TMPDIR=%s OMPI_MCA_btl_vader_backing_directory=%s", environment, launched, folder,
                           folder)))
        become_launcher(way->launcher, size, checks);
}

void show_if_verbose(const test_job *job)
{
    if (getenv("PTK_TEST_VERBOSE"))
        printf("%s\n%s", job->title, job->output);
}

void finish_checks(test_job *job, int size)
{
    job_await_text(job, PASSED_TEXT, size);
    show_if_verbose(job);
    job_finish(job);
}

void run_job(const carrier *way, int size, const char *environment, const char *checks)
{
    test_job job;
    start_checks(&job, way, size, environment, checks);
    finish_checks(&job, size);
}

void assert_refuses_to_start(const carrier *way, int size, const char *environment, const char *text)
{
    test_job job;
    start_checks(&job, way, size, environment, "");
    job_await_text(&job, REFUSED_TEXT, 1);
    if (job_wait(&job) == 0 || job_count_text(&job, PASSED_TEXT) > 0 || !strstr(strstr(job.output, REFUSED_TEXT), text))
        job_fail(&job, test_text("it should have refused to start, naming %s", text));
    job_release(&job);
}

const char *cases(int routine)
{
    const int unsanitized = test_is_full() ? 4 * routine : routine;
    return test_text("%d", PTK_TEST_IS_SANITIZED ? (unsanitized + 3) / 4 : unsanitized);
}

void pick_tests(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
}
