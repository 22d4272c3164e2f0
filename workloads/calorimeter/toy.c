#include "calorimeter/toy.h"

#include "calorimeter/toy_detector.h"
#include "io/tensor_list.h"

#include <inttypes.h>

const ptk_toy_calorimeter ptk_default_toy_calorimeter = {.events = 16, .occupancy = 0.1, .pileup = 60};

enum { CONDITIONS_KEY, READOUT_KEY, DIGI_KEY };
enum { MOST_DIGIS = 1 << 26 };
static const double DEPOSITS_PER_COLLISION = 0.006, SIGNAL_CHANCE = 0.3, SIGNAL_SLOPE = 0.6;

typedef struct generator {
    const ptk_calorimeter_kind *kind;
    const ptk_toy_detector *detector;
    const ptk_toy_calorimeter *toy;
    ptk_conditions conditions;
    ptk_tensor_list list;
} generator;

static ptk_random stream_of(const generator *g, int purpose, int64_t number)
{
    return ptk_random_stream((uint64_t)g->toy->seed, ptk_mix(ptk_mix_text(purpose, g->kind->name), (uint64_t)number));
}

static ptk_status make_conditions(generator *g)
{
    g->conditions.any.channels = g->toy->channels ? g->toy->channels : g->detector->channels;
    if (g->detector->shapes)
        g->conditions.hcal.shapes = g->detector->shapes;
    for (const ptk_condition_array *array = g->kind->arrays; array->name; array++) {
        const ptk_stored_tensor like = ptk_describe_array(array, &g->conditions);
        void *data;
        PTK_TRY(ptk_tensor_list_append(&g->list, &like, &data));
        ptk_set_array(array, &g->conditions, data);
    }
    g->detector->make_tables(&g->conditions);
    for (int64_t channel = 0; channel < g->conditions.any.channels; channel++) {
        ptk_random random = stream_of(g, CONDITIONS_KEY, channel);
        g->detector->make_channel(&g->conditions, channel, &random);
    }
    return PTK_OK;
}

static double exponential(ptk_random *random)
{
    return -log(ptk_random_uniform(random));
}

/* Returns how many channels the event reads out, and lists them if it is given room. */
static int64_t read_out(const generator *g, int64_t event, int32_t *channels)
{
    ptk_random random = stream_of(g, READOUT_KEY, event);
    int64_t count = 0;
    for (int32_t channel = 0; channel < g->conditions.any.channels; channel++) {
        if (ptk_random_uniform(&random) >= g->toy->occupancy)
            continue;
        if (channels)
            channels[count] = channel;
        count++;
    }
    return count;
}

/* Each crossing has a Poisson number of deposits from pile-up, and the one in time may have a signal. */
static void deposit(const generator *g, int64_t channel, ptk_random *random, float *amplitudes)
{
    const double typical = g->detector->typical_pileup(&g->conditions, channel);
    for (int pulse = 0; pulse < g->kind->samples; pulse++)
        for (double left = DEPOSITS_PER_COLLISION * g->toy->pileup; (left -= exponential(random)) > 0;)
            amplitudes[pulse] += (float)(typical * exponential(random));
    if (ptk_random_uniform(random) < SIGNAL_CHANCE)
        amplitudes[g->kind->in_time] +=
            (float)fmin(g->detector->least_signal * exp(exponential(random) / SIGNAL_SLOPE), g->detector->most_signal);
}

static ptk_status make_events(generator *g)
{
    const int64_t first = g->toy->first_event, events = g->toy->events, samples = g->kind->samples;
    void *offset_data, *channel_data, *words, *truth;
    PTK_TRY(ptk_tensor_list_append(&g->list, &(ptk_stored_tensor){"event_offsets", "I64", 1, .dims = {events + 1}},
                                   &offset_data));
    int64_t *offsets = offset_data;
    for (int64_t e = 0; e < events; e++)
        offsets[e + 1] = offsets[e] + read_out(g, first + e, NULL);
    const int64_t count = offsets[events];
    PTK_TRY(
        ptk_tensor_list_append(&g->list, &(ptk_stored_tensor){"channel", "I32", 1, .dims = {count}}, &channel_data));
    PTK_TRY(
        ptk_tensor_list_append(&g->list, &(ptk_stored_tensor){"truth", "F32", 2, .dims = {count, samples}}, &truth));
    PTK_TRY(ptk_tensor_list_append(&g->list, &(ptk_stored_tensor){"digi", "U16", 2, .dims = {count, samples}}, &words));

    int32_t *channels = channel_data;
    for (int64_t e = 0; e < events; e++) {
        read_out(g, first + e, channels + offsets[e]);
        ptk_random random = stream_of(g, DIGI_KEY, first + e);
        for (int64_t digi = offsets[e]; digi < offsets[e + 1]; digi++) {
            float *amplitudes = (float *)truth + digi * samples;
            deposit(g, channels[digi], &random, amplitudes);
            g->detector->digitise(&g->conditions, channels[digi], amplitudes, &random,
                                  (uint16_t *)words + digi * samples);
        }
    }
    return PTK_OK;
}

static ptk_status generate(generator *g, json_t *metadata, ptk_safetensors **out)
{
    PTK_TRY(make_conditions(g));
    const double expected = (double)g->toy->events * g->toy->occupancy * (double)g->conditions.any.channels;
    if (expected > MOST_DIGIS)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%" PRId64 " toy events would have %.3g digis, and a rank makes %d at most. Ask for fewer",
                        g->toy->events, expected, MOST_DIGIS);
    PTK_TRY(make_events(g));
    return ptk_safetensors_adopt("toy", g->list.tensors, g->list.count, metadata, out);
}

ptk_status ptk_make_toy_digis(const ptk_calorimeter_kind *kind, const ptk_toy_calorimeter *toy, ptk_safetensors **out)
{
    *out = NULL;
    generator g = {.kind = kind, .detector = kind == &ptk_ecal ? &ptk_toy_ecal : &ptk_toy_hcal, .toy = toy};
    json_t *metadata = json_pack("{s:s}", "data", "toy");
    const ptk_status status = generate(&g, metadata, out);
    json_decref(metadata);
    if (status != PTK_OK)
        ptk_tensor_list_release(&g.list);
    return status;
}
