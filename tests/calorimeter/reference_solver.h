#pragma once

#include "reference.h"

typedef double reference_matrix[REFERENCE_SIZE][REFERENCE_SIZE];

typedef struct reference_fit {
    int size, max_passes, period;
    double loosening, first_chi2;
    bool stops_in_cycles;
    double samples[REFERENCE_SIZE];
    reference_matrix pulses, noise, spreads[REFERENCE_SIZE]; /* a pulse to a row, and the covariance of each */

    bool is_fitted[REFERENCE_SIZE], is_free[REFERENCE_SIZE];
    double amplitudes[REFERENCE_SIZE], chi2;
    int passes;
    reference_matrix gram; /* of the last pass */
} reference_fit;

/* With the pulses from `first` up to `end`. */
void reference_reset(reference_fit *fit, int first, int end);
/* Goes on from the amplitudes that it has. Those of pulses that are not fitted count in the covariance alone. */
void reference_run(reference_fit *fit);
/* Solves the chosen rows and columns of a positive definite system. Other entries of x become 0. */
void reference_solve(reference_matrix a, const double *b, const bool *is_chosen, int size, double *x);
