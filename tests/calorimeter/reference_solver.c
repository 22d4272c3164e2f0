#include "reference_solver.h"

#include <math.h>

static void cholesky(reference_matrix a, int size, reference_matrix root)
{
    for (int i = 0; i < size; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = a[i][j];
            for (int k = 0; k < j; k++)
                rest -= root[i][k] * root[j][k];
            root[i][j] = i == j ? sqrt(rest) : rest / root[j][j];
        }
    }
}

static void substitute(reference_matrix root, int size, const double *b, double *x)
{
    for (int i = 0; i < size; i++) {
        x[i] = b[i];
        for (int k = 0; k < i; k++)
            x[i] -= root[i][k] * x[k];
        x[i] /= root[i][i];
    }
}

static double dot(const double *a, const double *b, int size)
{
    double sum = 0;
    for (int i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

void reference_solve(reference_matrix a, const double *b, const bool *is_chosen, int size, double *x)
{
    int chosen[REFERENCE_SIZE], count = 0;
    for (int i = 0; i < size; i++) {
        x[i] = 0;
        if (is_chosen[i])
            chosen[count++] = i;
    }
    reference_matrix part = {{0}}, root;
    double y[REFERENCE_SIZE] = {0};
    for (int i = 0; i < count; i++) {
        y[i] = b[chosen[i]];
        for (int j = 0; j < count; j++)
            part[i][j] = a[chosen[i]][chosen[j]];
    }
    cholesky(part, count, root);
    substitute(root, count, y, y);
    for (int i = count - 1; i >= 0; i--) {
        for (int k = i + 1; k < count; k++)
            y[i] -= root[k][i] * y[k];
        x[chosen[i]] = y[i] /= root[i][i];
    }
}

static void settle_free_pulses(reference_fit *fit, const double *projections, double *a)
{
    for (;;) {
        double z[REFERENCE_SIZE], alpha = INFINITY;
        int leaving = -1;
        reference_solve(fit->gram, projections, fit->is_free, fit->size, z);
        for (int k = 0; k < fit->size; k++) {
            const double own = a[k] == 0 ? 0 : a[k] / (a[k] - z[k]);
            if (fit->is_free[k] && z[k] <= 0 && own < alpha) {
                alpha = own;
                leaving = k;
            }
        }
        for (int k = 0; k < fit->size; k++)
            a[k] = leaving < 0 ? z[k] : k == leaving ? 0 : a[k] + alpha * (z[k] - a[k]);
        if (leaving < 0)
            return;
        fit->is_free[leaving] = false;
    }
}

static void lawson_hanson(reference_fit *fit, const double *projections, double *a)
{
    double least = 1e-11, last_slope = 0;
    int last = -1;
    bool has_free = false;
    for (int k = 0; k < fit->size; k++)
        has_free |= fit->is_free[k];
    for (int iteration = 0;;) {
        if (iteration > 0 || !has_free) {
            int best = -1;
            double slope = -INFINITY;
            for (int k = 0; k < fit->size; k++) {
                const double own = projections[k] - dot(fit->gram[k], a, fit->size);
                if (fit->is_fitted[k] && !fit->is_free[k] && own > slope) {
                    slope = own;
                    best = k;
                }
            }
            if (best < 0 || slope < least || (best == last && slope == last_slope) || iteration >= 500)
                return;
            fit->is_free[last = best] = true;
            last_slope = slope;
        }
        settle_free_pulses(fit, projections, a);
        if (++iteration % fit->period == 0)
            least *= fit->loosening;
    }
}

static double run_pass(reference_fit *fit)
{
    const int n = fit->size;
    reference_matrix covariance = {{0}}, root, pulses;
    double samples[REFERENCE_SIZE], projections[REFERENCE_SIZE] = {0}, a[REFERENCE_SIZE] = {0}, chi2 = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            covariance[i][j] = fit->noise[i][j];
            for (int k = 0; k < n; k++)
                covariance[i][j] += fit->amplitudes[k] * fit->amplitudes[k] * fit->spreads[k][i][j];
        }
    }
    cholesky(covariance, n, root);
    substitute(root, n, fit->samples, samples);
    for (int k = 0; k < n; k++) {
        substitute(root, n, fit->pulses[k], pulses[k]);
        projections[k] = dot(pulses[k], samples, n);
        for (int j = 0; j <= k; j++)
            fit->gram[j][k] = fit->gram[k][j] = dot(pulses[j], pulses[k], n);
        a[k] = fit->is_free[k] ? fit->amplitudes[k] : 0;
    }
    lawson_hanson(fit, projections, a);
    for (int i = 0; i < n; i++) {
        double residual = samples[i];
        for (int k = 0; k < n; k++)
            residual -= pulses[k][i] * a[k];
        chi2 += residual * residual;
        fit->amplitudes[i] = fit->is_fitted[i] ? a[i] : fit->amplitudes[i];
    }
    return chi2;
}

void reference_reset(reference_fit *fit, int first, int end)
{
    for (int k = 0; k < REFERENCE_SIZE; k++) {
        fit->is_fitted[k] = k >= first && k < end;
        fit->is_free[k] = false;
        fit->amplitudes[k] = 0;
    }
    fit->chi2 = fit->first_chi2;
}

void reference_run(reference_fit *fit)
{
    double previous = fit->chi2;
    for (fit->passes = 0; fit->passes < fit->max_passes;) {
        const double chi2 = run_pass(fit);
        fit->passes++;
        if (fit->stops_in_cycles && chi2 == previous && chi2 < fit->chi2)
            return;
        previous = fit->chi2;
        fit->chi2 = chi2;
        if (!(fabs(chi2 - previous) >= 1e-3))
            return;
    }
}
