/* ECAL's conditions and configurations. */
#include "base/memory.h"
#include "calorimeter/conditions.h"
#include "ops/kernels.h"

#include <inttypes.h>

#define AT(member) offsetof(ptk_ecal_conditions, member)
enum { GAINS = PTK_ECAL_GAINS, SAMPLES = PTK_ECAL_SAMPLES, TEMPLATE = PTK_ECAL_TEMPLATE, CORRELATIONS = 2 * GAINS };

static const ptk_condition_array ARRAYS[] = {
    {"cond.endcap", "U8", AT(endcap), 0, 1, .rows = PTK_BY_CHANNEL},
    {"cond.ped_mean", "F32", AT(ped_mean), PTK_ANY_SIGN, .dims = {GAINS}},
    {"cond.ped_rms", "F32", AT(ped_rms), PTK_POSITIVE, .dims = {GAINS}},
    {"cond.gain_ratio", "F32", AT(gain_ratio), PTK_POSITIVE, .dims = {GAINS - 1}},
    {"cond.pulse_shape", "F32", AT(pulse_shape), PTK_ANY_SIGN, .dims = {TEMPLATE}},
    {"cond.pulse_cov", "F32", AT(pulse_cov), PTK_ANY_SIGN, .dims = {TEMPLATE, TEMPLATE}},
    {"noise_corr", "F64", AT(noise_corr), -1, 1, {GAINS, SAMPLES}, PTK_BY_BARREL_AND_ENDCAP},
    {0},
};

static const ptk_fit_configuration CONFIGURATIONS[] = {
    {"hlt", {.pulses = SAMPLES, .max_passes = 50}},
    {"prefit", {.pulses = 8, .max_passes = 50, .has_prefit = true}},
    {0},
};

static bool is_positive_definite(const double *by_distance)
{
    double matrix[SAMPLES][SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        for (int j = 0; j < SAMPLES; j++)
            matrix[i][j] = by_distance[abs(i - j)];
    for (int pivot = 0; pivot < SAMPLES; pivot++) {
        if (!(matrix[pivot][pivot] > 1e-6))
            return false;
        for (int i = pivot + 1; i < SAMPLES; i++)
            for (int j = pivot + 1; j < SAMPLES; j++)
                matrix[i][j] -= matrix[i][pivot] * matrix[pivot][j] / matrix[pivot][pivot];
    }
    return true;
}

static ptk_status check_crystal(const ptk_ecal_conditions *given, int64_t channel)
{
    const float peak = given->pulse_shape[channel * TEMPLATE + PTK_ECAL_TEMPLATE_PEAK];
    if (peak < PTK_LEAST_POSITIVE)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "cond.pulse_shape of channel %" PRId64 " has %g at its peak, entry %d, which must be positive",
                        channel, peak, PTK_ECAL_TEMPLATE_PEAK);
    for (int u = 0; u < TEMPLATE; u++) {
        const float variance = given->pulse_cov[(channel * TEMPLATE + u) * TEMPLATE + u];
        if (variance < 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "cond.pulse_cov of channel %" PRId64 " has the variance %g in row %d",
                            channel, variance, u);
    }
    return PTK_OK;
}

static ptk_status check(const ptk_conditions *conditions)
{
    for (int set = 0; set < CORRELATIONS; set++)
        if (!is_positive_definite(conditions->ecal.noise_corr + set * SAMPLES))
            return ptk_fail(PTK_ERR_ARGUMENT, "noise_corr of the %s is not positive definite at gain %d",
                            set < GAINS ? "barrel" : "endcap", (const int[]){12, 6, 1}[set % GAINS]);
    for (int64_t channel = 0; channel < conditions->any.channels; channel++)
        PTK_TRY(check_crystal(&conditions->ecal, channel));
    return PTK_OK;
}

static void pack_crystal(const ptk_ecal_conditions *given, int64_t channel, ptk_ecal_crystal *crystal)
{
    crystal->is_endcap = given->endcap[channel];
    for (int gain = 0; gain < GAINS; gain++) {
        crystal->pedestal[gain] = given->ped_mean[channel * GAINS + gain];
        crystal->scale[gain] =
            gain ? crystal->scale[gain - 1] * given->gain_ratio[channel * (GAINS - 1) + gain - 1] : 1;
        const float noise = crystal->scale[gain] * given->ped_rms[channel * GAINS + gain];
        crystal->variance[gain] = noise * noise;
    }
    for (int row = 0; row < TEMPLATE; row++) {
        crystal->pulse[row] = given->pulse_shape[channel * TEMPLATE + row];
        for (int column = 0; column <= row; column++)
            crystal->pulse_covariance[PTK_LOWER(row, column)] =
                given->pulse_cov[(channel * TEMPLATE + row) * TEMPLATE + column];
    }
}

static ptk_status pack(const ptk_conditions *conditions, ptk_packed_conditions *out)
{
    const int64_t channels = conditions->any.channels;
    ptk_ecal_crystal *crystals = out->rows = ptk_allocate(1, out->row_bytes = (size_t)channels * sizeof *crystals);
    float *table = out->table = ptk_allocate(1, out->table_bytes = sizeof *table * CORRELATIONS * SAMPLES);
    if (!crystals || !table)
        return PTK_ERR_MEMORY;
    for (int64_t channel = 0; channel < channels; channel++)
        pack_crystal(&conditions->ecal, channel, &crystals[channel]);
    for (int at = 0; at < CORRELATIONS * SAMPLES; at++)
        table[at] = (float)conditions->ecal.noise_corr[at];
    return PTK_OK;
}

const ptk_calorimeter_kind ptk_ecal = {"ecal", SAMPLES, PTK_ECAL_IN_TIME, PTK_KERNEL_ecal_fit, ARRAYS, CONFIGURATIONS,
                                       check,  pack};
