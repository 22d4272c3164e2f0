/* What the suite relies on: its check of an operator, its probes, and its meters of energy. */
#include "backends/cpu/backend.h"
#include "backends/cpu/isa.h"
#include "cli/suite/energy.h"
#include "cli/suite/examination.h"
#include "hal/address.h"
#include "io/file.h"
#include "ops/launch.h"
#include "ops/linear/linear.h"
#include "test_files.h"

enum { ROWS = 300, COLS = 40, VALUES = ROWS * COLS };

static ptk_queue *open_queue(const ptk_backend *backend)
{
    ptk_device *device;
    ptk_queue *queue;
    assert_ok(ptk_device_open(backend, &(ptk_device_options){.threads = 2}, &device));
    assert_ok(ptk_queue_create(device, &queue));
    return queue;
}

static void close_queue(ptk_queue *queue)
{
    ptk_device *device = ptk_queue_device(queue);
    ptk_queue_destroy(queue);
    ptk_device_close(device);
}

static float planted_factor;

/* Spoils the last few rows, as a kernel with a wrong edge would. */
static ptk_status launch_with_fault(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    enum { Y = 5 };
    PTK_TRY(ptk_backend_cpu.launch(queue, launch));
    if (launch->kernel == PTK_KERNEL_linear_forward && launch->items == VALUES)
        for (int i = VALUES - 3 * COLS; i < VALUES; i++)
            ((float *)ptk_view_address(launch->buffers[Y]))[i] *= planted_factor;
    return PTK_OK;
}

static ptk_status examine_product(float factor, json_t **row)
{
    static float x[VALUES], weights[COLS * COLS], y[VALUES];
    for (int i = 0; i < VALUES; i++)
        x[i] = weights[i % (COLS * COLS)] = sinf((float)i);
    ptk_backend faulty = ptk_backend_cpu;
    faulty.launch = launch_with_fault;
    planted_factor = factor;
    ptk_queue *queue = open_queue(&faulty);
    ptk_device *device = ptk_queue_device(queue);
    ptk_buffer buffers[] = {ptk_buffer_wrap(device, PTK_MEMORY_DEVICE, x, sizeof x),
                            ptk_buffer_wrap(device, PTK_MEMORY_DEVICE, weights, sizeof weights),
                            ptk_buffer_wrap(device, PTK_MEMORY_DEVICE, y, sizeof y)};
    ptk_call call = {.attributes = &(ptk_linear_attributes){0}};
    call.in[PTK_LINEAR_X] = (ptk_operand){ptk_matrix(PTK_F32, ROWS, COLS), .values = {&buffers[0], 0}};
    call.in[PTK_LINEAR_WEIGHT] = (ptk_operand){ptk_matrix(PTK_F32, COLS, COLS), .values = {&buffers[1], 0}};
    assert_ok(ptk_op_linear.infer(&call));
    call.out[0].values = (ptk_view){&buffers[2], 0};
    examiner e;
    assert_ok(start_examiner(&e, device, PTK_F32, 1e-5, 1e-4));
    const ptk_status status = examine(&e, &ptk_op_linear, &call, false, queue, row);
    release_examiner(&e);
    close_queue(queue);
    return status;
}

static void a_wrong_result_gets_no_time(void **state)
{
    (void)state;
    json_t *row = json_object();
    assert_fails(examine_product(1.01f, &row), PTK_ERR_NUMERIC, "the result is off by");
    assert_fails(examine_product(NAN, &row), PTK_ERR_NUMERIC, "off by inf");
    assert_int_equal(json_object_size(row), 0);
    assert_ok(examine_product(1, &row));
    assert_int_equal(json_integer_value(json_object_get(row, "flops")), 2 * VALUES * COLS);
    assert_int_equal(json_integer_value(json_object_get(row, "bytes")), sizeof(float) * (2 * VALUES + COLS * COLS));
    json_decref(row);
}

static void the_probes_do_the_work_that_is_counted(void **state)
{
    (void)state;
    enum { ITEMS = 37, ROUNDS = 5 };
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
        if (!isa->runs_here())
            continue;
        setenv("PTK_CPU_ISA", isa->name, true);
        ptk_queue *queue = open_queue(&ptk_backend_cpu);
        float first[ITEMS + 1] = {0}, sum[ITEMS + 1] = {0};
        ptk_buffer a = ptk_buffer_wrap(ptk_queue_device(queue), PTK_MEMORY_DEVICE, first, sizeof first);
        ptk_buffer b = ptk_buffer_wrap(ptk_queue_device(queue), PTK_MEMORY_DEVICE, sum, sizeof sum);
        const ptk_view in = {&a, 0}, out = {&b, 0};
        assert_ok(ptk_launch_probe_arithmetic(queue, ITEMS, in, (ptk_probe_args){ROUNDS, 1}));
        assert_ok(ptk_launch_probe_memory(queue, ITEMS, in, in, out, (ptk_probe_args){.factor = 2}));
        const int each = PTK_PROBE_CHAINS * ROUNDS + PTK_PROBE_CHAINS * (PTK_PROBE_CHAINS - 1) / 2;
        for (int i = 0; i <= ITEMS; i++)
            assert_int_equal((int)sum[i], i < ITEMS ? 3 * each : 0);
        close_queue(queue);
    }
    unsetenv("PTK_CPU_ISA");
}

static void put_file(const char *root, const char *name, const char *text)
{
    assert_ok(ptk_make_parent_folder(test_text("%s/sys/%s", root, name)));
    test_write_text(test_text("%s/sys/%s", root, name), text);
}

static void put_zone(const char *root, const char *zone, const char *name, const char *energy)
{
    put_file(root, test_text("class/powercap/intel-rapl:%s/name", zone), name);
    put_file(root, test_text("class/powercap/intel-rapl:%s/energy_uj", zone), energy);
    put_file(root, test_text("class/powercap/intel-rapl:%s/max_energy_range_uj", zone), "10000000\n");
}

static void packages_count_once_and_may_wrap_round(void **state)
{
    (void)state;
    const char *root = test_scratch_path("root");
    energy_meters meters;
    start_meters(&meters, root, NULL);
    assert_true(isnan(read_meters(&meters).host_joules) && isnan(read_meters(&meters).device_joules));
    for (int is_later = 0; is_later < 2; is_later++) {
        start_meters(&meters, root, NULL);
        put_zone(root, "0", "package-0\n", is_later ? "3000000\n" : "1000000\n");
        put_zone(root, "0:0", "core\n", is_later ? "500000\n" : "0\n");
        put_zone(root, "1", "package-1\n", is_later ? "2000000\n" : "9000000\n");
    }
    assert_near(read_meters(&meters).host_joules, 2 + 3, 1e-9);
}

static void a_crays_node_and_a_gpu_have_counters_of_their_own(void **state)
{
    (void)state;
    const char *root = test_scratch_path("root");
    const ptk_device gpu = {.info = {.backend = "level-zero", .bus_id = "0000:c1:00.0"}};
    energy_meters meters;
    for (int is_later = 0; is_later < 2; is_later++) {
        start_meters(&meters, root, &gpu);
        put_zone(root, "0", "package-0\n", is_later ? "3000000\n" : "1000000\n");
        put_file(root, "cray/pm_counters/energy", is_later ? "1450 J 99 us\n" : "1000 J 17 us\n");
        put_file(root, "bus/pci/devices/0000:c1:00.0/hwmon/hwmon3/energy1_input", is_later ? "7000000" : "0");
        put_file(root, "bus/pci/devices/0000:c1:00.0/hwmon/hwmon4/energy1_input", is_later ? "3000000" : "0");
    }
    assert_near(read_meters(&meters).host_joules, 450, 1e-9);
    assert_near(read_meters(&meters).device_joules, 7, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_result_gets_no_time),
        cmocka_unit_test(the_probes_do_the_work_that_is_counted),
        cmocka_unit_test(packages_count_once_and_may_wrap_round),
        cmocka_unit_test(a_crays_node_and_a_gpu_have_counters_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
