/* A toy HCAL, with CMSSW's default gains and SiPMs as the centres of its scatter. */
#include "calorimeter/toy_detector.h"
#include "ops/calorimeter/hcal_pulse.h"

enum { TOWERS = 9072 + 6768, SHAPES = 2, SAMPLES = PTK_HCAL_SAMPLES, SLICE_NS = 25 };
enum { CAPACITORS = PTK_QIE_CAPACITORS, RANGES = PTK_QIE_RANGES, CODES_IN_A_RANGE = PTK_QIE_CODES / RANGES };

#define GEV_PER_FC 6.252e-4
static const float SATURATIONS[SHAPES][3] = {{1.00985f, 7.84089e-6f, 2.86282e-10f},
                                             {1.00546f, 6.40239e-6f, 1.27011e-10f}};
/* Noise of which this much is passed on to the next sample has the correlation below. */
#define PASSED_ON 0.28
static const double CORRELATION = PASSED_ON / (1 + PASSED_ON * PASSED_ON), JITTER_NS = 1;

/* The share of the light that has come so long after the table's start: a fast part, and a slow tail. */
static double share_by(int shape, double ns)
{
    const double late = fmax(0, ns - 7), fast = late / (4.5 + 0.5 * shape);
    return 0.85 * (1 - exp(-fast) * (1 + fast + fast * fast / 2)) + 0.15 * (1 - exp(-late / 30));
}

static void make_tables(const ptk_conditions *conditions)
{
    for (int shape = 0; shape < SHAPES; shape++)
        for (int bin = 0; bin < PTK_SHAPE_BINS; bin++)
            ((float *)conditions->hcal.pulse_shape)[shape * PTK_SHAPE_BINS + bin] =
                (float)(share_by(shape, bin + 1) - share_by(shape, bin));
}

/* Every fourth has no correlation between neighbours, which the fit takes as noise that all samples share. */
static void make_channel(const ptk_conditions *conditions, int64_t channel, ptk_random *random)
{
    const ptk_hcal_conditions *own = &conditions->hcal;
    const int shape = ((uint8_t *)own->shape)[channel] = (uint8_t)ptk_random_below(random, SHAPES);
    ((float *)own->gain)[channel] = ptk_scatter(random, GEV_PER_FC, 0.1);
    ((float *)own->fc_per_pe)[channel] = ptk_scatter(random, 40, 0.1);
    ((float *)own->noise_corr)[channel] = channel % 4 == 3 ? 0 : (float)CORRELATION;
    for (int power = 0; power < 3; power++)
        ((float *)own->sipm_nonlin)[3 * channel + power] = SATURATIONS[shape][power];
    const float dark_charge = ptk_scatter(random, 45, 0.7), width = ptk_scatter(random, 30, 0.5);
    for (int64_t at = channel * CAPACITORS; at < (channel + 1) * CAPACITORS; at++) {
        ((float *)own->pedestal)[at] = ptk_scatter(random, 17.3, 0.1);
        ((float *)own->eff_pedestal)[at] = own->pedestal[at] + dark_charge;
        ((float *)own->eff_width)[at] = ptk_scatter(random, width, 0.05);
        for (int range = 0; range < RANGES; range++) {
            ((float *)own->qie_offset)[at * RANGES + range] = ptk_scatter(random, 1, 0.5) - 1;
            ((float *)own->qie_slope)[at * RANGES + range] = ptk_scatter(random, 0.05376, 0.02);
        }
    }
}

static double typical_pileup(const ptk_conditions *conditions, int64_t channel)
{
    return 0.4 / conditions->hcal.gain[channel];
}

/* A pulse in time and without delay begins 7 ns before sample 3 does. */
static void add_pulses(int shape, const float *amplitudes, ptk_random *random, double *signal)
{
    for (int pulse = 0; pulse < SAMPLES; pulse++) {
        if (amplitudes[pulse] == 0)
            continue;
        const double start =
            SLICE_NS * pulse - 7.0 + ptk_hcal_slew(amplitudes[pulse]) + JITTER_NS * ptk_random_normal(random);
        for (int sample = 0; sample < SAMPLES; sample++)
            signal[sample] += amplitudes[pulse] * (share_by(shape, SLICE_NS * (sample + 1) - start) -
                                                   share_by(shape, SLICE_NS * sample - start));
    }
}

/* What the SiPM's saturation divides by. The polynomial is in the pixels that did fire. */
static double find_saturation(const float *polynomial, double pixels)
{
    double low = 0.5, high = 100;
    for (int step = 0; step < 32; step++) {
        const double middle = (low + high) / 2, fired = pixels / middle;
        *(middle < polynomial[0] + fired * (polynomial[1] + fired * polynomial[2]) ? &low : &high) = middle;
    }
    return low;
}

/* In the lowest range that does not overflow. */
static int convert(const ptk_hcal_conditions *own, int64_t capacitor, double charge)
{
    for (int code = 0; code < PTK_QIE_CODES - 1; code++) {
        const int64_t at = capacitor * RANGES + code / CODES_IN_A_RANGE;
        const ptk_qie_bin bin = ptk_describe_qie_bin(code);
        if (charge * own->qie_slope[at] + own->qie_offset[at] < bin.centre + bin.width / 2)
            return code;
    }
    return PTK_QIE_CODES - 1;
}

static void digitise(const ptk_conditions *conditions, int64_t channel, const float *amplitudes, ptk_random *random,
                     uint16_t *words)
{
    const ptk_hcal_conditions *own = &conditions->hcal;
    const int first_capacitor = (int)ptk_random_below(random, CAPACITORS);
    const bool is_shared = own->noise_corr[channel] == 0;
    double charges[SAMPLES] = {0}, earlier = ptk_random_normal(random);
    add_pulses(own->shape[channel], amplitudes, random, charges);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int64_t at = channel * CAPACITORS + (first_capacitor + sample) % CAPACITORS;
        const double fresh = ptk_random_normal(random);
        const double noise = is_shared ? fresh + earlier : (fresh + PASSED_ON * earlier) / hypot(1, PASSED_ON);
        earlier = is_shared ? earlier : fresh;
        charges[sample] += sqrt(fmax(0, charges[sample]) * own->fc_per_pe[channel]) * ptk_random_normal(random) +
                           own->eff_pedestal[at] - own->pedestal[at] + noise * own->eff_width[at];
    }
    const double *in_time = charges + PTK_HCAL_IN_TIME;
    const double saturation = find_saturation(own->sipm_nonlin + 3 * channel,
                                              (in_time[0] + in_time[1] + in_time[2]) / own->fc_per_pe[channel]);
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int capacitor = (first_capacitor + sample) % CAPACITORS;
        const int64_t at = channel * CAPACITORS + capacitor;
        words[sample] = (uint16_t)((sample == PTK_HCAL_IN_TIME) << 14 | capacitor << 10 |
                                   convert(own, at, charges[sample] / saturation + own->pedestal[at]));
    }
}

const ptk_toy_detector ptk_toy_hcal = {TOWERS,         SHAPES,           make_tables,      make_channel,
                                       typical_pileup, 0.3 / GEV_PER_FC, 400 / GEV_PER_FC, digitise};
