#include "cli/suite/roofs.h"

#include "backends/cpu/backend.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/bench/figures.h"
#include "cli/suite/timing.h"
#include "ops/launch.h"
#include "ops/linear/linear.h"

enum { STREAMS = 3, LEAST_STREAM_BYTES = 64 << 10, FOOTPRINT_GROWTH = 4, ROUNDS = 2000 };

/* Three buffers of zeros, each of `bytes`. */
typedef struct probe {
    ptk_queue *queue;
    ptk_buffer *buffers[STREAMS];
    size_t bytes;
    double seconds;
    int64_t items;
    ptk_call product;
} probe;

static ptk_view stream_of(const probe *p, int number)
{
    return (ptk_view){p->buffers[number], 0};
}

/* A roof is what the device does when nothing disturbs it, so the best sample counts. */
static ptk_status raise_to_rate(probe *p, ptk_status (*run)(void *), double amount, double *billions_per_second)
{
    timing t;
    PTK_TRY(run(p));
    PTK_TRY(time_work((timed_work){.run = run, .state = p, .queue = p->queue}, p->seconds, &t));
    *billions_per_second = fmax(*billions_per_second, 1e-6 * amount / t.min_ms);
    return PTK_OK;
}

static ptk_status run_triad(void *state)
{
    const probe *p = state;
    return ptk_launch_probe_memory(p->queue, p->items, stream_of(p, 0), stream_of(p, 1), stream_of(p, 2),
                                   (ptk_probe_args){.factor = 3});
}

/* In place, a cache need not fetch the lines that it is about to overwrite. */
static ptk_status run_update(void *state)
{
    const probe *p = state;
    return ptk_launch_probe_memory(p->queue, p->items, stream_of(p, 2), stream_of(p, 1), stream_of(p, 2),
                                   (ptk_probe_args){.factor = 3});
}

static ptk_status run_copy(void *state)
{
    const probe *p = state;
    return ptk_copy(p->queue, stream_of(p, 2), stream_of(p, 0), (size_t)p->items * sizeof(float));
}

static ptk_status measure_bandwidths(probe *p, roofs *out)
{
    for (size_t bytes = LEAST_STREAM_BYTES; bytes <= p->bytes; bytes *= FOOTPRINT_GROWTH) {
        p->items = (int64_t)(bytes / sizeof(float));
        out->bytes[out->footprints] = STREAMS * (double)bytes;
        double *gbps = &out->gbps[out->footprints++];
        PTK_TRY(raise_to_rate(p, run_triad, STREAMS * (double)bytes, gbps));
        PTK_TRY(raise_to_rate(p, run_update, STREAMS * (double)bytes, gbps));
        PTK_TRY(raise_to_rate(p, run_copy, 2 * (double)bytes, gbps));
    }
    /* A launch's cost hides what little data could reach. */
    for (int f = out->footprints - 1; f > 0; f--)
        out->gbps[f - 1] = fmax(out->gbps[f - 1], out->gbps[f]);
    return PTK_OK;
}

static ptk_status run_arithmetic(void *state)
{
    const probe *p = state;
    return ptk_launch_probe_arithmetic(p->queue, p->items, stream_of(p, 2), (ptk_probe_args){ROUNDS, 1});
}

static ptk_status measure_arithmetic(probe *p, int64_t items, roofs *out)
{
    const int expected = PTK_PROBE_CHAINS * ROUNDS + PTK_PROBE_CHAINS * (PTK_PROBE_CHAINS - 1) / 2;
    float last;
    p->items = items;
    PTK_TRY(raise_to_rate(p, run_arithmetic, 2.0 * ROUNDS * PTK_PROBE_CHAINS * (double)items, &out->gflops));
    PTK_TRY(
        ptk_download(p->queue, &last, ptk_view_at(stream_of(p, 2), (size_t)(items - 1) * sizeof last), sizeof last));
    if (last != (float)expected)
        return ptk_fail(PTK_ERR_NUMERIC, "the multiply-adds that measure the roof gave %.9g, expected %d", last,
                        expected);
    return PTK_OK;
}

static ptk_status run_product(void *state)
{
    const probe *p = state;
    return ptk_op_linear.forward(p->queue, &p->product);
}

/* Matrix units outrun plain multiply-adds, and only a product reaches them. */
static ptk_status measure_product(probe *p, ptk_dtype type, int64_t side, roofs *out)
{
    const ptk_linear_attributes attributes = {.type = type};
    const bool is_rounded = type != PTK_F32 && ptk_device_describe(ptk_queue_device(p->queue))->reads_rounded_weights;
    p->product = (ptk_call){.attributes = &attributes};
    p->product.in[PTK_LINEAR_X] = (ptk_operand){ptk_matrix(type, 4 * side, side), .values = stream_of(p, 0)};
    p->product.in[PTK_LINEAR_WEIGHT] = (ptk_operand){ptk_matrix(PTK_F32, side, side), .values = stream_of(p, 1),
                                                     .rounded = is_rounded ? stream_of(p, 1) : PTK_NO_VIEW};
    PTK_TRY(ptk_op_linear.infer(&p->product));
    p->product.out[0].values = stream_of(p, 2);
    return raise_to_rate(p, run_product, ptk_op_linear.flops(&p->product), &out->gflops);
}

static ptk_status measure_on(probe *p, ptk_dtype type, double scale, roofs *out)
{
    const ptk_device_info *info = ptk_device_describe(ptk_queue_device(p->queue));
    const int64_t items = info->is_on_host ? 256 * (int64_t)info->threads : 1 << 20;
    const double side = sqrt(scale) * (info->is_on_host ? 1024 : 4096);
    /* Far beyond the caches, also of a whole node. */
    const double stream_bytes = info->is_on_host && info->threads < 16 ? 256 << 20 : 1 << 30;
    const int64_t scaled_items = ptk_max(2, (int64_t)(scale * (double)items));
    const int64_t scaled_side = ptk_round_up((int64_t)side, 64);
    p->bytes = (size_t)ptk_max(ptk_max((int64_t)(scale * stream_bytes), LEAST_STREAM_BYTES),
                               4 * scaled_side * scaled_side * (int64_t)sizeof(float));
    for (int s = 0; s < STREAMS; s++)
        PTK_TRY(ptk_buffer_create_zeros(p->queue, p->bytes, &p->buffers[s]));
    PTK_TRY(measure_bandwidths(p, out));
    PTK_TRY(measure_arithmetic(p, scaled_items, out));
    return measure_product(p, type, scaled_side, out);
}

/* The host's roofs are those of its fastest kernels, whichever are being timed. */
ptk_status measure_roofs(ptk_device *device, ptk_dtype type, double scale, double seconds, roofs *out)
{
    const ptk_device_info *info = ptk_device_describe(device);
    ptk_device *host = NULL;
    probe p = {.seconds = seconds};
    *out = (roofs){0};
    if (info->is_on_host)
        PTK_TRY(ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = info->threads, .is_fastest = true},
                                &host));
    ptk_status status = ptk_queue_create(host ? host : device, &p.queue);
    if (status == PTK_OK)
        status = measure_on(&p, type, scale, out);
    ptk_queue_destroy(p.queue);
    for (int s = 0; s < STREAMS; s++)
        ptk_buffer_destroy(p.buffers[s]);
    ptk_device_close(host);
    return status;
}

double compute_limit_ms(const roofs *r, double flops)
{
    return 1e-6 * flops / r->gflops;
}

double bandwidth_limit_ms(const roofs *r, double bytes)
{
    int f = 0;
    while (f + 1 < r->footprints && r->bytes[f + 1] <= bytes)
        f++;
    return 1e-6 * bytes / r->gbps[f];
}

json_t *describe_roofs(const roofs *r)
{
    json_t *bandwidths = json_array();
    for (int f = 0; f < r->footprints; f++)
        ptk_json_append(&bandwidths,
                        json_pack("{s:I, s:o}", "bytes", (json_int_t)r->bytes[f], "gb_per_s", rounded(r->gbps[f])));
    return json_pack("{s:o, s:o}", "gflop_per_s", rounded(r->gflops), "bandwidths", bandwidths);
}
