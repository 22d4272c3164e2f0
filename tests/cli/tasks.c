#include "tasks.h"

#include "support/leaks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ON_LOOPBACK "UCX_NET_DEVICES=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo"
/* The launcher's own libraries leak. */
#define LAUNCHED "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 LSAN_OPTIONS=detect_leaks=0"

/* It only ends a job that hangs. Under the sanitizers, training to a target takes minutes on a busy machine. */
#ifdef __SANITIZE_ADDRESS__
enum { JOB_SECONDS = 600 };
#else
enum { JOB_SECONDS = 120 };
#endif

static bool is_on_path(const char *name)
{
    char *rest = (char *)test_text("%s", getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder = strsep(&rest, ":"); folder; folder = strsep(&rest, ":"))
        if (access(test_text("%s/%s", folder, name), X_OK) == 0)
            return true;
    return false;
}

static const char *find_mpirun(void)
{
    const char *chosen = getenv("PTK_TEST_MPIRUN");
    if (chosen)
        return chosen;
    if (is_on_path("mpirun.openmpi"))
        return "mpirun.openmpi";
    /* The plain name may be Hydra's. */
    if (!is_on_path("ompi_info"))
        skip();
    return "mpirun";
}

static const char *set_up_leak_check(void)
{
    const char *path = test_scratch_path("leaks.txt");
    test_write_text(path, TEST_LEAK_SUPPRESSIONS);
    return test_text("ASAN_OPTIONS=" TEST_ASAN_OPTIONS " LSAN_OPTIONS=print_suppressions=0:suppressions=%s", path);
}

static outcome launch(int tasks, const char *environment, const char *wrapper, const char *command)
{
    /* Launchers that start together race to make the same folder. This one does not pause before it ends a job. */
    const char *launcher = tasks == 1
                               ? ""
                               : test_text(LAUNCHED " TMPDIR=%s OMPI_MCA_odls_base_sigkill_timeout=0 timeout %d %s "
                                                    "--oversubscribe --bind-to none --stdin none -n %d",
                                           test_scratch_folder(), JOB_SECONDS, find_mpirun(), tasks);
    const char *before = test_text("env PTK_TIMEOUT=60 " ON_LOOPBACK " %s %s %s %s", set_up_leak_check(), environment,
                                   launcher, wrapper);
    return run_program((conditions){.before = before}, command);
}

outcome run_tasks(int tasks, const char *environment, const char *command)
{
    return launch(tasks, environment, "", command);
}

outcome run_tasks_after(int tasks, const char *script, const char *command)
{
    const char *path = test_scratch_path("task.sh");
    test_write_text(path, test_text("TASK=${OMPI_COMM_WORLD_RANK:-0}\n%s\nexec \"$@\"\n", script));
    return launch(tasks, "", test_text("bash %s", path), command);
}

outcome run_each_with(const char *assignments, int tasks, const char *command)
{
    return run_tasks_after(tasks, test_text("set -a; %s", assignments), command);
}

int count_text(const char *text, const char *part)
{
    int count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}
