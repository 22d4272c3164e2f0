#include "support/testing.h"

#include "base/memory.h"

#include <ftw.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void test_fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _fail(file, line);
    abort();
}

static bool is_set_to(const char *name, const char *value)
{
    const char *setting = getenv(name);
    return setting && strcmp(setting, value) == 0;
}

void test_skip_at(const char *file, int line)
{
    if (is_set_to("PTK_NO_SKIP", "1"))
        test_fail_at(file, line, "this test would be skipped, which PTK_NO_SKIP=1 forbids");
    _skip(file, line);
    abort();
}

void test_check_contains(const char *file, int line, const char *text, const char *part)
{
    if (!strstr(text, part))
        test_fail_at(file, line, "\"%s\" does not contain \"%s\"", text, part);
}

void test_check_failure(const char *file, int line, ptk_status got, ptk_status want, const char *text)
{
    if (got != want)
        test_fail_at(file, line, "status %d, expected %d: %s", (int)got, (int)want, got ? ptk_error_message() : "");
    test_check_contains(file, line, ptk_error_message(), text);
}

void test_check_near(const char *file, int line, double got, double want, double tolerance)
{
    if (!(fabs(got - want) <= tolerance))
        test_fail_at(file, line, "%.10g is not within %g of %.10g", got, tolerance, want);
}

static char **texts;
static size_t text_count, text_capacity;

const char *test_text(const char *format, ...)
{
    assert_ok(PTK_RESERVE(texts, text_capacity, text_count + 1));
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&texts[text_count], format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return texts[text_count++];
}

const char *test_source_path(const char *relative)
{
    const char *chosen = getenv("PTK_SOURCE_DIR");
    return test_text("%s/%s", chosen ? chosen : PTK_SOURCE_DIR, relative);
}

const char *test_shared_path(const char *relative)
{
    const char *chosen = getenv("PTK_SHARED_DIR");
    const char *folder = chosen ? chosen : test_source_path("../shared");
    if (access(test_text("%s/reference", folder), R_OK) != 0) {
        if (is_set_to("CI", "true"))
            test_fail("%s is missing; set PTK_SHARED_DIR", folder);
        skip();
    }
    return test_text("%s/%s", folder, relative);
}

static char scratch_root[4096];
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner) /* and not a forked child */
        nftw(scratch_root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *test_scratch_folder(void)
{
    static int count;
    if (!scratch_root[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(scratch_root, sizeof scratch_root, "%s/partikern-test-XXXXXX", temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(scratch_root));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    const char *folder = test_text("%s/%d", scratch_root, count++);
    assert_int_equal(mkdir(folder, 0700), 0);
    return folder;
}

bool test_is_full(void)
{
    const char *full = getenv("PTK_TEST_FULL");
    return full && strcmp(full, "1") == 0;
}
