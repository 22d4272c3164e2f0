#include "simulate/scaling/calibration.h"

#include "base/arithmetic.h"
#include "io/stream.h"
#include "simulate/scaling/network.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 1 << 20, MOST_ROUNDS = 40 };
static const double MOST_MISFIT = 0.1;
enum { RANKS, BYTES, CALLS, MEDIAN_US, FIELDS };

/* Returns whether it is a row of allreduce. A field that is missing is NaN. */
static bool parse_row(char *line, double *fields)
{
    static const char *const KEYS[FIELDS] = {"ranks", "bytes", "calls", "median_us"};
    json_t *object = *line == '{' ? json_loads(line, 0, NULL) : NULL;
    const char *operation = object ? json_string_value(json_object_get(object, "operation")) : strsep(&line, ",");
    const bool is_row = operation && strcmp(operation, "allreduce") == 0 && line;
    for (int f = 0; is_row && f < FIELDS; f++) {
        char *end = NULL;
        const char *text = object ? NULL : strsep(&line, ",");
        fields[f] = object ? json_number_value(json_object_get(object, KEYS[f])) : text ? strtod(text, &end) : NAN;
        fields[f] = text && (end == text || (*end && *end != '\r')) ? NAN : fields[f];
    }
    json_decref(object);
    return is_row;
}

static ptk_status add_row(const double *fields, ptk_allreduce_times *out)
{
    if (!(fields[RANKS] >= 2 && fields[RANKS] <= PTK_MAX_SIMULATED_RANKS))
        return ptk_fail(PTK_ERR_INPUT, "expected from 2 to %d ranks", PTK_MAX_SIMULATED_RANKS);
    if (!(fields[BYTES] >= 1 && fields[BYTES] <= 1e12 && fields[MEDIAN_US] >= 1e-3 && fields[MEDIAN_US] <= 1e10))
        return ptk_fail(PTK_ERR_INPUT, "expected a size and a time that are positive");
    if (out->count > 0 &&
        ((int)fields[RANKS] != out->ranks || (int64_t)fields[BYTES] <= out->sizes[out->count - 1].bytes))
        return ptk_fail(PTK_ERR_INPUT, "a second run begins here. Give each its own file");
    if (out->count == PTK_MAX_MEASURED_SIZES)
        return ptk_fail(PTK_ERR_INPUT, "it has more than %d sizes", PTK_MAX_MEASURED_SIZES);
    out->ranks = (int)fields[RANKS];
    out->sizes[out->count++] = (struct ptk_allreduce_time){(int64_t)fields[BYTES], 1e-6 * fields[MEDIAN_US], 0};
    return PTK_OK;
}

static ptk_status parse_rows(const char *path, char *text, ptk_allreduce_times *out)
{
    for (int number = 1; text; number++) {
        double fields[FIELDS];
        if (parse_row(strsep(&text, "\n"), fields) && add_row(fields, out) != PTK_OK)
            return ptk_fail_within(PTK_ERR_INPUT, "%s:%d", path, number);
    }
    if (out->count < 2)
        return ptk_fail(PTK_ERR_INPUT, "%s has fewer than two sizes of `bench allreduce --csv` or --json", path);
    return PTK_OK;
}

ptk_status ptk_read_allreduce_times(const char *path, ptk_allreduce_times *out)
{
    ptk_byte_buffer text = {0};
    *out = (ptk_allreduce_times){0};
    ptk_status status = ptk_stream_whole(path, "a benchmark's output", MAX_FILE_BYTES, &text);
    if (status == PTK_OK)
        status = parse_rows(path, (char *)text.data, out);
    ptk_byte_buffer_release(&text);
    return status;
}

static ptk_status simulate(const ptk_platform *platform, int ranks, struct ptk_allreduce_time *size)
{
    const ptk_traffic traffic = {ptk_ceil_div(size->bytes, sizeof(float)), .value_bytes = sizeof(float)};
    const ptk_network_job job = {platform, ranks, PTK_AUTO, &traffic, .traffic_count = 1, .channels = 1};
    return ptk_simulate_network(&job, &size->simulated);
}

static double misfit(const struct ptk_allreduce_time *size)
{
    return fabs(size->simulated / size->measured - 1);
}

ptk_status ptk_calibrate_platform(ptk_platform *platform, ptk_allreduce_times *times)
{
    const bool is_one_node = times->ranks <= platform->gpus_per_node;
    double *latency = is_one_node ? &platform->node_latency : &platform->latency;
    double *bandwidth = is_one_node ? &platform->node_bandwidth : &platform->bandwidth;
    struct ptk_allreduce_time *least = &times->sizes[0], *largest = &times->sizes[times->count - 1];
    /* Half of the rounds add. What is not calibrated keeps that cost, in its latency. */
    platform->latency = fmin(10, platform->latency + platform->reduce_latency / 2);
    platform->node_latency = fmin(10, platform->node_latency + platform->reduce_latency / 2);
    platform->reduce_latency = platform->reduce_bandwidth = 0;
    *latency = fmin(10, least->measured);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        PTK_TRY(simulate(platform, times->ranks, largest));
        *bandwidth = fmax(1e3, fmin(1e15, *bandwidth * largest->simulated / largest->measured));
        PTK_TRY(simulate(platform, times->ranks, least));
        *latency = fmin(10, *latency * least->measured / least->simulated);
        if (misfit(least) + misfit(largest) < 2e-3)
            break;
    }
    for (int s = 0; s < times->count; s++)
        PTK_TRY(simulate(platform, times->ranks, &times->sizes[s]));
    const struct ptk_allreduce_time *worse = misfit(least) > misfit(largest) ? least : largest;
    if (misfit(worse) > MOST_MISFIT)
        return ptk_fail(PTK_ERR_INPUT,
                        "no %s gives %.4g us for %" PRId64 " bytes, only %.4g. Check the GPUs and adapters "
                        "of a node, and calibrate one node too",
                        is_one_node ? "node" : "network", 1e6 * worse->measured, worse->bytes, 1e6 * worse->simulated);
    return PTK_OK;
}
