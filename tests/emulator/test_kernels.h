/* Runs a test's own function on the executor, as a kernel with no parameters. */
#pragma once

#include "backends/simt/language.h"
#include "support/testing.h"

#define TEST_KERNEL(name) static void name(__attribute__((unused)) const void *parameters)

static inline emu_outcome run_kernel(void (*kernel)(const void *), int groups, size_t shared_bytes)
{
    return emu_run_grid(
        &(emu_grid){.run_thread = kernel, .groups = groups, .shared_bytes = shared_bytes, .host_threads = 3});
}

#define assert_runs(kernel, groups, shared_bytes) assert_stops(kernel, groups, shared_bytes, NULL)
#define assert_stops(kernel, groups, shared_bytes, reason) \
    check_fault(__FILE__, __LINE__, run_kernel(kernel, groups, shared_bytes), reason)

static inline void check_fault(const char *file, int line, emu_outcome got, const char *reason)
{
    if (reason)
        test_check_contains(file, line, got.fault, reason);
    else if (*got.fault)
        test_fail_at(file, line, "%s", got.fault);
}
