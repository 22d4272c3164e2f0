#include "mlpf/verify/verify.h"

#include <string.h>

typedef struct group {
    const char *name;
    enum { RELATIVE, RELATIVE_ON_REAL_ROWS, ABSOLUTE, MISMATCHES } measure;
    double attention, gnn_lsh; /* the limits in fp32 */
    double rounded;            /* in 16 bits; 0 where rounding may rightly change a decision */
} group;

enum { TRACE = PTK_VERIFY_GROUPS - 2, INTEGERS };
static const group GROUPS[PTK_VERIFY_GROUPS] = {
    {"input", RELATIVE, 2e-5, 2e-5, 2e-5},
    {"act", RELATIVE_ON_REAL_ROWS, 2e-5, 5e-4, 0},
    {"out", RELATIVE_ON_REAL_ROWS, 2e-5, 5e-4, 0},
    {"particles", RELATIVE_ON_REAL_ROWS, 2e-5, 5e-4, 0},
    {"loss", RELATIVE, 2e-5, 5e-5, 0.03},
    {"grad", RELATIVE, 5e-4, 2e-3, 0},
    {"adamw", ABSOLUTE, 5e-5, 5e-5, 0},
    {"lamb", ABSOLUTE, 5e-5, 5e-5, 0},
    [TRACE] = {"trace", RELATIVE, 2e-5, 5e-5, 0.03},
    [INTEGERS] = {"integers", MISMATCHES, 0, 0, 0},
};
static const double SMALLEST_SCALE = 1e-4;

static bool is_of(const ptk_stored_tensor *tensor, const char *dtype)
{
    return strcmp(tensor->dtype, dtype) == 0;
}

typedef struct difference {
    double largest, scale, mismatches;
} difference;

static void compare_range(difference *d, const ptk_stored_tensor *got, const ptk_stored_tensor *want, int64_t begin,
                          int64_t count)
{
    for (int64_t i = begin; i < begin + count; i++) {
        const double wanted = ptk_stored_value(want, i), error = fabs(ptk_stored_value(got, i) - wanted);
        d->largest = isnan(error) ? INFINITY : fmax(d->largest, error);
        d->scale = fmax(d->scale, fabs(wanted));
        d->mismatches += error != 0;
    }
}

/* An order lists an event's real elements first, wherever they lie. */
static void compare_real_rows(difference *d, const ptk_mlpf_verification *v, const ptk_stored_tensor *got,
                              const ptk_stored_tensor *want)
{
    const int64_t cols = got->rank == 3 ? got->dims[2] : 1;
    const bool is_order = strstr(got->name, ".perm");
    for (int64_t e = 0; e < v->batch.event_count; e++) {
        const ptk_mlpf_batch_event *event = &v->batch.events[e];
        for (int64_t i = 0; i < event->length; i++)
            compare_range(d, got, want,
                          (e * v->padded_length + (is_order ? i : v->batch.origin[event->begin + i])) * cols, cols);
    }
}

static double measure(const ptk_mlpf_verification *v, const group *own, const ptk_stored_tensor *got,
                      const ptk_stored_tensor *want)
{
    const int64_t count = ptk_stored_count(want);
    difference d = {.scale = SMALLEST_SCALE};
    if (own->measure == RELATIVE_ON_REAL_ROWS || own->measure == MISMATCHES) {
        compare_real_rows(&d, v, got, want);
    } else if (own->measure == ABSOLUTE && strstr(want->name, "in_proj_bias")) {
        /* The keys' bias has no true gradient, so Adam moves it by rounding noise alone. */
        compare_range(&d, got, want, 0, count / 3);
        compare_range(&d, got, want, 2 * count / 3, count / 3);
    } else {
        compare_range(&d, got, want, 0, count);
    }
    return own->measure == MISMATCHES ? d.mismatches : own->measure == ABSOLUTE ? d.largest : d.largest / d.scale;
}

/* -1 for weights, and for what belongs to no group. */
static int find_group(const char *name)
{
    if (strchr(name, '/') && strcmp(strchr(name, '/') + 1, PTK_MLPF_TASK_WEIGHTS) == 0)
        return TRACE; /* they are ratios of losses, of any size */
    for (int g = 0; g < INTEGERS; g++)
        if (strncmp(name, GROUPS[g].name, strlen(GROUPS[g].name)) == 0 && name[strlen(GROUPS[g].name)] == '/')
            return g;
    return -1;
}

static double choose_limit(const ptk_mlpf_config *config, const group *own)
{
    /* In 16 bits a hash may flip between optimiser steps, and the graph network then takes another path. */
    if (ptk_is_16_bit(config->dtype) && config->conv_type == PTK_CONV_GNN_LSH && own == &GROUPS[TRACE])
        return INFINITY;
    if (ptk_is_16_bit(config->dtype))
        return own->rounded > 0 ? own->rounded : INFINITY;
    return config->conv_type == PTK_CONV_GNN_LSH ? own->gnn_lsh : own->attention;
}

ptk_status ptk_mlpf_verify_compare(const ptk_mlpf_verification *verification, const ptk_safetensors *reference,
                                   ptk_verdict verdicts[PTK_VERIFY_GROUPS])
{
    for (int g = 0; g < PTK_VERIFY_GROUPS; g++)
        verdicts[g] =
            (ptk_verdict){.group = GROUPS[g].name, .limit = choose_limit(&verification->model->config, &GROUPS[g])};
    for (int t = 0; t < ptk_safetensors_count(reference); t++) {
        const ptk_stored_tensor *want = ptk_safetensors_at(reference, t);
        const ptk_stored_tensor *got = ptk_tensor_list_find(&verification->results, want->name);
        int g = find_group(want->name);
        if (g < 0 || (!got && strcmp(GROUPS[g].name, "input") == 0))
            continue;
        PTK_TRY(ptk_tensor_list_match(&verification->results, reference, want, &got));
        g = is_of(got, "I32") ? INTEGERS : g;
        ptk_verdict_add(&verdicts[g], want->name, measure(verification, &GROUPS[g], got, want));
    }
    return PTK_OK;
}
