#include "simulate/scaling/platform.h"

#include "base/arithmetic.h"
#include "io/file.h"
#include "io/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const ptk_platform_names[] = {"juwels-booster", "juwels-cluster", "jupiter", NULL};

#define ASSUMED_LATENCIES .node_latency = 3e-6, .latency = 3e-6, .cell_latency = 1e-6, .reduce_latency = 10e-6
static const ptk_platform PLATFORMS[] = {
    {936, 4, 4, .tflops = 100, .node_bandwidth = 100e9, .bandwidth = 25e9, .nodes_per_cell = 48,
     .links_between_cells = 10, .reduce_bandwidth = 450e9, ASSUMED_LATENCIES},
    {48, 4, 1, .tflops = 41, .node_bandwidth = 50e9, .bandwidth = 12.5e9, .reduce_bandwidth = 270e9, ASSUMED_LATENCIES},
    {6000, 4, 4, .tflops = 300, .node_bandwidth = 150e9, .bandwidth = 25e9, .nodes_per_cell = 240,
     .links_between_cells = 20, .reduce_bandwidth = 1200e9, ASSUMED_LATENCIES},
};

#define COUNT(name, least, most) #name, PTK_SETTING_INTEGER, .offset = offsetof(ptk_platform, name), least, most
#define REAL(name, least, most) #name, PTK_SETTING_REAL, .offset = offsetof(ptk_platform, name), least, most
static const ptk_setting SETTINGS[] = {
    {COUNT(nodes, 1, 1 << 20)},
    {COUNT(gpus_per_node, 1, 1024)},
    {COUNT(adapters_per_node, 1, 1024)},
    {REAL(tflops, 1e-6, 1e6)},
    {REAL(node_latency, 0, 10)},
    {REAL(node_bandwidth, 1e3, 1e15)},
    {REAL(latency, 0, 10)},
    {REAL(bandwidth, 1e3, 1e15)},
    {COUNT(nodes_per_cell, 0, 1 << 20)},
    {COUNT(links_between_cells, 0, 1 << 20)},
    {REAL(cell_latency, 0, 10)},
    {REAL(reduce_latency, 0, 10)},
    {REAL(reduce_bandwidth, 0, 1e15)},
    {0},
};

ptk_status ptk_platform_check(const ptk_platform *platform)
{
    if (platform->nodes_per_cell > 0 && platform->links_between_cells == 0)
        return ptk_fail(PTK_ERR_INPUT, "the platform has cells, but no links_between_cells");
    if (platform->nodes_per_cell > 0 && ptk_ceil_div(platform->nodes, platform->nodes_per_cell) > PTK_MAX_CELLS)
        return ptk_fail(PTK_ERR_INPUT, "the platform has more than %d cells. Raise nodes_per_cell", PTK_MAX_CELLS);
    if (platform->reduce_bandwidth > 0 && platform->reduce_bandwidth < 1e3)
        return ptk_fail(PTK_ERR_INPUT, "reduce_bandwidth is %g, expected 0 or bytes a second",
                        platform->reduce_bandwidth);
    return PTK_OK;
}

static ptk_status read_settings(json_t *file, ptk_platform *out)
{
    const json_t *format = json_object_get(file, "platform_format");
    if (json_integer_value(format) != PTK_PLATFORM_FORMAT)
        return ptk_fail(PTK_ERR_INPUT,
                        format ? "its platform_format is not %d, so it needs a later Partikern"
                               : "it has no \"platform_format\": %d, so it is no platform",
                        PTK_PLATFORM_FORMAT);
    json_object_del(file, "platform_format");
    PTK_TRY(ptk_settings_check((const ptk_setting *const[]){SETTINGS, NULL}, file));
    for (const ptk_setting *setting = SETTINGS; setting->key; setting++)
        if (setting->min > 0 && !json_object_get(file, setting->key))
            return ptk_fail(PTK_ERR_INPUT, "it lacks %s", setting->key);
    *out = (ptk_platform){0};
    ptk_settings_read(SETTINGS, file, out);
    return ptk_platform_check(out);
}

ptk_status ptk_platform_find(const char *name, ptk_platform *out)
{
    for (int p = 0; ptk_platform_names[p]; p++) {
        if (strcmp(name, ptk_platform_names[p]) == 0) {
            *out = PLATFORMS[p];
            return PTK_OK;
        }
    }
    if (!ptk_path_exists(name))
        return ptk_fail(PTK_ERR_ARGUMENT, "the platform '%s' is no file, and none of %s, %s and %s", name,
                        ptk_platform_names[0], ptk_platform_names[1], ptk_platform_names[2]);
    json_t *file;
    PTK_TRY(ptk_json_load(name, &file));
    const ptk_status status = read_settings(file, out);
    json_decref(file);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(PTK_ERR_INPUT, "%s", name);
}

ptk_status ptk_platform_describe(const ptk_platform *platform, json_t **out)
{
    *out = json_pack("{s:i}", "platform_format", PTK_PLATFORM_FORMAT);
    return ptk_settings_write(SETTINGS, platform, *out);
}

PTK_PRINTF(2) static void put(ptk_byte_buffer *out, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ptk_append_text(out, text);
}

/* Whole numbers, which no locale changes. */
static int64_t picoseconds(double seconds)
{
    return llround(seconds * 1e12);
}

/* A host is a node, and its link all of its adapters. The backbone holds each message to the rate of one of them, and
 * the loopback stands for the links between its GPUs. Neither of those two is shared. */
static void put_cell(const ptk_platform *p, int cell, int first, int end, ptk_byte_buffer *out)
{
    put(out,
        "<cluster id=\"cell%d\" router_id=\"router%d\" prefix=\"node\" suffix=\"\" radical=\"%d-%d\" speed=\"1f\"\n"
        " bw=\"%.0fBps\" lat=\"%" PRId64 "ps\" sharing_policy=\"SPLITDUPLEX\"\n"
        " bb_bw=\"%.0fBps\" bb_lat=\"0s\" bb_sharing_policy=\"FATPIPE\"\n"
        " loopback_bw=\"%.0fBps\" loopback_lat=\"%" PRId64 "ps\"/>\n",
        cell, cell, first, end - 1, p->bandwidth * (double)p->adapters_per_node, picoseconds(p->latency / 2),
        p->bandwidth, p->node_bandwidth, picoseconds(p->node_latency));
}

void ptk_platform_put_xml(const ptk_platform *platform, int nodes, ptk_byte_buffer *out)
{
    const int width = platform->nodes_per_cell ? (int)platform->nodes_per_cell : nodes;
    const int cells = (int)ptk_ceil_div(nodes, width);
    put(out, "<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
             "<platform version=\"4.1\">\n<zone id=\"machine\" routing=\"Full\">\n");
    for (int cell = 0; cell < cells; cell++)
        put_cell(platform, cell, cell * width, (int)ptk_min(nodes, (int64_t)(cell + 1) * width), out);
    for (int a = 0; a < cells; a++)
        for (int b = 0; b < a; b++)
            put(out,
                "<link id=\"%d-%d\" bandwidth=\"%.0fBps\" latency=\"%" PRId64 "ps\" sharing_policy=\"SPLITDUPLEX\"/>\n",
                a, b, platform->bandwidth * (double)platform->links_between_cells, picoseconds(platform->cell_latency));
    for (int a = 0; a < cells; a++)
        for (int b = 0; b < cells; b++)
            if (a != b)
                put(out,
                    "<zoneRoute src=\"cell%d\" dst=\"cell%d\" gw_src=\"router%d\" gw_dst=\"router%d\" "
                    "symmetrical=\"NO\">"
                    "<link_ctn id=\"%d-%d\" direction=\"%s\"/></zoneRoute>\n",
                    a, b, a, b, (int)ptk_max(a, b), (int)ptk_min(a, b), a > b ? "UP" : "DOWN");
    put(out, "</zone>\n</platform>\n");
}
