/* Both fits in float64, one digi at a time, with index sets and plain Cholesky factors. They share no code with the
 * kernels. */
#pragma once

#include <partikern/calorimeter.h>

enum { REFERENCE_SIZE = 10 };

typedef struct reference_hit {
    double amplitudes[REFERENCE_SIZE], amplitude_error, energy, time, chi2;
    double charge[REFERENCE_SIZE], variance[REFERENCE_SIZE];
    int path, passes;
} reference_hit;

reference_hit reference_ecal(const ptk_ecal_conditions *c, const char *configuration, int channel,
                             const uint16_t *words);
reference_hit reference_hcal(const ptk_hcal_conditions *c, const char *configuration, int channel,
                             const uint16_t *words);
