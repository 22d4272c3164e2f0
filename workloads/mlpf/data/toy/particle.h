/* A stable particle, true or reconstructed, and its row of ytarget or ycand. */
#pragma once

#include "base/arithmetic.h"
#include "mlpf/data/detector.h"

#include <math.h>

/* The values are upstream's particle codes. */
typedef enum toy_species {
    TOY_FORWARD_HADRONIC = 1,
    TOY_FORWARD_ELECTROMAGNETIC = 2,
    TOY_ELECTRON = 11,
    TOY_NEUTRINO = 12,
    TOY_MUON = 13,
    TOY_PHOTON = 22,
    TOY_NEUTRAL_HADRON = 130,
    TOY_CHARGED_HADRON = 211,
} toy_species;

typedef struct toy_particle {
    toy_species species;
    int charge;
    double pt, eta, phi, energy;
    double vertex_z;
    bool is_pileup;
} toy_particle;

double ptk_toy_energy(toy_species species, double momentum);
/* Fills the columns from the class to the energy. */
void ptk_toy_write_particle(ptk_detector detector, const toy_particle *particle, float *y);

static inline double toy_wrap_phi(double phi)
{
    return fabs(phi) <= PTK_PI ? phi : remainder(phi, 2 * PTK_PI);
}

static inline double toy_polar_angle(double eta)
{
    return 2 * atan(exp(-eta));
}
