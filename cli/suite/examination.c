#include "cli/suite/examination.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/isa.h"
#include "base/arithmetic.h"
#include "base/random.h"
#include "cli/bench/figures.h"
#include "cli/suite/replica.h"
#include "cli/suite/timing.h"
#include "graph/parameters.h"
#include "hal/address.h"

/* All their items would take minutes. What a later kernel makes of the items left out is not finite, and goes
 * unchecked. */
static const int SAMPLED_ITEMS[PTK_KERNEL_COUNT] = {
    [PTK_KERNEL_attention_backward] = 128,
    [PTK_KERNEL_attention_forward] = 256,
    [PTK_KERNEL_bin_adjacency_backward] = 2048,
    [PTK_KERNEL_bin_adjacency_forward] = 4096,
    [PTK_KERNEL_bin_product_backward] = 4096,
    [PTK_KERNEL_bin_product_forward] = 4096,
    [PTK_KERNEL_convolve] = 2048,
    [PTK_KERNEL_convolve_and_pool] = 256,
    [PTK_KERNEL_linear_backward_input] = 4096,
    [PTK_KERNEL_linear_backward_weight] = 2048,
    [PTK_KERNEL_linear_forward] = 4096,
    [PTK_KERNEL_edges_forward] = 256,
    [PTK_KERNEL_edges_backward] = 2,
};

/* A unit is the items that one result needs: `items` of them, `item_step` apart. */
typedef struct sample {
    int64_t size, unit_step, items, item_step;
} sample;

static sample choose_sample(const ptk_kernel_launch *launch)
{
    enum { LEAST_WEIGHTS = 8, MOST_TERMS = 1 << 21 };
    if (launch->kernel == PTK_KERNEL_correlate) {
        const ptk_convolution_args *a = launch->args;
        const int64_t weights = ptk_max(LEAST_WEIGHTS, MOST_TERMS / (a->rows.capacity * ptk_count_results(a->rule)));
        return (sample){weights, 1, a->parts, ptk_count_weights(*a)};
    }
    const int64_t run = launch->kernel == PTK_KERNEL_edges_backward ? PTK_EDGE_PARTS : 1;
    return (sample){SAMPLED_ITEMS[launch->kernel], run, run, 1};
}

/* One unit at random from each of so many equal stretches. */
static ptk_status launch_sample(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    (void)queue;
    void *buffers[PTK_MAX_KERNEL_BUFFERS];
    for (int b = 0; b < launch->buffer_count; b++)
        buffers[b] = ptk_view_address(launch->buffers[b]);
    const ptk_cpu_call call = {NULL, launch->items, buffers, launch->args, NULL};
    const sample own = choose_sample(launch);
    const int64_t units = launch->items / own.items;
    if (own.size == 0 || units <= own.size) {
        ptk_item_ranges[launch->kernel](&call, 0, launch->items);
        return PTK_OK;
    }
    for (int64_t s = 0; s < own.size; s++) {
        const int64_t first = s * units / own.size, length = (s + 1) * units / own.size - first;
        const int64_t unit = first + (int64_t)(ptk_mix(1, (uint64_t)s) % (uint64_t)length);
        for (int64_t i = 0, item = unit * own.unit_step; i < own.items; i++, item += own.item_step)
            ptk_item_ranges[launch->kernel](&call, item, item + 1);
    }
    return PTK_OK;
}

static ptk_status open_reference(ptk_queue **out)
{
    static ptk_backend sampling;
    sampling = ptk_backend_cpu;
    sampling.launch = launch_sample;
    ptk_device *host;
    PTK_TRY(ptk_device_open(&sampling, &(ptk_device_options){.threads = 1}, &host));
    const ptk_status status = ptk_queue_create(host, out);
    if (status != PTK_OK)
        ptk_device_close(host);
    return status;
}

ptk_status start_examiner(examiner *e, ptk_device *device, ptk_dtype type, double scale, double seconds)
{
    *e = (examiner){.type = type, .seconds = seconds};
    PTK_TRY(ptk_check_precision(device, type));
    PTK_TRY(ptk_queue_create(device, &e->queue));
    PTK_TRY(open_reference(&e->reference));
    return measure_roofs(device, type, scale, 3 * seconds, &e->roofs);
}

void release_examiner(examiner *e)
{
    ptk_device *host = e->reference ? ptk_queue_device(e->reference) : NULL;
    ptk_queue_destroy(e->reference);
    ptk_device_close(host);
    ptk_queue_destroy(e->queue);
}

/* In float32 the two differ by the order of thousands of terms. In 16 bits each rounds its result, and a GPU's matrix
 * units also round what lies between attention's products. */
static double error_limit(ptk_dtype type)
{
    return type == PTK_F32 ? 2e-4 : 3e-2;
}

static ptk_status check(const examiner *e, replica *tested, const ptk_call *call, ptk_queue *from, double *error)
{
    replica reference;
    ptk_status status = make_replica(&reference, tested->op, call, tested->backward, from, e->reference);
    if (status == PTK_OK)
        status = run_replica(&reference);
    if (status == PTK_OK)
        status = run_replica(tested);
    if (status == PTK_OK)
        status = compare_replicas(tested, &reference, error);
    release_replica(&reference);
    PTK_TRY(status);
    if (*error <= error_limit(e->type))
        return PTK_OK;
    return ptk_fail(PTK_ERR_NUMERIC, "the result is off by %.3g, more than %g. This build is faulty on this device",
                    *error, error_limit(e->type));
}

/* Backward has a product for each of the two factors that gets a gradient. */
static double count_flops(const replica *r)
{
    const double forward = r->op->flops ? r->op->flops(&r->call) : 0;
    const int gradients = (r->call.in[1].gradient.buffer != NULL) + (r->call.in[2].gradient.buffer != NULL);
    return forward * (r->backward ? gradients : 1);
}

static ptk_status check_and_time(const examiner *e, replica *tested, const ptk_call *call, ptk_queue *from,
                                 json_t **row)
{
    double error;
    timing t;
    PTK_TRY(check(e, tested, call, from, &error));
    ptk_queue_take_kinds(e->queue);
    PTK_TRY(time_work((timed_work){.run = run_replica, .state = tested, .queue = e->queue}, e->seconds, &t));
    const double flops = count_flops(tested), by_compute = compute_limit_ms(&e->roofs, flops);
    const double by_bandwidth = bandwidth_limit_ms(&e->roofs, tested->bytes);
    ptk_json_put(row, "kernels", take_kernel_kinds(e->queue));
    put_timing(row, &t);
    ptk_json_put(row, "flops", json_integer((json_int_t)flops));
    ptk_json_put(row, "bytes", json_integer((json_int_t)tested->bytes));
    ptk_json_put(row, "roof", json_string(by_compute > by_bandwidth ? "compute" : "bandwidth"));
    ptk_json_put(row, "roof_share", rounded(fmax(by_compute, by_bandwidth) / t.median_ms));
    ptk_json_put(row, "error", rounded(error));
    return PTK_OK;
}

ptk_status examine(const examiner *e, const ptk_op *op, const ptk_call *call, bool backward, ptk_queue *from,
                   json_t **row)
{
    replica tested;
    ptk_status status = make_replica(&tested, op, call, backward, from, e->queue);
    if (status == PTK_OK)
        status = check_and_time(e, &tested, call, from, row);
    release_replica(&tested);
    return status;
}
