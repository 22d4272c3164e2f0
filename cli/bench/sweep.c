#include "cli/bench/sweep.h"

#include "cli/bench/elements.h"
#include "cli/bench/figures.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/suite/timing.h"
#include "cli/suite/workloads.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BATCHES = 11, WARMUP_CALLS = 3, MAX_CALLS = 20000 };

typedef struct row {
    int64_t bytes;
    double median_us, best_us, bus_gbps;
    variable_value algorithm;
    int calls;
    timing times;
} row;

ptk_status parse_sweep(sweep *s, const option *own, const char *example, bool *helped)
{
    enum { TIMING_OPTIONS = 2 };
    s->min_bytes = 4;
    s->max_bytes = 64 << 20;
    s->seconds = 0.3;
    s->type = PTK_FLOAT32;
    option shared[] = {
        {"--seconds", "S", "about how long each size is timed; 0.3 by default", .real = &s->seconds, .min = 1e-6,
         .max = 3600},
        {"--mode", "M",
         s->mode == BLOCKING ? "blocking (the default), nonblocking or persistent"
                             : "nonblocking (the default) or persistent",
         .choice = &s->mode, .choices = mode_names},
        {"--min-bytes", "N", "the first size, as in 4 (the default), 16K, 1M or 2G; each next is fourfold",
         .bytes = &s->min_bytes, .min = 1, .max = 0x1p40},
        {"--max-bytes", "N", "no size is larger; 64M by default", .bytes = &s->max_bytes, .min = 1, .max = 0x1p40},
        {"--type", "T", "of the elements: fp32 (the default), bf16, fp16, fp64, int32 or int64", .choice = &s->type,
         .choices = type_names},
        {"--dtype", "T", "the same as --type", .choice = &s->type, .choices = type_names},
        {0},
    };
    /* A script may pass the sizes to every benchmark, so they are taken also where they mean nothing. */
    for (option *unused = shared + TIMING_OPTIONS; unused->name && !s->subject->has_sizes; unused++)
        unused->help = "has no effect: no data moves";
    PTK_TRY(parse_session(&s->session, shared, own, example, helped));
    if (s->min_bytes > s->max_bytes)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--min-bytes is %" PRId64 ", which is more than the %" PRId64 " of --max-bytes", s->min_bytes,
                        s->max_bytes);
    if (!s->subject->has_sizes)
        s->min_bytes = s->max_bytes = type_size(s->type);
    s->capacity = s->max_bytes;
    return PTK_OK;
}

ptk_operation sweep_operation(const sweep *s, ptk_operation_kind kind, int64_t count)
{
    return (ptk_operation){.struct_size = sizeof(ptk_operation),
                           .kind = kind,
                           .type = s->type,
                           .input = s->input.address,
                           .output = s->output.address,
                           .count = count,
                           .on_device = s->session.memory == DEVICE_MEMORY};
}

static ptk_status check(sweep *s, const trial *t)
{
    const int64_t size = type_size(s->type);
    for (int64_t i = 0; i < t->inputs; i++)
        store_element(s->type, s->input.host, i, input_value(s->session.rank, i));
    for (int64_t i = 0; i < t->results; i++)
        store_element(s->type, s->output.host, i, -1);
    PTK_TRY(publish_region(&s->session, &s->input, t->inputs * size));
    PTK_TRY(publish_region(&s->session, &s->output, t->results * size));
    s->call.repeats = 1;
    PTK_TRY(repeat_call(&s->call));
    PTK_TRY(fetch_region(&s->session, &s->output, t->results * size));
    for (int64_t i = 0; i < t->results; i++) {
        const double got = load_element(s->type, s->output.host, i), expected = s->subject->expect(s, t, i);
        if (got != expected && !(fabs(got - expected) <= t->tolerance))
            return ptk_fail(PTK_ERR_NUMERIC,
                            "%s of %" PRId64 " bytes gave a wrong result: element %" PRId64 " is %.9g, expected %.9g",
                            s->subject->name, t->count * size, i, got, expected);
    }
    return PTK_OK;
}

static ptk_status time_calls(sweep *s, int calls, double *seconds_per_call)
{
    s->call.repeats = calls;
    PTK_TRY(time_slowest(&s->session, repeat_call, &s->call, seconds_per_call));
    *seconds_per_call /= calls;
    return PTK_OK;
}

static ptk_status measure(sweep *s, const trial *t, row *r)
{
    double times[BATCHES], estimate;
    PTK_TRY(prepare_call(&s->call));
    PTK_TRY(check(s, t));
    if (s->subject->has_algorithm)
        r->algorithm = read_variable(s->session.c, "last_algorithm");
    PTK_TRY(time_calls(s, WARMUP_CALLS, &estimate));
    r->calls = (int)fmax(1, fmin(MAX_CALLS, s->seconds / BATCHES / estimate));
    for (int b = 0; b < BATCHES; b++)
        PTK_TRY(time_calls(s, r->calls, &times[b]));
    for (int b = 0; b < BATCHES; b++)
        times[b] *= 1e3 / t->transfers;
    r->times = summarise_times(times, BATCHES);
    r->bytes = s->subject->has_sizes ? t->count * type_size(s->type) : 0;
    r->median_us = 1e3 * r->times.median_ms;
    r->best_us = 1e3 * r->times.min_ms;
    r->bus_gbps = t->bus_factor * (double)r->bytes / r->median_us / 1e3;
    return PTK_OK;
}

static void print_heading(const sweep *s)
{
    const session *in = &s->session;
    if (in->csv) {
        puts("operation,ranks,bytes,calls,median_us,best_us,bus_GBps");
    } else if (!in->c->json) {
        printf("%s on %d rank%s, %s", s->subject->name, in->ranks, in->ranks == 1 ? "" : "s", mode_names[s->mode]);
        if (s->subject->has_sizes)
            printf(", %s in %s memory", type_names[s->type], memory_name(in));
        printf("\n%12s %8s %12s %12s %10s%s\n", "bytes", "calls", "median us", "best us", "bus GB/s",
               s->subject->has_algorithm ? "  algorithm" : "");
    }
}

static ptk_status print_row(const sweep *s, const row *r)
{
    const session *in = &s->session;
    const char *algorithm = r->algorithm.text;
    if (in->c->json)
        return print_result(in->c, json_pack("{s:s, s:i, s:I, s:i, s:o, s:o, s:o, s:s*, s:s, s:s, s:s}", "operation",
                                             s->subject->name, "ranks", in->ranks, "bytes", (json_int_t)r->bytes,
                                             "calls", r->calls, "median_us", rounded(r->median_us), "best_us",
                                             rounded(r->best_us), "bus_GBps", rounded(r->bus_gbps), "algorithm",
                                             *algorithm ? algorithm : NULL, "type", type_names[s->type], "memory",
                                             memory_name(in), "mode", mode_names[s->mode]));
    if (in->csv)
        printf("%s,%d,%" PRId64 ",%d,%.2f,%.2f,%.3f\n", s->subject->name, in->ranks, r->bytes, r->calls, r->median_us,
               r->best_us, r->bus_gbps);
    else
        printf("%12" PRId64 " %8d %12.2f %12.2f %10.3f%s%s\n", r->bytes, r->calls, r->median_us, r->best_us,
               r->bus_gbps, *algorithm ? "  " : "", algorithm);
    fflush(stdout);
    return PTK_OK;
}

static void keep_row(const sweep *s, const row *r)
{
    const context *c = s->session.c;
    json_t *kept = start_row(c, "collective", json_string(s->subject->name),
                             json_sprintf("%d x %" PRId64 " B", s->session.ranks, r->bytes));
    const variable_value carrier =
        read_variable(c, s->session.memory == DEVICE_MEMORY ? "device_provider" : "transport");
    ptk_json_put(&kept, "kernels", json_sprintf("%s, %s", carrier.text, r->algorithm.text));
    put_timing(&kept, &r->times);
    ptk_json_put(&kept, "bus_gb_per_s", rounded(r->bus_gbps));
    ptk_json_append(s->rows, kept);
}

ptk_status run_sweep(sweep *s)
{
    PTK_TRY(allocate_region(&s->session, s->capacity, &s->input));
    PTK_TRY(allocate_region(&s->session, s->capacity, &s->output));
    s->call.comm = s->session.comm;
    s->call.mode = s->mode;
    bool has_begun = false;
    for (int64_t bytes = s->min_bytes; bytes <= s->max_bytes; bytes *= s->growth ? s->growth : 4) {
        trial t = {.count = bytes / type_size(s->type), .bus_factor = 1, .transfers = 1};
        row r = {0};
        s->subject->plan(s, &t);
        const ptk_status status = t.count > 0 ? measure(s, &t, &r) : PTK_OK;
        clear_call(&s->call);
        PTK_TRY(status);
        if (t.count > 0 && s->rows)
            keep_row(s, &r);
        if (t.count == 0 || s->session.rank != 0 || s->rows)
            continue;
        if (!has_begun)
            print_heading(s);
        has_begun = true;
        PTK_TRY(print_row(s, &r));
    }
    if (!has_begun && s->session.rank == 0 && !s->rows) {
        print_heading(s);
        tell("warning: every size is too small to be timed. Raise --max-bytes");
    }
    return PTK_OK;
}
