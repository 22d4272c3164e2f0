/* The simulated network against what can be worked out by hand. */
#include "backends/registry.h"
#include "base/random.h"
#include "mlpf/presets.h"
#include "simulate/scaling/calibration.h"
#include "simulate/scaling/step.h"
#include "test_files.h"

#include <stdlib.h>

/* Messages of this many floats take 1 ms through an adapter, and 0.1 ms within a node. */
enum { FLOATS = 256000 };
static const ptk_platform PLAIN = {64,
                                   1,
                                   1,
                                   .tflops = 1,
                                   .node_latency = 2e-6,
                                   .node_bandwidth = 4e4 * FLOATS,
                                   .latency = 1e-5,
                                   .bandwidth = 4e3 * FLOATS};

static void need_simgrid(void)
{
    if (ptk_has_network_simulator())
        return;
    if (getenv("CI"))
        test_fail("this build lacks SimGrid");
    skip();
}

static double time_allreduce(ptk_platform platform, int ranks, ptk_algorithm algorithm, int64_t floats)
{
    double seconds;
    const ptk_traffic traffic = {floats, .value_bytes = sizeof(float)};
    assert_ok(
        ptk_simulate_network(&(ptk_network_job){&platform, ranks, algorithm, &traffic, 1, .channels = 1}, &seconds));
    return seconds;
}

static void each_algorithm_takes_its_rounds_and_its_bytes(void **state)
{
    (void)state;
    need_simgrid();
    assert_near(time_allreduce(PLAIN, 5, PTK_RING, FLOATS), 8 * (1e-5 + 1e-3 / 5), 1e-8);
    assert_near(time_allreduce(PLAIN, 8, PTK_DOUBLING, FLOATS), 3 * (1e-5 + 1e-3), 1e-8);
    assert_near(time_allreduce(PLAIN, 8, PTK_HALVING, FLOATS), 6 * 1e-5 + 2 * 7 / 8.0 * 1e-3, 1e-8);
    ptk_platform adding = PLAIN;
    adding.reduce_latency = 5e-5;
    adding.reduce_bandwidth = 2 * PLAIN.bandwidth;
    assert_near(time_allreduce(adding, 8, PTK_DOUBLING, FLOATS), 3 * (1e-5 + 1e-3 + 5e-5 + 0.5e-3), 1e-8);
}

static void ranks_share_their_nodes_adapters_and_cells_their_links(void **state)
{
    (void)state;
    need_simgrid();
    ptk_platform p = PLAIN;
    p.gpus_per_node = 4;
    const double within = 6 * (2e-6 + 1e-4 / 4);
    for (p.adapters_per_node = 1; p.adapters_per_node <= 8; p.adapters_per_node *= 2)
        assert_near(time_allreduce(p, 8, PTK_AUTO, FLOATS),
                    within + 2 * (1e-5 + 1e-3 / 2 / (double)ptk_min(4, p.adapters_per_node)), 1e-8);
    p = PLAIN;
    p.nodes_per_cell = 4;
    p.links_between_cells = 2;
    p.cell_latency = 3e-5;
    assert_near(time_allreduce(p, 8, PTK_DOUBLING, FLOATS), 2 * (1e-5 + 1e-3) + 4e-5 + 2e-3, 1e-8);
}

static void every_schedule_ends_on_any_number_of_ranks(void **state)
{
    (void)state;
    need_simgrid();
    ptk_random random = ptk_random_stream(0, 0);
    for (int trial = 0; trial < 21; trial++) {
        ptk_platform p = PLAIN;
        p.gpus_per_node = 1 + (int64_t)ptk_random_below(&random, 4);
        p.links_between_cells = p.nodes_per_cell = (int64_t)ptk_random_below(&random, 5);
        const int ranks = 5 + (int)ptk_random_below(&random, 30);
        assert_true(time_allreduce(p, ranks, (ptk_algorithm)(trial % (PTK_HIERARCHY + 1)), FLOATS) > 1e-3);
    }
}

static void calibration_finds_the_network_that_gave_the_times(void **state)
{
    (void)state;
    need_simgrid();
    ptk_platform truth = PLAIN, fitted;
    assert_ok(ptk_platform_find("juwels-cluster", &fitted));
    truth.gpus_per_node = fitted.gpus_per_node = 2;
    const char *path = test_scratch_path("times");
    for (int ranks = 2; ranks <= 6; ranks += 4) {
        test_write_text(path,
                        test_text("a launcher's remark\noperation,ranks,bytes,calls,median_us,best_us,bus_GBps\n"
                                  "allreduce,%d,4,10,%.4f,1,1\r\n"
                                  "{\"operation\": \"allreduce\", \"ranks\": %d, \"bytes\": %d, \"median_us\": %.4f}\n",
                                  ranks, 1e6 * time_allreduce(truth, ranks, PTK_AUTO, 1), ranks, 4 * FLOATS,
                                  1e6 * time_allreduce(truth, ranks, PTK_AUTO, FLOATS)));
        ptk_allreduce_times times;
        assert_ok(ptk_read_allreduce_times(path, &times));
        assert_ok(ptk_calibrate_platform(&fitted, &times));
    }
    assert_near(fitted.node_latency / truth.node_latency, 1, 0.01);
    assert_near(fitted.node_bandwidth / truth.node_bandwidth, 1, 0.01);
    assert_near(fitted.latency / truth.latency, 1, 0.01);
    assert_near(fitted.bandwidth / truth.bandwidth, 1, 0.01);
}

static ptk_mlpf_config configure(const char *name)
{
    const ptk_mlpf_preset *preset;
    json_t *settings;
    ptk_mlpf_config config;
    assert_ok(ptk_mlpf_find_preset(name, &preset));
    assert_ok(ptk_mlpf_preset_settings(preset, &settings));
    json_object_set_new(settings, "dataset", json_string(ptk_detector_names[preset->detector]));
    assert_ok(ptk_mlpf_configure(settings, NULL, &config));
    json_decref(settings);
    return config;
}

/* Two ranks, with four buckets that take 1.02 ms each, and are ready at even intervals in the second half of a pass. */
static ptk_step_prediction predict(double pass_seconds, int64_t batch, int value_bytes)
{
    static ptk_event_sizes sizes;
    const ptk_mlpf_config config = configure("tiny");
    ptk_step_profile profile = {1, 100, INT64_C(4) * FLOATS, .pass_seconds = pass_seconds, .serial_seconds = 0.5};
    for (int part = 0; part < PTK_GRADIENT_PARTS; part++)
        profile.part_ready[part] = 0.5 + 0.5 * (part + 1) / PTK_GRADIENT_PARTS;
    ptk_draw_event_sizes(100, 0, 0, &sizes);
    ptk_step_prediction step;
    assert_ok(ptk_predict_step(&(ptk_training_scenario){&PLAIN, &config, &profile, &sizes, 2, batch,
                                                        .bucket_bytes = INT64_C(4) * FLOATS, .value_bytes = value_bytes,
                                                        .steps = 2},
                               &step));
    assert_int_equal(step.buckets, 4);
    assert_near(step.serial, 0.5, 0);
    return step;
}

static void backward_hides_all_buckets_but_the_last_if_it_is_long_enough(void **state)
{
    (void)state;
    need_simgrid();
    ptk_step_prediction step = predict(0.1, 2, 4);
    assert_near(step.compute, 0.1, 1e-12);
    assert_near(step.waiting, 0, 1e-12);
    assert_near(step.transfer, 1.02e-3, 1e-6);
    assert_near(predict(0.1, 2, 2).transfer, 0.52e-3, 1e-6);
    assert_near(predict(0.004, 2, 4).transfer, 0.004 * 5 / 8 + 4 * 1.02e-3 - 0.004, 1e-6);
    step = predict(0.1, 3, 4);
    assert_near(step.compute, 0.15, 1e-12);
    assert_near(step.waiting, 0.05, 1e-12);
}

static void the_plan_has_the_published_operations_and_ends_with_the_encoder(void **state)
{
    (void)state;
    const ptk_mlpf_config config = configure("cms");
    ptk_device *device;
    ptk_step_profile profile;
    assert_ok(ptk_open_chosen_device("cpu", 1, &device));
    assert_ok(ptk_count_step(&config, device, 3700, &profile));
    const double keys_and_values = 2 * 4 * 256 * 256; /* of the two readouts, which never form them */
    assert_near(profile.flops / (3 * 3700 * (4.496e6 - keys_and_values + 3072 * 3700.0)), 1, 0.005);
    assert_near(profile.part_ready[0], 1 / 3.0, 0.02);
    assert_near(profile.part_ready[PTK_GRADIENT_PARTS * 7 / 8], 1, 0.01);
    ptk_device_close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_algorithm_takes_its_rounds_and_its_bytes),
        cmocka_unit_test(ranks_share_their_nodes_adapters_and_cells_their_links),
        cmocka_unit_test(every_schedule_ends_on_any_number_of_ranks),
        cmocka_unit_test(calibration_finds_the_network_that_gave_the_times),
        cmocka_unit_test(backward_hides_all_buckets_but_the_last_if_it_is_long_enough),
        cmocka_unit_test(the_plan_has_the_published_operations_and_ends_with_the_encoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
