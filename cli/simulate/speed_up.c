#include "cli/simulate/speed_up.h"

#include "cli/compare/result.h"
#include "cli/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_timed_workload(const json_t *row)
{
    return strcmp(text_of(row, "part"), "workload") == 0 && number_of(row, "events_per_s") > 0;
}

static ptk_status find_best_rate(const result *r, const char *workload, double *rate)
{
    char names[PTK_MESSAGE_SIZE / 2] = "";
    *rate = 0;
    for (size_t n = 0; n < json_array_size(r->rows); n++) {
        const json_t *row = json_array_get(r->rows, n);
        const size_t length = strlen(names);
        if (is_timed_workload(row) && workload && strcmp(text_of(row, "name"), workload) == 0)
            *rate = fmax(*rate, number_of(row, "events_per_s"));
        if (is_timed_workload(row) && !strstr(names, text_of(row, "name")))
            snprintf(names + length, sizeof names - length, "%s'%s'", length ? ", " : "", text_of(row, "name"));
    }
    return *rate > 0
               ? PTK_OK
               : ptk_fail(PTK_ERR_ARGUMENT, "--benchmark must name a workload that %s has timed: %s", r->path, names);
}

static ptk_status compare(const word_list *files, const char *workload, result *host, result *device, double *speed_up)
{
    double host_rate, device_rate;
    PTK_TRY(load_result(files->words[0], host));
    PTK_TRY(load_result(files->words[1], device));
    if (strcmp(text_of(host->device, "backend"), "cpu") != 0 || !(number_of(host->device, "threads") >= 1))
        return ptk_fail(PTK_ERR_ARGUMENT, "--speedup-from needs a CPU's result first, and %s is none", host->path);
    for (const char *const *key = (const char *const[]){"suite_version", "size", "ranks", NULL}; *key; key++)
        if (!json_equal(json_object_get(host->all, *key), json_object_get(device->all, *key)))
            return ptk_fail(PTK_ERR_INPUT, "%s and %s differ in their %s", host->path, device->path, *key);
    PTK_TRY(find_best_rate(host, workload, &host_rate));
    PTK_TRY(find_best_rate(device, workload, &device_rate));
    *speed_up = device_rate / host_rate * number_of(host->device, "threads");
    if (!(*speed_up >= 1e-3 && *speed_up <= 1e6))
        return ptk_fail(PTK_ERR_INPUT, "these results give a speed-up of %g, expected 0.001 to 1e6", *speed_up);
    tell("speed-up: %.4g over one core, on %s", *speed_up, workload);
    return PTK_OK;
}

ptk_status measure_speed_up(const word_list *files, const char *workload, double *speed_up)
{
    if (files->count != 2)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--speedup-from takes two results of `bench suite`: the host's, then the device's");
    result host = {0}, device = {0};
    const ptk_status status = compare(files, workload, &host, &device, speed_up);
    release_result(&host);
    release_result(&device);
    return status;
}
