/* A set of kernels under test: one device, opened with several numbers of threads. */
#pragma once

#include "conformance/reference/matrix_units.h"
#include "hal/hal.h"

typedef enum thread_choice { ONE_THREAD, TWO_THREADS, FIVE_THREADS, THREAD_CHOICES } thread_choice;

typedef struct test_target {
    const char *kernels;
    matrix_units units;      /* the caller may set it after opening */
    bool has_bf16_attention; /* whose products then round their operands as matrix units do */
    struct recorder *recorder;
    ptk_queue *queues[THREAD_CHOICES];
} test_target;

/* The caller has already selected the kernels. Fails with PTK_ERR_UNSUPPORTED if this machine cannot run them. Even a
 * target that failed to open must be closed. */
ptk_status open_target(test_target *t, const ptk_backend *backend, const char *kernels);
void close_target(test_target *t);

static inline bool is_open(const test_target *t)
{
    return t->queues[ONE_THREAD] != NULL;
}

/* The name of an operator's kernel that the target has never launched, or NULL. */
const char *find_unlaunched_kernel(const test_target *t);
