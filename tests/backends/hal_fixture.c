#include "hal_fixture.h"

#include "ops/launch.h"

int hal_fixture_open(void **state)
{
    static hal_fixture fixture;
    hal_fixture *f = &fixture;
    *f = (hal_fixture){.backend = *state};
    *state = f;
    assert_ok(ptk_device_open(f->backend, &(ptk_device_options){.threads = FIXTURE_THREADS}, &f->device));
    assert_ok(ptk_queue_create(f->device, &f->queue));
    assert_ok(ptk_queue_create(f->device, &f->other_queue));
    assert_ok(ptk_queue_event_create(f->device, &f->event));
    assert_ok(ptk_queue_event_create(f->device, &f->other_event));
    f->x = create_array(f->device, PTK_MEMORY_DEVICE);
    f->y = create_array(f->device, PTK_MEMORY_DEVICE);
    f->z = create_array(f->device, PTK_MEMORY_DEVICE);
    f->pinned = create_array(f->device, PTK_MEMORY_PINNED);
    f->host = ptk_buffer_host(f->pinned.buffer);

    set_array(f->host, 1.0f);
    assert_ok(ptk_fill_zero(f->queue, f->y, ARRAY_BYTES));
    assert_ok(ptk_fill_zero(f->queue, f->z, ARRAY_BYTES));
    assert_ok(ptk_upload(f->queue, f->x, f->host, ARRAY_BYTES));
    set_array(f->host, 0.0f);
    return 0;
}

int hal_fixture_close(void **state)
{
    hal_fixture *f = *state;
    ptk_queue_destroy(f->queue);
    ptk_queue_destroy(f->other_queue);
    ptk_queue_event_destroy(f->event);
    ptk_queue_event_destroy(f->other_event);
    ptk_buffer_destroy(f->x.buffer);
    ptk_buffer_destroy(f->y.buffer);
    ptk_buffer_destroy(f->z.buffer);
    ptk_buffer_destroy(f->pinned.buffer);
    ptk_device_close(f->device);
    return 0;
}

ptk_view create_array(ptk_device *device, ptk_memory_kind kind)
{
    ptk_view array = PTK_NO_VIEW;
    assert_ok(ptk_buffer_create(device, kind, ARRAY_BYTES, &array.buffer));
    return array;
}

void set_array(float *array, float value)
{
    for (int i = 0; i < ARRAY_COUNT; i++)
        array[i] = value;
}

ptk_status add_array(ptk_queue *queue, ptk_view to, ptk_view from)
{
    const ptk_copy_args args = {{ARRAY_ROWS, 1}, ARRAY_COLS, .from_type = PTK_F32, .to_type = PTK_F32, .add = 1};
    return ptk_launch_copy_rows(queue, ARRAY_COUNT, PTK_NO_VIEW, PTK_NO_VIEW, from, to, args);
}

void check_array(const char *file, int line, const float *array, float value)
{
    for (int i = 0; i < ARRAY_COUNT; i++)
        if (array[i] != value)
            test_fail_at(file, line, "entry %d is %g, expected %g", i, array[i], value);
}

void check_device_array(const char *file, int line, ptk_queue *queue, ptk_view view, float value)
{
    static float array[ARRAY_COUNT];
    assert_ok(ptk_download(queue, array, view, ARRAY_BYTES));
    check_array(file, line, array, value);
}
