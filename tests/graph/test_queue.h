/* A queue on a device of its own. */
#pragma once

#include "hal/hal.h"
#include "support/testing.h"

ptk_queue *test_queue_open(const ptk_backend *backend);
void test_queue_close(ptk_queue *queue);

/* A group's state is then a queue on the deferred backend, where a missing wait or an unwritten value shows. */
int test_queue_set_up(void **state);
int test_queue_tear_down(void **state);
/* For a test that changes its device. */
#define OWN_QUEUE_TEST(name) cmocka_unit_test_setup_teardown(name, test_queue_set_up, test_queue_tear_down)

/* The buffer's first floats, to be freed. */
float *test_download(ptk_queue *queue, ptk_buffer *buffer, int64_t count);
