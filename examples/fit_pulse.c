/* Fits one digi of one ECAL crystal, which has a pulse of 1,000 counts in time and one of 200 two crossings earlier.
 *
 *   cc fit_pulse.c $(pkg-config --cflags --libs partikern) -o fit_pulse
 */
#include <partikern/calorimeter.h>

#include <stdio.h>

enum { GAIN_12 = 1 << 12, SAMPLES = 10 };

int main(void)
{
    static const float shape[12] = {0.011f, 0.758f, 1,      0.888f, 0.674f, 0.474f,
                                    0.32f,  0.215f, 0.147f, 0.101f, 0.069f, 0.048f};
    static const float exactly_known[12 * 12];
    double white_noise[2 * 3 * SAMPLES] = {0};
    for (int set = 0; set < 2 * 3; set++)
        white_noise[set * SAMPLES] = 1;
    const ptk_ecal_conditions conditions = {
        .struct_size = sizeof conditions,
        .channels = 1,
        .endcap = (const uint8_t[]){0},
        .ped_mean = (const float[]){200, 200, 200},
        .ped_rms = (const float[]){1.1f, 0.9f, 0.62f},
        .gain_ratio = (const float[]){2, 6},
        .pulse_shape = shape,
        .pulse_cov = exactly_known,
        .noise_corr = white_noise,
    };
    uint16_t words[SAMPLES] = {200, 202, 352, 411, 1136, 1335, 1183, 938, 717, 549};
    for (int sample = 0; sample < SAMPLES; sample++)
        words[sample] |= GAIN_12;

    ptk_calorimeter *ecal;
    ptk_calorimeter_hit hit;
    ptk_status status = ptk_ecal_create(&conditions, NULL, &ecal);
    if (status == PTK_OK)
        status = ptk_calorimeter_fit(ecal, 1, words, (const int32_t[]){0}, &hit);
    if (status == PTK_OK)
        printf("%.0f counts in time, %.0f in crossing -2, chi2 %.2f\n", hit.amplitude, hit.amplitudes[3], hit.chi2);
    else
        fprintf(stderr, "%s\n", ptk_error_message());
    ptk_calorimeter_destroy(ecal);
    return status != PTK_OK;
}
