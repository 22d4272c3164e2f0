#include "train/gradskip.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>

enum { WINDOW_STEPS = 10, BRAKING_STEPS = 10, MANY_RENEWALS = 5 };

static const char *const KINDS[] = {"none", "thresholds", "variance", NULL};

#define RULE(name, member, type) \
    .key = (name), .kind = PTK_SETTING_##type, .offset = offsetof(ptk_gradskip_rule, member)
const ptk_setting ptk_gradskip_settings[] = {
    {RULE("gradskip", kind, CHOICE), .choices = KINDS},
    {RULE("gradskip_tensors", watched, INTEGERS), .min = 1, .max = 1e6},
    {RULE("gradskip_thresholds", thresholds, REALS), .max = 1e38},
    {RULE("gradskip_start", start, INTEGER), .max = 1e9},
    {RULE("gradskip_interval", interval, INTEGER), .min = 1, .max = 1e9},
    {0},
};

#define STATE(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_gradskip_state, member)
const ptk_setting ptk_gradskip_state_settings[] = {
    {STATE(halted, INTEGER), .max = 1e6},
    {STATE(braked, INTEGER), .max = 1e6},
    {STATE(braking_steps, INTEGER), .max = BRAKING_STEPS},
    {STATE(stage, INTEGER), .max = PTK_MAX_LIST_LENGTH},
    {STATE(samples, INTEGER), .max = 1e9},
    {STATE(level, REAL), .max = 1e300},
    {0},
};

/* NULL past the last. */
static const ptk_parameter *find_tensor(const ptk_parameters *parameters, int64_t number)
{
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++)
        if (!p->frozen && number-- == 0)
            return p;
    return NULL;
}

/* The first tensors lie last. */
static int64_t count_floats_of_prefix(const ptk_parameters *parameters, int64_t tensors)
{
    return tensors > 0 ? parameters->trainable_floats - find_tensor(parameters, tensors - 1)->offset : 0;
}

/* Past the last tensor if there is none. A convolution's weight has at least 4 dimensions. */
static int64_t find_next_convolution(const ptk_parameters *parameters, int64_t from)
{
    while (find_tensor(parameters, from) && find_tensor(parameters, from)->shape.rank < 4)
        from++;
    return from;
}

ptk_status ptk_gradskip_check(const ptk_gradskip_rule *rule, const ptk_parameters *parameters, const ptk_recipe *recipe)
{
    if (rule->kind == PTK_NO_GRADSKIP)
        return PTK_OK;
    if (ptk_has_master(recipe) || recipe->sharing.adasum || recipe->sharing.shard_optimizer)
        return ptk_fail(PTK_ERR_ARGUMENT, "GradSkip excludes a master, Adasum and a sharded optimiser");
    if (rule->kind != PTK_GRADSKIP_BY_THRESHOLDS)
        return PTK_OK;
    if (rule->watched.count != rule->thresholds.count)
        return ptk_fail(PTK_ERR_ARGUMENT, "gradskip_tensors has %d entries, but gradskip_thresholds %d",
                        rule->watched.count, rule->thresholds.count);
    for (int i = 0; i < rule->watched.count; i++)
        if (!find_tensor(parameters, rule->watched.values[i]) ||
            (i > 0 && rule->watched.values[i] <= rule->watched.values[i - 1]))
            return ptk_fail(PTK_ERR_ARGUMENT,
                            "gradskip_tensors must rise, and be among the model's tensors. %" PRId64 " is not",
                            rule->watched.values[i]);
    return PTK_OK;
}

ptk_status ptk_gradskip_apply(const ptk_gradskip_state *state, ptk_optimiser *optimiser)
{
    const ptk_parameters *parameters = optimiser->parameters;
    if (!find_tensor(parameters, ptk_max(state->halted, state->braked)))
        return ptk_fail(PTK_ERR_INPUT, "the checkpoint's GradSkip has halted more tensors than the model has");
    return ptk_optimiser_halt(optimiser, count_floats_of_prefix(parameters, state->halted));
}

static ptk_status measure(const ptk_optimiser *optimiser, int64_t number, double *norm, double *variance)
{
    const ptk_parameter *p = find_tensor(optimiser->parameters, number);
    const int64_t count = ptk_shape_count(&p->shape);
    float *values;
    PTK_TRY(PTK_ALLOCATE(values, count));
    const ptk_view stored = {optimiser->parameters->values, (size_t)p->offset * sizeof(float)};
    const ptk_status status = ptk_download(optimiser->queue, values, stored, ptk_shape_bytes(&p->shape));
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
    free(values);
    *norm = sqrt(squares);
    *variance = fmax(0, (squares - sum * sum / (double)count) / (double)count);
    return status;
}

static ptk_status watch_norm(const ptk_gradskip_rule *rule, ptk_gradskip_state *state, const ptk_optimiser *optimiser)
{
    if (state->stage >= rule->watched.count)
        return PTK_OK;
    const int64_t watched = rule->watched.values[state->stage];
    double norm, variance;
    PTK_TRY(measure(optimiser, watched, &norm, &variance));
    state->level += norm;
    if (++state->samples < WINDOW_STEPS)
        return PTK_OK;
    if (state->level / WINDOW_STEPS < rule->thresholds.values[state->stage]) {
        state->braked = watched;
        state->braking_steps = BRAKING_STEPS;
        state->stage++;
    }
    state->samples = 0;
    state->level = 0;
    return PTK_OK;
}

/* A layer reaches to the next convolution. The last one always goes on training. */
static ptk_status watch_variance(ptk_gradskip_state *state, const ptk_optimiser *optimiser)
{
    const int64_t watched = find_next_convolution(optimiser->parameters, state->halted);
    const int64_t next = find_next_convolution(optimiser->parameters, watched + 1);
    if (!find_tensor(optimiser->parameters, next))
        return PTK_OK;
    double norm, variance;
    PTK_TRY(measure(optimiser, watched, &norm, &variance));
    const double share = state->halted == 0 ? 0.95 : state->samples > MANY_RENEWALS ? 0.96 : 0.98;
    if (variance > state->level) {
        state->level = variance;
        state->samples++;
    } else if (variance < share * state->level) {
        *state = (ptk_gradskip_state){.halted = next};
    }
    return PTK_OK;
}

/* Tensors that are about to stop lose their momentum after each step. */
static ptk_status brake(ptk_gradskip_state *state, const ptk_optimiser *optimiser)
{
    const ptk_parameters *parameters = optimiser->parameters;
    const int64_t floats = count_floats_of_prefix(parameters, state->braked);
    if (--state->braking_steps == 0)
        state->halted = state->braked;
    const ptk_view moments = {optimiser->first, (size_t)(parameters->trainable_floats - floats) * sizeof(float)};
    return moments.buffer ? ptk_fill_zero(optimiser->queue, moments, (size_t)floats * sizeof(float)) : PTK_OK;
}

ptk_status ptk_gradskip_observe(const ptk_gradskip_rule *rule, ptk_gradskip_state *state, ptk_optimiser *optimiser,
                                int64_t step)
{
    if (state->braking_steps > 0)
        PTK_TRY(brake(state, optimiser));
    if (rule->kind == PTK_GRADSKIP_BY_THRESHOLDS)
        PTK_TRY(watch_norm(rule, state, optimiser));
    if (rule->kind == PTK_GRADSKIP_BY_VARIANCE && step >= rule->start && (step - rule->start) % rule->interval == 0)
        PTK_TRY(watch_variance(state, optimiser));
    return ptk_gradskip_apply(state, optimiser);
}
