/* Tests of the stand-in driver, through the product's table of calls, so that they serve both vendors. */
#pragma once

#include "backends/gpu/vendor.h"
#include "child.h"
#include "emulator/driver/errors.h"
#include "emulator/executor/host_memory.h"

enum { BYTES = 256 };

/* What a case finds ready on device 0. Each block of memory has BYTES. */
extern struct driver_fixture {
    void *context, *stream, *other_stream, *event;
    char *memory, *other_memory, *pinned;
} the;

static const ptk_driver *const driver = &ptk_vendor_driver;
#define assert_done(call) assert_int_equal(driver->call, EMU_OK)
#define assert_error(call, error) assert_int_equal(driver->call, error)

typedef struct driver_case {
    void (*body)(void);
    const char *settings;
    int status;
    const char *message;
} driver_case;

/* Runs the driver_case in `state` in a child process. */
void run_driver_case(void **state);
#define DRIVER_CASE(body, settings, status, message)       \
    {                                                      \
#body, run_driver_case, NULL, NULL, &(driver_case) \
        {                                                  \
            body, settings, status, message                \
        }                                                  \
    }
#define ACCEPTED(body) DRIVER_CASE(body, "", 0, "")
#define REFUSED(body, message) DRIVER_CASE(body, "", EMU_EXIT_STATUS, message)

/* The first byte of device memory, as `stream` sees it. */
int first_byte(char *memory, void *stream);
