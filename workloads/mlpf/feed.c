#include "mlpf/feed.h"

#include "base/arithmetic.h"
#include "ops/dropout/dropout.h"
#include "ops/events/rules.h"

#include <string.h>

/* Where a plan's input is written, and how many values it has. */
typedef struct integers {
    int32_t *values;
    int64_t count;
} integers;

static integers integers_of(const ptk_plan *plan, const ptk_tensor *input)
{
    return (integers){ptk_plan_input(plan, input), ptk_shape_count(&input->shape)};
}

static void fill_from(integers to, int64_t first, int64_t value)
{
    for (int64_t i = first; i < to.count; i++)
        to.values[i] = (int32_t)value;
}

static int find_type(const ptk_integer_list *types, float type)
{
    int place = 0;
    while (place < types->count && (float)types->values[place] != type)
        place++;
    return place;
}

/* Types follow each other at random, so a search for each element would mispredict a branch for most. */
enum { LISTED_TYPES = 32 };

static int look_up_type(const int places[LISTED_TYPES], const ptk_integer_list *types, float type)
{
    const bool is_listed = type >= 0 && type < LISTED_TYPES && (float)(int)type == type;
    return is_listed ? places[(int)type] : find_type(types, type);
}

/* A stable counting sort. */
static void sort_by_type(integers offsets, integers order, const ptk_mlpf_config *config, const ptk_mlpf_batch *batch)
{
    int32_t next[PTK_MAX_LIST_LENGTH + 2];
    int places[LISTED_TYPES];
    for (int type = 0; type < LISTED_TYPES; type++)
        places[type] = find_type(&config->elemtypes, (float)type);
    fill_from(offsets, 0, 0);
    for (int64_t row = 0; row < batch->rows; row++)
        offsets.values[look_up_type(places, &config->elemtypes, batch->x[row * config->input_dim]) + 1]++;
    for (int64_t type = 1; type < offsets.count; type++)
        offsets.values[type] += offsets.values[type - 1];
    memcpy(next, offsets.values, (size_t)offsets.count * sizeof *next);
    for (int64_t row = 0; row < batch->rows; row++)
        order.values[next[look_up_type(places, &config->elemtypes, batch->x[row * config->input_dim])]++] =
            (int32_t)row;
}

static void write_noise_keys(uint32_t *keys, const ptk_mlpf_batch *batch)
{
    for (int64_t e = 0; e < batch->event_count; e++) {
        const ptk_mlpf_batch_event *event = &batch->events[e];
        ptk_dropout_write_keys(event->noise_key, event->length, keys + 2 * event->begin);
    }
}

/* Padding sorts last and sends no messages, so it only decides how many projections the hash uses. */
static void cut_bins(integers offsets, integers hash_columns, const ptk_mlpf_config *config,
                     const ptk_mlpf_batch *batch)
{
    int64_t bin = 0;
    fill_from(hash_columns, 0, 0);
    for (int64_t e = 0; e < batch->event_count; e++) {
        const ptk_mlpf_batch_event *event = &batch->events[e];
        for (int64_t first = 0; first < event->length; first += config->bin_size)
            offsets.values[bin++] = (int32_t)(event->begin + first);
        const int64_t columns = ptk_ceil_div(event->padded_length, config->bin_size) / 2;
        hash_columns.values[e] = (int32_t)(ptk_mlpf_dialect(config)->is_classic ? ptk_max(1, columns) : columns);
    }
    fill_from(offsets, bin, batch->rows);
}

/* After cut_bins. */
static void describe_bins(const ptk_mlpf_network *network, const ptk_plan *plan, const ptk_mlpf_config *config,
                          const ptk_mlpf_batch *batch)
{
    const int32_t *starts = ptk_plan_input(plan, network->bins);
    const integers firsts = integers_of(plan, network->bins_of_events);
    float *shares = ptk_plan_input(plan, network->bin_shares);
    uint32_t *keys = network->bin_noise_keys ? ptk_plan_input(plan, network->bin_noise_keys) : NULL;
    int64_t bins = 0;
    for (int64_t e = 0; e < batch->event_count; e++) {
        const int64_t count = ptk_ceil_div(batch->events[e].length, config->bin_size);
        firsts.values[e] = (int32_t)bins;
        if (keys)
            ptk_dropout_write_keys(batch->events[e].noise_key, count, keys + 2 * bins);
        bins += count;
    }
    fill_from(firsts, batch->event_count, bins);
    for (int64_t bin = 0; bin < bins; bin++)
        for (int32_t row = starts[bin]; row < starts[bin + 1]; row++)
            shares[row] = ptk_bin_share(starts[bin + 1] - starts[bin]);
}

static void copy_rows(const ptk_plan *plan, const ptk_tensor *input, const float *from, int64_t rows)
{
    float *to = ptk_plan_input(plan, input);
    if (rows > 0)
        memcpy(to, from, (size_t)(rows * ptk_shape_cols(&input->shape)) * sizeof(float));
}

void ptk_mlpf_feed(const ptk_mlpf_network *network, const ptk_plan *plan, const ptk_mlpf_config *config,
                   const ptk_mlpf_batch *batch, const double *counts)
{
    const integers events = integers_of(plan, network->events);
    for (int64_t e = 0; e < batch->event_count; e++)
        events.values[e] = (int32_t)batch->events[e].begin;
    fill_from(events, batch->event_count, batch->rows);
    copy_rows(plan, network->x, batch->x, batch->rows);
    sort_by_type(integers_of(plan, network->types), integers_of(plan, network->type_order), config, batch);

    if (network->pad_counts) {
        const integers pads = integers_of(plan, network->pad_counts);
        for (int64_t e = 0; e < batch->event_count; e++)
            pads.values[e] = (int32_t)(batch->events[e].padded_length - batch->events[e].length);
        fill_from(pads, batch->event_count, 0);
    }
    if (network->blank_element)
        memset(ptk_plan_input(plan, network->blank_element), 0, ptk_shape_bytes(&network->blank_element->shape));
    if (network->noise_keys)
        write_noise_keys(ptk_plan_input(plan, network->noise_keys), batch);
    if (network->bins)
        cut_bins(integers_of(plan, network->bins), integers_of(plan, network->hash_columns), config, batch);
    if (network->bins_of_events)
        describe_bins(network, plan, config, batch);
    if (network->targets) {
        copy_rows(plan, network->targets, batch->targets, batch->rows);
        ptk_mlpf_scale_losses(config, counts, ptk_plan_input(plan, network->loss_scales));
    }
    if (network->pileup_scale)
        *(float *)ptk_plan_input(plan, network->pileup_scale) = ptk_mlpf_pileup_scale(config, counts);
}
