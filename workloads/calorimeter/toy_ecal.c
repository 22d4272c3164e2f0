/* A toy ECAL, with CMSSW's default templates, pedestals, noise and gains as the centres of its scatter. */
#include "calorimeter/toy_detector.h"

enum { BARREL = 61200, ALL = BARREL + 14648 };
enum { GAINS = PTK_ECAL_GAINS, SAMPLES = PTK_ECAL_SAMPLES, TEMPLATE = PTK_ECAL_TEMPLATE, FULL_SCALE = 4095 };

/* The noise has a part that all samples share, and one that each passes on in part to the next. */
static const struct {
    double noise[GAINS], shared, passed_on;
    double pileup;
    double pulse[TEMPLATE], jitter[TEMPLATE]; /* the second is how a typical shift in time changes it, in thousandths */
} PARTS[] = {
    {{1.1, 0.9, 0.62},
     0.3,
     0.59,
     4,
     {0.0113979, 0.758151, 1, 0.887744, 0.673548, 0.474332, 0.319561, 0.215144, 0.147464, 0.101087, 0.0693181,
      0.0475044},
     {1.57, 7.84, 0, -2.8, -2.94, -2.34, -1.75, -0.93, -0.65, -0.48, -0.31, -0.2}},
    {{2.5, 2.0, 1.4},
     0.08,
     0.66,
     12,
     {0.116442, 0.756246, 1, 0.897182, 0.686831, 0.491506, 0.344111, 0.245731, 0.174115, 0.123361, 0.0874288, 0.061957},
     {6.23, 5.35, 0, -2.33, -2.67, -2.3, -1.93, -1.1, -0.78, -0.54, -0.4, -0.3}},
};
/* How far a crystal's timing may be off, in such shifts. */
static const double MOST_OFFSET = 3;

static void make_tables(const ptk_conditions *conditions)
{
    double *correlations = (double *)conditions->ecal.noise_corr;
    for (int at = 0; at < 2 * GAINS * SAMPLES; at++) {
        const int part = at / (GAINS * SAMPLES);
        correlations[at] = PARTS[part].shared + (1 - PARTS[part].shared) * pow(PARTS[part].passed_on, at % SAMPLES);
    }
}

static void make_channel(const ptk_conditions *conditions, int64_t channel, ptk_random *random)
{
    const ptk_ecal_conditions *own = &conditions->ecal;
    const int part = ((uint8_t *)own->endcap)[channel] = channel * ALL >= own->channels * BARREL;
    for (int gain = 0; gain < GAINS; gain++) {
        ((float *)own->ped_mean)[channel * GAINS + gain] = ptk_scatter(random, 200, 0.05);
        ((float *)own->ped_rms)[channel * GAINS + gain] = ptk_scatter(random, PARTS[part].noise[gain], 0.1);
        if (gain > 0)
            ((float *)own->gain_ratio)[channel * (GAINS - 1) + gain - 1] = ptk_scatter(random, gain == 1 ? 2 : 6, 0.03);
    }
    const double offset = MOST_OFFSET * (2 * ptk_random_uniform(random) - 1), *jitter = PARTS[part].jitter;
    for (int u = 0; u < TEMPLATE; u++) {
        ((float *)own->pulse_shape)[channel * TEMPLATE + u] = (float)(PARTS[part].pulse[u] + 1e-3 * offset * jitter[u]);
        for (int v = 0; v < TEMPLATE; v++)
            ((float *)own->pulse_cov)[(channel * TEMPLATE + u) * TEMPLATE + v] = (float)(1e-6 * jitter[u] * jitter[v]);
    }
}

static double typical_pileup(const ptk_conditions *conditions, int64_t channel)
{
    return PARTS[conditions->ecal.endcap[channel]].pileup;
}

static void add_pulses(const ptk_ecal_conditions *own, int64_t channel, const float *amplitudes, ptk_random *random,
                       double *signal)
{
    const float *shape = own->pulse_shape + channel * TEMPLATE;
    const double *jitter = PARTS[own->endcap[channel]].jitter;
    for (int pulse = 0; pulse < SAMPLES; pulse++) {
        const double shift = amplitudes[pulse] > 0 ? 1e-3 * ptk_random_normal(random) : 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            const int u = sample - pulse + PTK_ECAL_TEMPLATE_PEAK;
            signal[sample] += u < 0 ? 0 : amplitudes[pulse] * (shape[u] + shift * jitter[u]);
        }
    }
}

/* At the highest gain that does not overflow. */
static uint16_t convert(const ptk_ecal_conditions *own, int64_t channel, double signal, double noise)
{
    for (int gain = 0; gain < GAINS; gain++) {
        const int64_t at = channel * GAINS + gain;
        signal /= gain ? own->gain_ratio[channel * (GAINS - 1) + gain - 1] : 1;
        const double count = round(own->ped_mean[at] + signal + noise * own->ped_rms[at]);
        if (count <= FULL_SCALE)
            return (uint16_t)((gain + 1) << 12 | (int)fmax(0, count));
    }
    return FULL_SCALE;
}

static void digitise(const ptk_conditions *conditions, int64_t channel, const float *amplitudes, ptk_random *random,
                     uint16_t *words)
{
    const int part = conditions->ecal.endcap[channel];
    const double shared = PARTS[part].shared, passed_on = PARTS[part].passed_on;
    double signal[SAMPLES] = {0};
    add_pulses(&conditions->ecal, channel, amplitudes, random, signal);
    const double common = sqrt(shared) * ptk_random_normal(random);
    double drifting = ptk_random_normal(random);
    for (int sample = 0; sample < SAMPLES; sample++) {
        words[sample] = convert(&conditions->ecal, channel, signal[sample], common + sqrt(1 - shared) * drifting);
        drifting = passed_on * drifting + sqrt(1 - passed_on * passed_on) * ptk_random_normal(random);
    }
}

const ptk_toy_detector ptk_toy_ecal = {ALL, 0, make_tables, make_channel, typical_pileup, 5, 1e5, digitise};
