#include "test_queue.h"

#include "base/memory.h"
#include "deferred_backend.h"

ptk_queue *test_queue_open(const ptk_backend *backend)
{
    ptk_device *device;
    ptk_queue *queue;
    assert_ok(ptk_device_open(backend, &(ptk_device_options){.threads = 1}, &device));
    assert_ok(ptk_queue_create(device, &queue));
    return queue;
}

void test_queue_close(ptk_queue *queue)
{
    ptk_device *device = ptk_queue_device(queue);
    ptk_queue_destroy(queue);
    ptk_device_close(device);
}

int test_queue_set_up(void **state)
{
    *state = test_queue_open(&ptk_backend_deferred);
    return 0;
}

int test_queue_tear_down(void **state)
{
    test_queue_close(*state);
    return 0;
}

float *test_download(ptk_queue *queue, ptk_buffer *buffer, int64_t count)
{
    float *values;
    assert_ok(PTK_ALLOCATE(values, count));
    assert_ok(ptk_download(queue, values, (ptk_view){buffer, 0}, (size_t)count * sizeof(float)));
    return values;
}
