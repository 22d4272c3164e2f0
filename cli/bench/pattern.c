#include "cli/bench/pattern.h"

#include "base/memory.h"
#include "cli/bench/figures.h"
#include "cli/output.h"

#include <stdio.h>

/* Its texts are our own names, which need no quotes. */
static void print_csv(json_t *result)
{
    const char *key, *separator = "";
    json_t *value;
    json_object_foreach (result, key, value) {
        printf("%s%s", separator, key);
        separator = ",";
    }
    separator = "\n";
    json_object_foreach (result, key, value) {
        fputs(separator, stdout);
        if (json_is_string(value))
            fputs(json_string_value(value), stdout);
        else
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        separator = ",";
    }
    putchar('\n');
}

static ptk_status report(const session *s, const pattern *p, double *times)
{
    const double seconds = median(times, p->repeats);
    json_t *result = json_pack("{s:s, s:i, s:s}", "operation", p->name, "ranks", s->ranks, "memory", memory_name(s));
    json_object_update_new(result, p->describe(p->state));
    json_object_set_new(result, "median_ms", rounded(1e3 * seconds));
    json_object_set_new(result, "min_ms", rounded(1e3 * times[0]));
    json_object_set_new(result, "GBps", rounded(1e-9 * json_number_value(json_object_get(result, "bytes")) / seconds));
    if (!s->csv || !result)
        return print_result(s->c, result);
    print_csv(result);
    json_decref(result);
    return PTK_OK;
}

static ptk_status run_pattern(session *s, const pattern *p, double *times)
{
    PTK_TRY(open_session(s));
    PTK_TRY(p->prepare(p->state));
    for (int64_t run = -p->warmup; run < p->repeats; run++) {
        PTK_TRY(time_slowest(s, p->run, p->state, &times[run < 0 ? 0 : run]));
        PTK_TRY(p->check(p->state));
    }
    /* No figure is printed before every rank has passed its check. */
    PTK_TRY(ptk_barrier(s->comm));
    return s->rank == 0 ? report(s, p, times) : PTK_OK;
}

ptk_status bench_pattern(session *s, pattern *p, const option *own, const char *example)
{
    p->warmup = 1;
    p->repeats = 5;
    const option shared[] = {
        {"--seed", "S", "for the data; 0 by default", .integer = &p->seed, .max = 1e15},
        {"--warmup", "N", "untimed runs; 1 by default", .integer = &p->warmup, .max = 1e6},
        {"--repeats", "N", "timed runs; 5 by default", .integer = &p->repeats, .min = 1, .max = 1e6},
        {0},
    };
    bool helped;
    PTK_TRY(parse_session(s, own, shared, example, &helped));
    if (helped)
        return PTK_OK;
    if (s->memory == DEVICE_MEMORY)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s computes on the host. Leave out --device %s", s->c->name, s->device);
    double *times;
    PTK_TRY(PTK_ALLOCATE(times, p->repeats));
    const ptk_status status = run_pattern(s, p, times);
    close_session(s);
    free(times);
    return status;
}
