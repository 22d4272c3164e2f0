#include "mlperf/compliance.h"

#include "base/arithmetic.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef enum count { ONCE, AT_LEAST_ONCE, IF_PRESENT } count;
typedef enum form { ANYTHING, NOT_EMPTY, NUMBER, WORD, YES, LIST, PAIR } form;

typedef struct demand {
    const char *key;
    count count;
    form form;
    double least, most;
    const char *words;    /* each between spaces */
    const char *metadata; /* a member that it must have */
} demand;

#define FROM(value) .form = NUMBER, .least = (value), .most = INFINITY
#define POSITIVE FROM(DBL_MIN)
#define BETWEEN(low, high) .form = NUMBER, .least = (low), .most = (high)
#define EXACTLY(value) BETWEEN(value, value)
#define ONE_OF(list) .form = WORD, .words = " " list " "

static const demand OF_ALL[] = {
    {"submission_benchmark", ONCE, ONE_OF("cosmoflow deepcam")},
    {"submission_org", ONCE, .form = NOT_EMPTY},
    {"submission_platform", ONCE, .form = NOT_EMPTY},
    {"submission_division", ONCE, ONE_OF("closed open")},
    {"submission_status", ONCE, ONE_OF("cloud onprem preview research")},
    {"cache_clear", .count = AT_LEAST_ONCE},
    {"init_start", .count = AT_LEAST_ONCE},
    {"init_stop", .count = ONCE},
    {"run_start", .count = ONCE},
    {"run_stop", ONCE, .metadata = "status"},
    {"train_samples", ONCE, .form = NOT_EMPTY},
    {"eval_samples", ONCE, .form = NOT_EMPTY},
    {0},
};
static const demand OF_EPOCHS[] = {
    {"epoch_start", AT_LEAST_ONCE, .metadata = "epoch_num"},
    {"epoch_stop", AT_LEAST_ONCE, .metadata = "epoch_num"},
    {"eval_start", AT_LEAST_ONCE, .metadata = "epoch_num"},
    {"eval_stop", AT_LEAST_ONCE, .metadata = "epoch_num"},
    {0},
};
static const demand OF_BLOCKS[] = {
    {"block_start", AT_LEAST_ONCE, .metadata = "first_epoch_num"},
    {"block_start", IF_PRESENT, .metadata = "epoch_count"},
    {"block_stop", AT_LEAST_ONCE, .metadata = "first_epoch_num"},
    {0},
};
static const demand OF_CLOSED[] = {
    {"number_of_nodes", ONCE, POSITIVE},
    {"accelerators_per_node", ONCE, FROM(0)},
    {"global_batch_size", ONCE, POSITIVE},
    {"gradient_accumulation_steps", IF_PRESENT, POSITIVE},
    {0},
};
static const demand OF_CLOSED_COSMOFLOW[] = {
    {"opt_name", ONCE, ONE_OF("sgd SGD")},
    {"opt_base_learning_rate", ONCE, FROM(0)},
    {"opt_learning_rate_warmup_epochs", ONCE, FROM(0)},
    {"opt_learning_rate_warmup_factor", ONCE, FROM(0)},
    {"opt_learning_rate_decay_boundary_epochs", .count = ONCE},
    {"opt_learning_rate_decay_factor", .count = ONCE},
    {"gradient_accumulation_frequency", IF_PRESENT, POSITIVE},
    {"dropout", IF_PRESENT, BETWEEN(0, 1 - DBL_EPSILON)},
    {"opt_weight_decay", IF_PRESENT, FROM(0)},
    {0},
};
static const demand OF_CLOSED_DEEPCAM[] = {
    {"seed", ONCE, POSITIVE},
    {"gradient_accumulation_frequency", ONCE, POSITIVE},
    {"batchnorm_group_size", ONCE, POSITIVE},
    {"opt_name", ONCE, ONE_OF("Adam AdamW LAMB")},
    {"opt_lr", ONCE, POSITIVE},
    {"opt_betas", ONCE, .form = PAIR},
    {"opt_eps", ONCE, EXACTLY(1e-6)},
    {"scheduler_type", ONCE, ONE_OF("multistep cosine_annealing")},
    {"scheduler_lr_warmup_steps", ONCE, FROM(0)},
    {"scheduler_lr_warmup_factor", ONCE, FROM(1)},
    {"train_samples", IF_PRESENT, EXACTLY(121266)},
    {"eval_samples", IF_PRESENT, EXACTLY(15158)},
    {0},
};
static const demand OF_LAMB[] = {
    {"opt_bias_correction", ONCE, .form = YES},
    {"opt_grad_averaging", ONCE, .form = YES},
    {"opt_max_grad_norm", ONCE, EXACTLY(1)},
    {0},
};
static const demand OF_MULTISTEP[] = {
    {"scheduler_milestones", ONCE, .form = LIST},
    {"scheduler_decay_rate", ONCE, BETWEEN(-INFINITY, 1)},
    {0},
};
static const demand OF_COSINE[] = {
    {"scheduler_t_max", ONCE, FROM(1)},
    {"scheduler_eta_min", ONCE, FROM(0)},
    {0},
};

static bool is_among(const char *word, const char *words)
{
    for (const char *at = words; word && *word && !strchr(word, ' ') && (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return true;
    return false;
}

static bool has_form(const json_t *value, const demand *d)
{
    switch (d->form) {
    case NOT_EMPTY:
        return value && !json_is_null(value) && !(json_is_string(value) && json_string_length(value) == 0);
    case NUMBER:
        return json_is_number(value) && json_number_value(value) >= d->least && json_number_value(value) <= d->most;
    case WORD:
        return is_among(json_string_value(value), d->words);
    case YES:
        return json_is_true(value);
    case LIST:
        return json_is_array(value);
    case PAIR:
        return json_array_size(value) == 2;
    default:
        return true;
    }
}

/* NULL if it is as it should be. */
static const char *find_flaw(const json_t *event, const json_t *first, const demand *d)
{
    const json_t *value = json_object_get(event, "value"), *first_value = json_object_get(first, "value");
    if (!has_form(value, d))
        return "has a value that the rules do not allow";
    if (d->count == ONCE && value != first_value && !json_equal(value, first_value))
        return "is repeated with another value";
    return d->metadata && !ptk_event_metadata(event, d->metadata) ? "lacks the metadata " : NULL;
}

static void check(const ptk_mllog *log, const demand *demands, json_t **unmet)
{
    for (const demand *d = demands; d->key; d++) {
        const json_t *events = ptk_mllog_events(log, d->key);
        if (!events && d->count != IF_PRESENT)
            ptk_json_append(unmet, json_sprintf("%s is missing", d->key));
        const char *flaw = NULL;
        for (size_t e = 0; e < json_array_size(events) && !flaw; e++) {
            flaw = find_flaw(json_array_get(events, e), json_array_get(events, 0), d);
            if (flaw)
                ptk_json_append(unmet,
                                json_sprintf("line %.0f: %s %s%s", ptk_event_number(json_array_get(events, e), "line"),
                                             d->key, flaw, flaw[strlen(flaw) - 1] == ' ' ? d->metadata : ""));
        }
    }
}

static void check_order(const ptk_mllog *log, json_t **unmet)
{
    enum { MOST_INIT_MS = 30 * 60 * 1000 };
    static const char *const PAIRS[][2] = {
        {"init_start", "init_stop"}, {"init_stop", "run_start"}, {"run_start", "run_stop"}};
    for (int p = 0; p < PTK_COUNT(PAIRS); p++) {
        const double line = ptk_event_number(ptk_mllog_first(log, PAIRS[p][1]), "line");
        if (line < ptk_event_number(ptk_mllog_last(log, PAIRS[p][0]), "line"))
            ptk_json_append(unmet, json_sprintf("line %.0f: %s comes before %s", line, PAIRS[p][1], PAIRS[p][0]));
    }
    const double staged = ptk_event_number(ptk_mllog_first(log, "staging_stop"), "line");
    if (!isnan(staged) && !(staged > ptk_event_number(ptk_mllog_first(log, "staging_start"), "line")))
        ptk_json_append(unmet, json_sprintf("line %.0f: staging_stop has no staging_start before it", staged));
    if (ptk_first_time(log, "init_stop") - ptk_first_time(log, "init_start") >= MOST_INIT_MS)
        ptk_json_append(unmet, json_string("initialisation took 30 minutes or more"));
}

static void check_quality(const ptk_mllog *log, const ptk_benchmark *benchmark, json_t **unmet)
{
    check(log, (const demand[]){{benchmark->quality_key, AT_LEAST_ONCE, .metadata = "epoch_num"}, {0}}, unmet);
    if (ptk_mllog_events(log, benchmark->quality_key) && !ptk_has_met_target(log, benchmark))
        ptk_json_append(unmet, json_sprintf("no %s meets the target", benchmark->quality_key));
}

static bool says(const ptk_mllog *log, const char *key, const char *word)
{
    const char *value = json_string_value(ptk_mllog_value(log, key));
    return value && strcmp(value, word) == 0;
}

json_t *ptk_list_unmet_demands(const ptk_mllog *log, const ptk_benchmark *benchmark)
{
    json_t *unmet = json_array();
    check(log, OF_ALL, &unmet);
    check(log, ptk_mllog_events(log, "block_start") ? OF_BLOCKS : OF_EPOCHS, &unmet);
    check_order(log, &unmet);
    check_quality(log, benchmark, &unmet);
    if (!says(log, "submission_division", "closed"))
        return unmet;
    check(log, OF_CLOSED, &unmet);
    if (benchmark == &ptk_cosmoflow_benchmark) {
        check(log, OF_CLOSED_COSMOFLOW, &unmet);
        return unmet;
    }
    check(log, OF_CLOSED_DEEPCAM, &unmet);
    if (says(log, "opt_name", "LAMB"))
        check(log, OF_LAMB, &unmet);
    if (says(log, "scheduler_type", "multistep"))
        check(log, OF_MULTISTEP, &unmet);
    if (says(log, "scheduler_type", "cosine_annealing"))
        check(log, OF_COSINE, &unmet);
    return unmet;
}
