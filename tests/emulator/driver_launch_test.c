/* The stand-in driver's checks of images and launches. */
#include "driver_fixture.h"

#include "backends/gpu/images.h"
#include "emulator/executor/grid.h"

#include <string.h>

#define KERNEL "ptk_items_activation_backward"

/* dz = dy * saved, on one value. */
typedef struct test_launch {
    void *module, *function;
    unsigned groups, threads, shared_bytes;
    size_t size;
    struct {
        void *offsets, *saved, *dy, *dz;
        ptk_activation_args args;
        int64_t items, step;
    } block;
} test_launch;

static test_launch prepare(void)
{
    test_launch made = {
        .groups = 1,
        .threads = EMU_GROUP_SIZE,
        .size = sizeof made.block,
        .block = {
            NULL, the.memory, the.memory, the.other_memory, {{1, 1}, 1, PTK_F32, PTK_IDENTITY}, 1, EMU_GROUP_SIZE}};
    assert_done(module_load(&made.module, ptk_embedded_images[PTK_IMAGE_OF_items]));
    assert_done(module_function(&made.function, made.module, KERNEL));
    return made;
}

static int start(test_launch launch)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr): the drivers define these keys so */
    void *extra[] = {(void *)PTK_DRIVER_EXTRA_POINTER, &launch.block, (void *)PTK_DRIVER_EXTRA_SIZE, &launch.size,
                     (void *)ptk_gpu_vendor.extra_end};
    /* NOLINTEND(performance-no-int-to-ptr) */
    return driver->launch(launch.function, launch.groups, 1, 1, launch.threads, 1, 1, launch.shared_bytes, the.stream,
                          NULL, extra);
}

static void a_kernel_runs(void)
{
    const test_launch launch = prepare();
    float value = 3.0f;
    assert_done(copy_to_device(the.memory, &value, sizeof value, the.stream));
    assert_int_equal(start(launch), EMU_OK);
    assert_done(copy_to_host(&value, the.other_memory, sizeof value, the.stream));
    assert_near(value, 9, 0);
    assert_done(module_unload(launch.module));
}

/* A launch that is refused once `change` is made to it. */
#define DEFINE_BAD_LAUNCH(name, change)              \
    static void name(void)                           \
    {                                                \
        test_launch launch = prepare();              \
        launch.change;                               \
        assert_int_not_equal(start(launch), EMU_OK); \
    }
DEFINE_BAD_LAUNCH(beyond_the_launch_bounds, threads *= 2)
DEFINE_BAD_LAUNCH(smaller_group, threads /= 2)
DEFINE_BAD_LAUNCH(empty_grid, groups = 0)
DEFINE_BAD_LAUNCH(oversized_grid, groups = 1u << 31)
DEFINE_BAD_LAUNCH(short_parameters, size -= 8)
DEFINE_BAD_LAUNCH(host_pointer_as_buffer, block.dy = the.pinned)

static void shared_memory_has_its_limit(void)
{
    test_launch launch = prepare();
    int most;
    assert_done(device_attribute(&most, ptk_gpu_vendor.shared_per_group, 0));
    if (ptk_gpu_vendor.allow_shared) {
        launch.shared_bytes = (48 << 10) + 1;
        assert_int_equal(start(launch), EMU_INVALID_VALUE);
        assert_int_equal(ptk_gpu_vendor.allow_shared(launch.function, most + 1), EMU_INVALID_VALUE);
        assert_int_equal(ptk_gpu_vendor.allow_shared(launch.function, most), EMU_OK);
    }
    launch.shared_bytes = (unsigned)most;
    assert_int_equal(start(launch), EMU_OK);
    launch.shared_bytes++;
    assert_int_equal(start(launch), EMU_INVALID_VALUE);
}

static void kernel_does_not_wait_for_its_input(void)
{
    assert_done(copy_to_device(the.memory, the.pinned, BYTES, the.other_stream));
    assert_int_equal(start(prepare()), EMU_LAUNCH_FAILED);
}

static void module_unloaded_too_early(void)
{
    const test_launch launch = prepare();
    assert_int_equal(start(launch), EMU_OK);
    assert_done(module_unload(launch.module));
    assert_error(stream_sync(the.stream), EMU_LAUNCH_FAILED);
}

static void only_the_image_s_own_kernels_are_found(void)
{
    void *module, *function;
    assert_done(module_load(&module, ptk_embedded_images[PTK_IMAGE_OF_groups]));
    assert_error(module_function(&function, module, KERNEL), EMU_NOT_FOUND);
    assert_done(module_function(&function, module, "ptk_groups_activation_backward"));
    assert_done(module_unload(module));
}

static void not_an_image(void)
{
    static const char TEXT[64] = "not an image";
    void *module;
    assert_error(module_load(&module, TEXT), EMU_INVALID_IMAGE);
}

/* Gives one kernel the name of another with as many letters, as if the two compilers disagreed on its parameters. */
static void *relabel(const char *kernel, const char *label)
{
    static char copy[8 << 20];
    const char *begin = ptk_embedded_images[PTK_IMAGE_OF_groups], *end = ptk_embedded_images[PTK_IMAGE_OF_fp32];
    const size_t bytes = (size_t)(end - begin), length = strlen(kernel);
    assert_true(end > begin && bytes <= sizeof copy); /* the images are embedded in order */
    memcpy(copy, begin, bytes);
    for (char *at = copy; at + length <= copy + bytes; at++) {
        if (memcmp(at, label, length) == 0)
            *at = '_';
        else if (memcmp(at, kernel, length) == 0)
            memcpy(at, label, length);
    }
    void *module;
    assert_done(module_load(&module, copy));
    return module;
}

static void other_number_of_parameters(void)
{
    void *function, *module = relabel("ptk_groups_move_rows", "ptk_groups_lamb_step");
    assert_error(module_function(&function, module, "ptk_groups_lamb_step"), EMU_INVALID_IMAGE);
}

static void other_size_of_arguments(void)
{
    void *function, *module = relabel("ptk_groups_move_rows", "ptk_groups_add_parts");
    assert_error(module_function(&function, module, "ptk_groups_add_parts"), EMU_INVALID_IMAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ACCEPTED(a_kernel_runs),
        REFUSED(beyond_the_launch_bounds, test_text("its image allows 1 to %d", EMU_GROUP_SIZE)),
        REFUSED(smaller_group, "needs one dimension, and groups of"),
        REFUSED(empty_grid, "has 0 groups"),
        REFUSED(oversized_grid, "has 2147483648 groups"),
        REFUSED(short_parameters, "bytes of parameters, but its image takes"),
        REFUSED(host_pointer_as_buffer, "buffer 2 of " KERNEL),
        REFUSED(shared_memory_has_its_limit, "bytes of shared memory, but is allowed"),
        REFUSED(kernel_does_not_wait_for_its_input, KERNEL " races with a copy to the device"),
        REFUSED(module_unloaded_too_early, "was unloaded before it ran"),
        ACCEPTED(only_the_image_s_own_kernels_are_found),
        REFUSED(not_an_image, "the image is not"),
        REFUSED(other_number_of_parameters, "has 6 parameters in the image, but 8 on the host"),
        REFUSED(other_size_of_arguments, "parameter 5 of ptk_groups_add_parts has"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
