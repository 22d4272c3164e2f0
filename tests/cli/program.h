/* Runs the real program in the current folder. A command is the words after `partikern`, between spaces.
 * Unless it names a device, it runs on that of PTK_TEST_DEVICE, which is cpu by default.
 * PTK_TEST_PROGRAM names a copy of the program, for tests that have left their build. */
#pragma once

#include "test_runs.h"

#include <stdio.h>
#include <sys/resource.h>

/* Zeros change nothing. */
typedef struct conditions {
    rlim_t file_bytes, open_files;
    const char *terminal; /* makes standard error a pseudo-terminal with this TERM */
    const char *before;   /* words that start the program, such as a launcher or `env NAME=value` */
    const char *program;  /* another build of it */
    int signal;           /* is sent once standard output has had `signal_after` lines */
    int signal_after;
    bool hang_up; /* closes standard output just before the signal, as a `tee` that got it too would */
} conditions;

/* The texts live until the test program ends. */
typedef struct outcome {
    const char *command;
    int status; /* the exit status, or minus the signal that killed it */
    const char *out, *err;
} outcome;

outcome run_program(conditions under, const char *command);
/* How many bytes of standard output the program can be ahead of a signal. It cannot finish more than this later. */
int program_lead_bytes(void);

void check_outcome(const char *file, int line, outcome got, int status, const char *message);
/* The outcome has this status, and `message` within its standard error. */
#define assert_outcome(got, status, message) check_outcome(__FILE__, __LINE__, (got), (status), (message))

/* These take a format and its arguments. */
#define RUN(...) run_program((conditions){0}, test_text(__VA_ARGS__))
#define assert_succeeds(...) assert_outcome(RUN(__VA_ARGS__), 0, "")
#define assert_refused(message, ...) assert_outcome(RUN(__VA_ARGS__), 2, message)
/* Adds --json, and gives the one line that the command must print on success, to be released. */
#define RUN_FOR_JSON(...) only_json_line(RUN("%s --json", test_text(__VA_ARGS__)))
json_t *only_json_line(outcome got);

int count_character(const char *text, char character);
