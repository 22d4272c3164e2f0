#include "reference_solver.h"

#include <math.h>
#include <string.h>

enum { N = 8, PEAK = 3, BINS = 256 };

static double width_of_code(int range, int code)
{
    return pow(8, range) * (code < 16 ? 1 : code < 36 ? 2 : code < 57 ? 4 : 8);
}

static void decode(const ptk_hcal_conditions *c, int channel, const uint16_t *words, reference_hit *hit, double *sigmas)
{
    double above_pedestal[N], steps[N];
    for (int i = 0; i < N; i++) {
        const int range = words[i] % 256 / 64, code = words[i] % 64, capacitor = 4 * channel + words[i] / 1024 % 4;
        double centre = (const double[]){-0.5, 171.5, 1547.5, 12555.5}[range] + width_of_code(range, code) / 2;
        for (int below = 0; below < code; below++)
            centre += width_of_code(range, below);
        const double slope = c->qie_slope[4 * capacitor + range];
        above_pedestal[i] = (centre - c->qie_offset[4 * capacitor + range]) / slope - c->pedestal[capacitor];
        steps[i] = width_of_code(range, code) / slope;
        sigmas[i] = c->eff_width[capacitor];
        hit->charge[i] = (double)c->pedestal[capacitor] - c->eff_pedestal[capacitor];
    }
    const double x = (above_pedestal[3] + above_pedestal[4] + above_pedestal[5]) / c->fc_per_pe[channel];
    const float *n = c->sipm_nonlin + 3 * channel;
    for (int i = 0; i < N; i++) {
        hit->charge[i] += above_pedestal[i] * (n[0] + n[1] * x + n[2] * x * x);
        hit->variance[i] = steps[i] * steps[i] / 12 + sigmas[i] * sigmas[i] +
                           (hit->charge[i] > sigmas[i] ? hit->charge[i] * c->fc_per_pe[channel] : 0);
    }
}

/* What a pulse that is so late leaves in a sample, which need not exist. */
static double slice(const float *h, double late, int sample)
{
    const int i0 = (int)ceil(92.5 + late), k = sample + 1, k0 = i0 / 25;
    const double o = i0 - (92.5 + late);
    const int b = o < 0.5 ? -1 : 0, m = 25 - i0 % 25 + b;
    if (sample < 0 || sample >= N || k < k0)
        return 0;
    const int from = k == k0 ? 0 : m + 25 * (k - k0 - 1), to = k == k0 ? m : from + 25;
    double sum = (k == k0 && b < 0 ? h[0] : 0) + (o - b - 0.5) * ((double)h[to] - h[from]);
    for (int bin = from; bin < to; bin++)
        sum += h[bin];
    return sum;
}

static double slew(double charge)
{
    return fmin(10, fmax(0, 11.977461 - 1.5610227 * log(fmax(charge, 1))));
}

static void build_pulses(const float *h, reference_fit *fit, reference_matrix slopes)
{
    for (int k = 0; k < N; k++) {
        double early[N] = {0}, late[N] = {0};
        const double t = slew(fit->samples[k]);
        for (int i = 0; i < N && fit->samples[k] > 0; i++) {
            fit->pulses[k][i] = slice(h, t, i - k + PEAK);
            early[i] = slice(h, t - 2.5, i - k + PEAK) - fit->pulses[k][i];
            late[i] = slice(h, t + 2.5, i - k + PEAK) - fit->pulses[k][i];
            slopes[k][i] = (early[i] - late[i]) / 5;
        }
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                fit->spreads[k][i][j] = (early[i] * early[j] + late[i] * late[j]) / 2;
    }
}

static double linear_time(const reference_fit *fit, reference_matrix slopes)
{
    reference_matrix normal = {{0}};
    double right[REFERENCE_SIZE] = {0}, delays[REFERENCE_SIZE];
    for (int i = 0; i < N; i++) {
        double excess = -fit->samples[i];
        for (int k = 0; k < N; k++)
            excess += fit->amplitudes[k] * fit->pulses[k][i];
        for (int k = 0; k < N; k++) {
            right[k] += slopes[k][i] * excess;
            for (int j = 0; j < N; j++)
                normal[k][j] += slopes[k][i] * slopes[j][i];
        }
    }
    reference_solve(normal, right, fit->is_free, N, delays);
    return fmax(-12.5, fmin(12.5, delays[PEAK] / fit->amplitudes[PEAK]));
}

static double correlation_time(const float *h, const reference_fit *fit)
{
    double best = 0, time = 0;
    for (int delay = -75; delay <= 124; delay++) {
        double product = 0, square = 0;
        for (int i = 1; i <= 6; i++) {
            const double share = slice(h, slew(fit->amplitudes[PEAK]) + delay, i);
            product += share * fit->samples[i];
            square += share * share;
        }
        if (square > 0 && product / sqrt(square) > best) {
            best = product / sqrt(square);
            time = delay;
        }
    }
    return time;
}

static void build_noise(double correlation, const double *sigmas, const double *variances, reference_fit *fit)
{
    double shared = 0;
    for (int i = 0; i < 4 && correlation == 0; i++)
        shared += sigmas[i] * sigmas[i] / 4;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            fit->noise[i][j] = shared + (i == j                     ? variances[i]
                                         : i == j + 1 || j == i + 1 ? correlation * sigmas[i] * sigmas[j]
                                                                    : 0);
}

reference_hit reference_hcal(const ptk_hcal_conditions *c, const char *configuration, int channel,
                             const uint16_t *words)
{
    const bool is_hlt = strcmp(configuration, "hlt") == 0, has_prefit = strcmp(configuration, "prefit") == 0;
    reference_fit fit = {
        N, is_hlt ? 49 : 499, .period = 10, .loosening = 10, .first_chi2 = 9999, .stops_in_cycles = true};
    reference_hit hit = {.path = 2, .chi2 = -9999, .time = -9999};
    double sigmas[N], total = 0;
    decode(c, channel, words, &hit, sigmas);
    for (int i = 0; i < N; i++)
        total += fit.samples[i] = hit.charge[i];
    if (!(hit.charge[PEAK] > 0 && total > 0))
        return hit;

    const float *h = c->pulse_shape + c->shape[channel] * BINS;
    reference_matrix slopes = {{0}};
    build_noise(c->noise_corr[channel], sigmas, hit.variance, &fit);
    build_pulses(h, &fit, slopes);
    if (has_prefit) {
        reference_reset(&fit, PEAK, PEAK + 1);
        reference_run(&fit);
    }
    hit.path = has_prefit && fit.chi2 <= 15;
    if (hit.path == 0) {
        reference_reset(&fit, 0, N);
        reference_run(&fit);
    }
    memcpy(hit.amplitudes, fit.amplitudes, sizeof hit.amplitudes);
    hit.chi2 = fit.chi2;
    hit.passes = fit.passes;
    hit.energy = fit.amplitudes[PEAK] * c->gain[channel];
    if (fit.amplitudes[PEAK] > 0)
        hit.time = is_hlt           ? 0
                   : has_prefit     ? linear_time(&fit, slopes)
                   : hit.energy < 5 ? -999
                                    : correlation_time(h, &fit);
    return hit;
}
