#include "simulate/scaling/step.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "mlpf/cost.h"
#include "train/batch_plan.h"
#include "train/buckets.h"

#include <math.h>

enum { BUCKET_CHANNEL, LOSS_CHANNEL, CHANNELS };
enum { LOSS_FLOATS = 2 * (PTK_MAX_LOSS_TERMS + 2) };

typedef struct simulation {
    const ptk_training_scenario *scenario;
    double seconds[PTK_EVENT_SIZES], mean_seconds;
    int64_t estimated_costs[PTK_EVENT_SIZES];
    ptk_share share;
    ptk_buckets buckets;
    ptk_traffic *traffic;
    double *compute_seconds;
} simulation;

/* The trainer sees a dataset without end, whose events are drawn from the sample. */
static int sampled_event(const simulation *s, int64_t index)
{
    return (int)(ptk_mix((uint64_t)s->scenario->seed, (uint64_t)index) % (uint64_t)s->scenario->sizes->count);
}

static int64_t estimate_cost(void *self, bool validation, int64_t index)
{
    (void)validation;
    const simulation *s = self;
    return s->estimated_costs[sampled_event(s, index)];
}

static void price_events(simulation *s)
{
    const ptk_training_scenario *scenario = s->scenario;
    const ptk_step_profile *profile = scenario->profile;
    const double profiled_cost =
        (double)profile->events * (double)ptk_mlpf_event_cost(scenario->config, profile->elements);
    for (int e = 0; e < scenario->sizes->count; e++) {
        s->estimated_costs[e] = ptk_mlpf_event_cost(scenario->config, scenario->sizes->estimates[e]);
        s->seconds[e] = profile->pass_seconds / profiled_cost *
                        (double)ptk_mlpf_event_cost(scenario->config, scenario->sizes->lengths[e]);
        s->mean_seconds += s->seconds[e] / scenario->sizes->count;
    }
}

static ptk_status deal_step(simulation *s, int64_t step)
{
    const ptk_training_scenario *scenario = s->scenario;
    const ptk_trainable model = {.data = s, .cost = estimate_cost, .training_samples = INT64_C(1) << 60};
    ptk_recipe recipe = ptk_default_recipe;
    recipe.batch_size = scenario->batch;
    recipe.shuffle = false;
    ptk_random random = ptk_random_stream((uint64_t)scenario->seed, (uint64_t)step);
    for (int rank = 0; rank < scenario->ranks; rank++) {
        PTK_TRY(ptk_share_global_batch(&model, &recipe, &(ptk_crew){.rank = rank, .size = scenario->ranks}, step,
                                       &s->share));
        double seconds = 0;
        for (int64_t e = 0; e < s->share.count; e++)
            seconds += s->seconds[sampled_event(s, s->share.samples[e].index)];
        s->compute_seconds[rank] = seconds * exp(scenario->jitter * ptk_random_normal(&random));
    }
    return PTK_OK;
}

/* A few small batches are not of the mean size, and that would hide the differences between two points of a curve. */
static void scale_to_mean_batch(simulation *s)
{
    double total = 0;
    for (int rank = 0; rank < s->scenario->ranks; rank++)
        total += s->compute_seconds[rank];
    for (int rank = 0; total > 0 && rank < s->scenario->ranks; rank++)
        s->compute_seconds[rank] *= s->mean_seconds * (double)s->scenario->batch / total;
}

static ptk_status list_traffic(simulation *s)
{
    const ptk_training_scenario *scenario = s->scenario;
    const int64_t floats = scenario->profile->gradient_floats;
    PTK_TRY(ptk_plan_buckets(floats, scenario->ranks, scenario->bucket_bytes, &scenario->profile->typical_flops,
                             &s->buckets));
    PTK_TRY(PTK_ALLOCATE(s->traffic, s->buckets.count + 1));
    for (int b = 0; b < s->buckets.count; b++) {
        const int part = ptk_gradient_part(ptk_min(s->buckets.ends[b], floats) - 1, floats);
        s->traffic[b] = (ptk_traffic){ptk_bucket_floats(&s->buckets, b), scenario->value_bytes,
                                      .channel = BUCKET_CHANNEL, .ready = scenario->profile->part_ready[part]};
    }
    s->traffic[s->buckets.count] = (ptk_traffic){LOSS_FLOATS, sizeof(float), true, LOSS_CHANNEL, 1};
    return PTK_OK;
}

static ptk_status simulate(simulation *s, ptk_step_prediction *out)
{
    const ptk_training_scenario *scenario = s->scenario;
    const double steps = (double)scenario->steps;
    price_events(s);
    PTK_TRY(list_traffic(s));
    PTK_TRY(PTK_ALLOCATE(s->compute_seconds, scenario->ranks));
    const ptk_network_job job = {scenario->platform,   scenario->ranks, scenario->algorithm, s->traffic,
                                 s->buckets.count + 1, CHANNELS,        s->compute_seconds};
    *out = (ptk_step_prediction){.serial = scenario->profile->serial_seconds, .algorithm = "none"};
    for (int64_t step = 1; step <= scenario->steps; step++) {
        PTK_TRY(deal_step(s, step));
        scale_to_mean_batch(s);
        double mean = 0, slowest = 0, end = 0;
        for (int rank = 0; rank < scenario->ranks; rank++) {
            mean += s->compute_seconds[rank] / scenario->ranks;
            slowest = fmax(slowest, s->compute_seconds[rank]);
        }
        if (scenario->ranks > 1)
            PTK_TRY(ptk_simulate_network(&job, &end));
        out->compute += mean / steps;
        out->waiting += fmax(0, slowest - mean) / steps;
        out->transfer += fmax(0, end - slowest) / steps;
    }
    out->buckets = scenario->ranks > 1 ? s->buckets.count : 0;
    return scenario->ranks > 1 ? ptk_name_simulated_algorithm(&job, s->traffic[0].count, &out->algorithm) : PTK_OK;
}

ptk_status ptk_predict_step(const ptk_training_scenario *scenario, ptk_step_prediction *out)
{
    simulation *s;
    PTK_TRY(PTK_ALLOCATE(s, 1));
    s->scenario = scenario;
    const ptk_status status = simulate(s, out);
    free(s->share.samples);
    free(s->buckets.ends);
    free(s->traffic);
    free(s->compute_seconds);
    free(s);
    return status;
}
