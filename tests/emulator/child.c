#include "child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

_Noreturn static void be_child(void (*body)(void), const char *settings, int err)
{
    dup2(err, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Otherwise cmocka would go on to the next test here too. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    signal(SIGSEGV, SIG_DFL);
    signal(SIGBUS, SIG_DFL);
    static char words[1024];
    snprintf(words, sizeof words, "%s", settings);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        putenv(word);
    body();
    exit(0);
}

child_outcome run_in_child(void (*body)(void), const char *settings)
{
    FILE *err = tmpfile();
    assert_non_null(err);
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        be_child(body, settings, fileno(err));
    int status = 0;
    assert_true(child > 0 && waitpid(child, &status, 0) == child);
    child_outcome got = {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), ""};
    assert_true(pread(fileno(err), got.err, sizeof got.err - 1, 0) >= 0);
    fclose(err);
    return got;
}

void check_child(const char *file, int line, const child_outcome *got, int status, const char *message)
{
    if (got->status != status || !strstr(got->err, message))
        test_fail_at(file, line, "expected status %d and \"%s\", got %d and:\n%s", status, message, got->status,
                     got->err);
}
