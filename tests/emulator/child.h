/* Runs part of a test in a process of its own, since a driver reads its settings once and judges a process at exit. */
#pragma once

#include "support/testing.h"

typedef struct child_outcome {
    int status; /* the exit status, or minus the signal that killed it */
    char err[16384];
} child_outcome;

/* `settings` are NAME=value between spaces. A failed assertion in `body` aborts the child. */
child_outcome run_in_child(void (*body)(void), const char *settings);

void check_child(const char *file, int line, const child_outcome *got, int status, const char *message);
/* The child ends with this status, and `message` is within its standard error. */
#define assert_child(body, settings, status, message)                \
    do {                                                             \
        const child_outcome got_ = run_in_child(body, settings);     \
        check_child(__FILE__, __LINE__, &got_, (status), (message)); \
    } while (0)
