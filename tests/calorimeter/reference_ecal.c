#include "reference_solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 10, PEAK = 5, TEMPLATE = 12 };

static double refit_at(reference_fit *fit, const double *samples, double amplitude)
{
    for (int i = 0; i < N; i++)
        fit->samples[i] = samples[i] - amplitude * fit->pulses[PEAK][i];
    fit->is_fitted[PEAK] = fit->is_free[PEAK] = false;
    fit->amplitudes[PEAK] = amplitude;
    reference_run(fit);
    return fit->chi2;
}

static double estimate_error(reference_fit *fit)
{
    double samples[N];
    memcpy(samples, fit->samples, sizeof samples);
    const double x = fit->amplitudes[PEAK], e = 1 / sqrt(fit->gram[PEAK][PEAK]), least = fit->chi2;
    const double up = e / sqrt(refit_at(fit, samples, x + e) - least), y = fmax(0, x - e);
    return x / up > 0.5 ? (up + (x - y) / sqrt(refit_at(fit, samples, y) - least)) / 2 : up;
}

static void build_model(const ptk_ecal_conditions *c, int channel, int gain, double noise, reference_fit *fit)
{
    const float *shape = c->pulse_shape + channel * TEMPLATE, *spread = c->pulse_cov + channel * TEMPLATE * TEMPLATE;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            fit->noise[i][j] = noise * noise * c->noise_corr[(c->endcap[channel] * 3 + gain) * N + abs(i - j)];
            for (int crossing = -PEAK; crossing < N - PEAK; crossing++) {
                const int u = i - 3 - crossing, v = j - 3 - crossing;
                fit->pulses[crossing + PEAK][i] = u < 0 ? 0 : shape[u];
                fit->spreads[crossing + PEAK][i][j] = u < 0 || v < 0 ? 0 : spread[u * TEMPLATE + v];
            }
        }
    }
}

reference_hit reference_ecal(const ptk_ecal_conditions *c, const char *configuration, int channel,
                             const uint16_t *words)
{
    static const int GAIN_OF_ID[] = {2, 0, 1, 2};
    const double scales[] = {1, c->gain_ratio[2 * channel],
                             (double)c->gain_ratio[2 * channel] * c->gain_ratio[2 * channel + 1]};
    reference_fit fit = {.size = N, .period = 16, .loosening = 2};
    int first_saturated = -1;
    bool has_switched = false;
    for (int i = N - 1; i >= 0; i--) {
        const int id = words[i] / 4096 % 4;
        fit.samples[i] =
            ((double)(words[i] % 4096) - c->ped_mean[3 * channel + GAIN_OF_ID[id]]) * scales[GAIN_OF_ID[id]];
        first_saturated = id == 0 ? i : first_saturated;
        has_switched |= id > 1;
    }
    if (first_saturated >= 0)
        return (reference_hit){.amplitudes[PEAK] = first_saturated == PEAK ? 49140 : fit.samples[PEAK],
                               .path = first_saturated == PEAK ? 3 : 4};
    if (has_switched && !c->endcap[channel])
        return (reference_hit){.amplitudes[PEAK] = fit.samples[PEAK] / c->pulse_shape[channel * TEMPLATE + 2],
                               .path = 2};

    const int gain = GAIN_OF_ID[words[PEAK] / 4096 % 4];
    const bool has_prefit = strcmp(configuration, "prefit") == 0;
    build_model(c, channel, gain, scales[gain] * c->ped_rms[3 * channel + gain], &fit);
    reference_hit hit = {.path = 0};
    if (has_prefit) {
        reference_reset(&fit, PEAK, PEAK + 1);
        fit.amplitudes[PEAK] = fit.samples[PEAK];
        fit.max_passes = 1;
        reference_run(&fit);
        hit.path = fit.chi2 < (c->endcap[channel] ? 10 : 15);
    }
    if (hit.path == 0) {
        reference_reset(&fit, 0, has_prefit ? 8 : N);
        fit.max_passes = 50;
        reference_run(&fit);
    }
    memcpy(hit.amplitudes, fit.amplitudes, sizeof hit.amplitudes);
    hit.chi2 = fit.chi2;
    hit.passes = fit.passes;
    hit.amplitude_error = hit.path == 0 ? estimate_error(&fit) : 0;
    return hit;
}
