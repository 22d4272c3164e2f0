#include "base/arithmetic.h"
#include "cli/output.h"
#include "cli/simulate/rows.h"
#include "cli/simulate/simulate.h"
#include "simulate/scaling/calibration.h"

#include <math.h>

typedef struct request {
    const char *from, *out;
    word_list measurements;
    int64_t gpus, adapters, nodes;
    bool force;
} request;

/* A size that the fit misses by more than this is worth a warning. */
static const double NOTABLE_MISFIT = 0.25;

static void tell_fit(const char *path, const ptk_allreduce_times *times)
{
    double worst = 0;
    tell("%s, on %d ranks", path, times->ranks);
    tell("%12s %14s %14s", "bytes", "measured us", "predicted us");
    for (const struct ptk_allreduce_time *size = times->sizes; size < times->sizes + times->count; size++) {
        tell("%12lld %14.2f %14.2f", (long long)size->bytes, 1e6 * size->measured, 1e6 * size->simulated);
        worst = fmax(worst, fabs(size->simulated / size->measured - 1));
    }
    if (worst > NOTABLE_MISFIT)
        tell("warning: the fit misses a size by %.0f%%. Trust it only for buckets of the sizes that it meets",
             100 * worst);
}

static ptk_status calibrate(const request *asked, ptk_platform *platform)
{
    for (int crosses_nodes = 0; crosses_nodes < 2; crosses_nodes++) { /* the network's time includes a node's */
        for (int m = 0; m < asked->measurements.count; m++) {
            ptk_allreduce_times times;
            PTK_TRY(ptk_read_allreduce_times(asked->measurements.words[m], &times));
            if ((times.ranks > platform->gpus_per_node) != crosses_nodes)
                continue;
            if (times.ranks > platform->gpus_per_node * platform->nodes)
                return ptk_fail(PTK_ERR_ARGUMENT, "%s has more ranks than the platform. Raise --nodes",
                                asked->measurements.words[m]);
            const ptk_status status = ptk_calibrate_platform(platform, &times);
            if (status != PTK_OK)
                return ptk_fail_within(status, "%s", asked->measurements.words[m]);
            tell_fit(asked->measurements.words[m], &times);
        }
    }
    return PTK_OK;
}

static ptk_status run_request(const context *c, const request *asked)
{
    ptk_platform platform;
    PTK_TRY(ptk_platform_find(asked->from, &platform));
    platform.nodes = asked->nodes ? asked->nodes : platform.nodes;
    platform.gpus_per_node = asked->gpus ? asked->gpus : platform.gpus_per_node;
    platform.adapters_per_node =
        asked->adapters ? asked->adapters : ptk_min(platform.adapters_per_node, platform.gpus_per_node);
    PTK_TRY(ptk_platform_check(&platform));
    for (int m = 0; asked->out && m < ptk_max(1, asked->measurements.count); m++)
        PTK_TRY(prepare_output_file(asked->out, asked->force,
                                    m < asked->measurements.count ? asked->measurements.words[m] : ""));
    PTK_TRY(calibrate(asked, &platform));
    json_t *description;
    ptk_status status = ptk_platform_describe(&platform, &description);
    if (status == PTK_OK && asked->out)
        status = ptk_json_save(asked->out, description);
    if (status == PTK_OK)
        status = print_result(c, json_incref(description));
    json_decref(description);
    return status;
}

ptk_status simulate_platform(context *c)
{
    request asked = {.from = ptk_platform_names[0]};
    const option options[] = {
        {"--from", "P", "where to start: juwels-booster (the default), juwels-cluster, jupiter or a file",
         .text = &asked.from},
        {"--nodes", "N", "in the machine", .integer = &asked.nodes, .min = 1, .max = 1 << 20},
        {"--gpus-per-node", "N", "or ranks, on a machine without GPUs", .integer = &asked.gpus, .min = 1, .max = 1024},
        {"--adapters-per-node", "N", "of the network", .integer = &asked.adapters, .min = 1, .max = 1024},
        {"--calibrate", "FILE...", "outputs of `bench allreduce --csv`: on one node, on several, or both",
         .words = &asked.measurements},
        {"--out", "FILE", "for `simulate scaling --platform`; it is JSON, and may be edited", .text = &asked.out},
        {"--force", NULL, "replace that file", .flag = &asked.force},
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    bool helped;
    PTK_TRY(parse_options(c, (const option *[3]){options}, "--calibrate one-node.csv eight-nodes.csv --out ours.json",
                          &helped));
    return helped ? PTK_OK : run_request(c, &asked);
}
