/* An open device with two queues, two events and a few arrays of floats, for tests of the HAL. */
#pragma once

#include "hal/hal.h"
#include "support/testing.h"

/* Long enough that a kernel over it is shared out among the threads. */
enum { ARRAY_ROWS = 200, ARRAY_COLS = 200, ARRAY_COUNT = ARRAY_ROWS * ARRAY_COLS };
enum { ARRAY_BYTES = ARRAY_COUNT * sizeof(float), FIXTURE_THREADS = 3 };

typedef struct hal_fixture {
    const ptk_backend *backend;
    ptk_device *device;
    ptk_queue *queue, *other_queue;
    ptk_queue_event *event, *other_event;
    ptk_view x, y, z; /* device memory; x holds ones, and the others zeros */
    ptk_view pinned;  /* holds zeros */
    float *host;      /* the memory of `pinned` */
} hal_fixture;

/* cmocka's set-up and tear-down. The test's initial state is its backend. */
int hal_fixture_open(void **state);
int hal_fixture_close(void **state);
#define HAL_TEST(test, backend) \
    cmocka_unit_test_prestate_setup_teardown(test, hal_fixture_open, hal_fixture_close, (void *)(backend))

ptk_view create_array(ptk_device *device, ptk_memory_kind kind);
void set_array(float *array, float value);
/* Enqueues a kernel that adds one array to another. */
ptk_status add_array(ptk_queue *queue, ptk_view to, ptk_view from);

#define assert_array_is(array, value) check_array(__FILE__, __LINE__, (array), (value))
/* Waits for the queue. */
#define assert_device_array_is(queue, view, value) check_device_array(__FILE__, __LINE__, (queue), (view), (value))

void check_array(const char *file, int line, const float *array, float value);
void check_device_array(const char *file, int line, ptk_queue *queue, ptk_view view, float value);
