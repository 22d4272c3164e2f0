/* Times the calorimeter fits, from digis on the host to hits on the host. */
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/bench/bench.h"
#include "cli/bench/figures.h"
#include "cli/fitting.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/suite/accuracy.h"

/* Enough that the streams' start and their uneven ends count little. */
enum { EVENTS_FOR_A_STREAM = 16 };

typedef struct trial {
    const ptk_calorimeter_kind *kind;
    fit_request asked;
    int64_t events, repeats; /* in a round, and the rounds */
    fitting work;
    double *seconds;
    int64_t digis;
} trial;

static ptk_status refuse_to_time_nothing(const trial *t)
{
    return ptk_fail(PTK_ERR_INPUT, "those events of %s have no digis to time", t->asked.data);
}

static ptk_status prepare(const context *c, trial *t)
{
    const int64_t toy_events = ptk_default_toy_calorimeter.events;
    PTK_TRY(require_fp32(c, "the calorimeter fits need"));
    PTK_TRY(check_carried_case(c, t->kind->name));
    /* As the scalar baseline times a file. */
    if (!is_toy(&t->asked) && t->asked.streams < 0 && !ptk_device_describe(c->device)->is_accelerator)
        t->asked.streams = 1;
    PTK_TRY(open_fitting(c, t->kind, &t->asked, c->crew.rank * toy_events, toy_events, &t->work));
    const int64_t events = t->work.digis.events, streams = t->work.streams.count;
    if (events == 0)
        return refuse_to_time_nothing(t);
    if (t->events == 0)
        t->events = streams == 1 ? events : ptk_round_up(EVENTS_FOR_A_STREAM * streams, events);
    /* The round that warms up also says how many fit into about a second. */
    const double start = ptk_seconds();
    PTK_TRY(ptk_streams_run(&t->work.streams, 0, t->events, NULL, &t->digis));
    if (t->digis == 0)
        return refuse_to_time_nothing(t);
    if (t->repeats == 0)
        t->repeats = (int64_t)fmax(5, fmin(200, 1 / (ptk_seconds() - start)));
    return PTK_ALLOCATE(t->seconds, t->repeats);
}

static ptk_status time_rounds(trial *t)
{
    for (int64_t round = 0; round < t->repeats; round++) {
        const double start = ptk_seconds();
        PTK_TRY(ptk_streams_run(&t->work.streams, 0, t->events, NULL, &t->digis));
        t->seconds[round] = ptk_seconds() - start;
    }
    return PTK_OK;
}

/* The ranks have run at the same time and apart, so their rates add up. */
static ptk_status report(context *c, trial *t)
{
    const double usual = median(t->seconds, t->repeats), least = t->seconds[0];
    enum { EVENTS, DIGIS, BEST_DIGIS, RATES };
    double rates[RATES] = {(double)t->events / usual, (double)t->digis / usual, (double)t->digis / least};
    PTK_TRY(ptk_crew_reduce(&c->crew, rates, RATES, PTK_SUM));
    if (!is_first_rank(c))
        return PTK_OK;
    const ptk_device_info *device = ptk_device_describe(c->device);
    const ptk_stream_group *groups = t->work.streams.groups;
    json_t *line = json_pack(
        "{s:s, s:s, s:o, s:s, s:s, s:o, s:i, s:i, s:i, s:I, s:I, s:I, s:o, s:o, s:o, s:o}", "detector", t->kind->name,
        "configuration", t->asked.configuration, "data", ptk_json_name(t->asked.data), "device", device->backend,
        "kernels", device->kernels, "device_name", ptk_json_name(device->name), "ranks", c->crew.size, "streams",
        groups[0].streams, "cpu_streams", groups[1].streams, "events", (json_int_t)t->events, "channels",
        (json_int_t)t->digis, "repeats", (json_int_t)t->repeats, "us_per_channel", rounded(1e6 / rates[BEST_DIGIS]),
        "median_us_per_channel", rounded(1e6 / rates[DIGIS]), "events_per_s", rounded(rates[EVENTS]),
        "share_beside_on_cpu", rounded((double)groups[1].events / (double)t->events));
    if (!line)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
    print_json_line(line);
    json_decref(line);
    return PTK_OK;
}

static ptk_status run_trial(context *c, trial *t)
{
    PTK_TRY(ptk_crew_agree(&c->crew, prepare(c, t)));
    PTK_TRY(check_same_command(c, describe_fit_request(t->kind, &t->asked), "", false));
    if (is_first_rank(c))
        tell_device(c->device);
    PTK_TRY(ptk_crew_agree(&c->crew, time_rounds(t)));
    return report(c, t);
}

static ptk_status bench_fit(context *c, const ptk_calorimeter_kind *kind)
{
    trial t = {.kind = kind, .asked = default_fit_request};
    const option options[] = {
        {"--data", "D", "a safetensors file of digis and conditions, on one stream by default; or toy (the default)",
         .text = &t.asked.data},
        FITTING_OPTIONS(&t.asked),
        {"--events", "N", "for a rank in a round, wrapping round the data", .integer = &t.events, .min = 1, .max = 1e9},
        {"--repeats", "N", "rounds; by default for about a second", .integer = &t.repeats, .min = 1, .max = 1e6},
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--occupancy 0.2 --pileup 140"));
    if (!c->device)
        return PTK_OK;
    const ptk_status status = run_trial(c, &t);
    close_fitting(&t.work);
    free(t.seconds);
    return status;
}

ptk_status bench_ecal(context *c)
{
    return bench_fit(c, &ptk_ecal);
}

ptk_status bench_hcal(context *c)
{
    return bench_fit(c, &ptk_hcal);
}
