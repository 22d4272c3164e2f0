/* cmocka, with the assertions and files that every test needs. */
#pragma once

#include "base/arithmetic.h"
#include "base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Like fail_msg, but known to compilers and analysers not to return. */
PTK_PRINTF(3) _Noreturn void test_fail_at(const char *file, int line, const char *format, ...);
#define test_fail(...) test_fail_at(__FILE__, __LINE__, __VA_ARGS__)

/* With PTK_NO_SKIP=1 a test fails instead, as it should on a machine that is meant to have all that it needs. */
_Noreturn void test_skip_at(const char *file, int line);
#undef skip
#define skip() test_skip_at(__FILE__, __LINE__)

#define assert_ok(call)                                             \
    do {                                                            \
        if ((call) != PTK_OK)                                       \
            test_fail("%s failed: %s", #call, ptk_error_message()); \
    } while (0)

/* The call fails with `status`, and the message contains `text`. */
#define assert_fails(call, status, text) test_check_failure(__FILE__, __LINE__, (call), (status), (text))
#define assert_contains(text, part) test_check_contains(__FILE__, __LINE__, (text), (part))
#define assert_near(got, want, tolerance) test_check_near(__FILE__, __LINE__, (got), (want), (tolerance))

void test_check_failure(const char *file, int line, ptk_status got, ptk_status want, const char *text);
void test_check_contains(const char *file, int line, const char *text, const char *part);
void test_check_near(const char *file, int line, double got, double want, double tolerance);

/* The strings that the next four return live until the program ends. */
PTK_PRINTF(1) const char *test_text(const char *format, ...);
/* A file of the checkout, or of the copy that PTK_SOURCE_DIR names. */
const char *test_source_path(const char *relative);
/* A file of the reference material in ../shared or PTK_SHARED_DIR. Where that folder is absent the test is skipped,
 * or fails if CI=true. */
const char *test_shared_path(const char *relative);
/* A new empty folder, removed when the program ends. */
const char *test_scratch_folder(void);

/* Whether PTK_TEST_FULL=1 asks for the slow cases too. */
bool test_is_full(void);
