/* HCAL's conditions and configurations. */
#include "base/memory.h"
#include "calorimeter/conditions.h"
#include "ops/kernels.h"

#include <inttypes.h>

#define AT(member) offsetof(ptk_hcal_conditions, member)
enum { CAPACITORS = PTK_QIE_CAPACITORS, RANGES = PTK_QIE_RANGES, SAMPLES = PTK_HCAL_SAMPLES };

/* With a correlation beyond a half between neighbours alone, the noise need not be positive definite. */
static const ptk_condition_array ARRAYS[] = {
    {"cond.shape", "U8", AT(shape), 0, PTK_MAX_SHAPES - 1, .rows = PTK_BY_CHANNEL},
    {"cond.qie_offset", "F32", AT(qie_offset), PTK_ANY_SIGN, .dims = {CAPACITORS, RANGES}},
    {"cond.qie_slope", "F32", AT(qie_slope), PTK_POSITIVE, .dims = {CAPACITORS, RANGES}},
    {"cond.pedestal", "F32", AT(pedestal), PTK_ANY_SIGN, .dims = {CAPACITORS}},
    {"cond.eff_pedestal", "F32", AT(eff_pedestal), PTK_ANY_SIGN, .dims = {CAPACITORS}},
    {"cond.eff_width", "F32", AT(eff_width), PTK_POSITIVE, .dims = {CAPACITORS}},
    {"cond.gain", "F32", AT(gain), PTK_POSITIVE, .rows = PTK_BY_CHANNEL},
    {"cond.fc_per_pe", "F32", AT(fc_per_pe), PTK_POSITIVE, .rows = PTK_BY_CHANNEL},
    {"cond.noise_corr", "F32", AT(noise_corr), -0.5, 0.5, .rows = PTK_BY_CHANNEL},
    {"cond.sipm_nonlin", "F32", AT(sipm_nonlin), PTK_ANY_SIGN, .dims = {3}},
    {"pulse_shape", "F32", AT(pulse_shape), -1, 1, {PTK_SHAPE_BINS}, PTK_BY_SHAPE},
    {0},
};

static const ptk_fit_configuration CONFIGURATIONS[] = {
    {"hlt", {.pulses = SAMPLES, .max_passes = 49}},
    {"prefit", {.pulses = SAMPLES, .max_passes = 499, .has_prefit = true, .timing = PTK_LINEAR_TIME}},
    {"cctime", {.pulses = SAMPLES, .max_passes = 499, .timing = PTK_CORRELATION_TIME}},
    {0},
};

static double add_bins(const float *shape, int begin, int end)
{
    double sum = 0;
    for (int bin = begin; bin < end; bin++)
        sum += shape[bin];
    return sum;
}

static ptk_status check(const ptk_conditions *conditions)
{
    const ptk_hcal_conditions *given = &conditions->hcal;
    for (int64_t shape = 0; shape < given->shapes; shape++) {
        const double sum = add_bins(given->pulse_shape + shape * PTK_SHAPE_BINS, 0, PTK_SHAPE_BINS);
        if (fabs(sum - 1) > 0.01)
            return ptk_fail(PTK_ERR_ARGUMENT, "pulse_shape of shape %" PRId64 " adds up to %g, expected 1", shape, sum);
    }
    for (int64_t channel = 0; channel < given->channels; channel++) {
        if (given->shape[channel] >= given->shapes)
            return ptk_fail(PTK_ERR_ARGUMENT,
                            "cond.shape of channel %" PRId64 " is %d, but pulse_shape has shapes 0 to %" PRId64,
                            channel, given->shape[channel], given->shapes - 1);
        if (given->sipm_nonlin[3 * channel] < PTK_LEAST_POSITIVE)
            return ptk_fail(PTK_ERR_ARGUMENT,
                            "cond.sipm_nonlin of channel %" PRId64 " has %g in entry 0, which must be positive",
                            channel, given->sipm_nonlin[3 * channel]);
    }
    return PTK_OK;
}

ptk_qie_bin ptk_describe_qie_bin(int code)
{
    static const float FIRST_EDGES[RANGES] = {-0.5f, 171.5f, 1547.5f, 12555.5f};
    enum { CODES = PTK_QIE_CODES / RANGES };
    float edge = FIRST_EDGES[code / CODES], width = 0;
    for (int own = 0; own <= code % CODES; own++) {
        edge += width;
        width = (float)(1 << (3 * (code / CODES) + (own >= 16) + (own >= 36) + (own >= 57)));
    }
    return (ptk_qie_bin){edge + width / 2, width};
}

/* Slice k of 25 ns is sample k - 1, and a pulse without delay begins at 92.5 ns. As upstream does, the slice in which
 * it begins counts the first bin's rest, or loses a part of it. */
static ptk_hcal_cell tabulate_cell(const float *shape, int cell)
{
    enum { SLICE = 25, ONSET_IN_HALVES = 185 };
    const int halves = ONSET_IN_HALVES + PTK_HCAL_FIRST_CELL + cell, onset = (halves + 1) / 2;
    const bool ends_on_a_bin = halves % 2 == 0;
    ptk_hcal_cell out = {0};
    for (int slice = onset < SLICE ? 1 : onset / SLICE; slice <= SAMPLES; slice++) {
        const bool is_first = slice == onset / SLICE;
        const int end = SLICE * (slice + 1) - onset - ends_on_a_bin, begin = is_first ? 0 : end - SLICE;
        const double slope = (double)shape[end] - shape[begin];
        const double half_bin = ends_on_a_bin ? slope / 2 + (is_first ? shape[0] : 0) : 0;
        out.at_end[slice - 1] = (float)(add_bins(shape, begin, end) + half_bin);
        out.gain_per_ns_earlier[slice - 1] = (float)slope;
    }
    return out;
}

static void pack_tower(const ptk_hcal_conditions *given, int64_t channel, ptk_hcal_tower *tower)
{
    const float *saturation = given->sipm_nonlin + 3 * channel;
    *tower = (ptk_hcal_tower){.gain = given->gain[channel],
                              .charge_per_pixel = given->fc_per_pe[channel],
                              .noise_correlation = given->noise_corr[channel],
                              .saturation = {saturation[0], saturation[1], saturation[2]},
                              .shape = given->shape[channel]};
    for (int number = 0; number < CAPACITORS; number++) {
        const int64_t at = channel * CAPACITORS + number;
        ptk_hcal_capacitor *capacitor = &tower->capacitors[number];
        capacitor->pedestal = given->pedestal[at];
        capacitor->dark_charge = given->eff_pedestal[at] - given->pedestal[at];
        capacitor->width = given->eff_width[at];
        for (int range = 0; range < RANGES; range++) {
            capacitor->offset[range] = given->qie_offset[at * RANGES + range];
            capacitor->charge_per_count[range] = 1 / given->qie_slope[at * RANGES + range];
        }
    }
}

static ptk_status pack(const ptk_conditions *conditions, ptk_packed_conditions *out)
{
    const ptk_hcal_conditions *given = &conditions->hcal;
    const int64_t cell_count = given->shapes * PTK_HCAL_CELLS;
    out->table_bytes = PTK_QIE_CODES * sizeof(ptk_qie_bin) + (size_t)cell_count * sizeof(ptk_hcal_cell);
    ptk_hcal_tower *towers = out->rows = ptk_allocate(1, out->row_bytes = (size_t)given->channels * sizeof *towers);
    ptk_qie_bin *bins = out->table = ptk_allocate(1, out->table_bytes);
    if (!towers || !bins)
        return PTK_ERR_MEMORY;
    for (int64_t channel = 0; channel < given->channels; channel++)
        pack_tower(given, channel, &towers[channel]);
    for (int code = 0; code < PTK_QIE_CODES; code++)
        bins[code] = ptk_describe_qie_bin(code);
    ptk_hcal_cell *cells = (ptk_hcal_cell *)(bins + PTK_QIE_CODES);
    for (int at = 0; at < cell_count; at++)
        cells[at] = tabulate_cell(given->pulse_shape + at / PTK_HCAL_CELLS * PTK_SHAPE_BINS, at % PTK_HCAL_CELLS);
    return PTK_OK;
}

const ptk_calorimeter_kind ptk_hcal = {"hcal", SAMPLES, PTK_HCAL_IN_TIME, PTK_KERNEL_hcal_fit, ARRAYS, CONFIGURATIONS,
                                       check,  pack};
