/* What the files of the stand-in driver share. Each fills the loader's tables for its own calls.
 *
 * Work runs as late as it may, so that a missing wait gives wrong results. A call that breaks one of Level Zero's rules
 * ends the process with a message. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_ddi.h>

#include <stdbool.h>

typedef struct stand_in {
    cl_device_id device;
    cl_context context;
    cl_command_queue commands;
    bool is_ponte_vecchio;
    size_t memory_bytes;
} stand_in;

extern stand_in the;

_Noreturn void broken_rule(const char *what);
void check_opencl(cl_int code, const char *doing);
/* Zeroed. */
void *allocate_or_die(size_t bytes);

/* One lock serves all calls that have state. */
void lock_driver(void);
void unlock_driver(void);

/* Whether those bytes lie in one allocation. */
bool is_allocated(const void *address, size_t bytes);
/* Whether a command that has not run names an address there. */
bool is_pending(const void *begin, size_t bytes);

enum { MAX_ARGUMENTS = 16, MAX_ARGUMENT_BYTES = 512 };

/* A kernel with its arguments, as they were when it was appended. */
struct _ze_kernel_handle_t { // NOLINT(bugprone-reserved-identifier,cert-dcl*): Level Zero's header names it
    cl_kernel code;
    const char *method;
    size_t group_size;
    cl_uint argument_count;
    struct argument {
        bool is_set, is_pointer, is_local;
        size_t size;
        union {
            void *address;
            char bytes[MAX_ARGUMENT_BYTES];
        } value;
    } arguments[MAX_ARGUMENTS];
};

void run_kernel(const struct _ze_kernel_handle_t *kernel, uint32_t groups);

#define FILL_TABLE(Name, name, ...)                                                                 \
    ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t *table) \
    {                                                                                               \
        (void)version;                                                                              \
        *table = (ze_##name##_dditable_t){__VA_ARGS__};                                             \
        return ZE_RESULT_SUCCESS;                                                                   \
    }
