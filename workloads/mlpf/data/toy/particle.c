#include "mlpf/data/toy/particle.h"

#include "mlpf/data/event.h"

static double mass_of(toy_species species)
{
    switch (species) {
    case TOY_CHARGED_HADRON:
        return 0.1396; /* a pion */
    case TOY_NEUTRAL_HADRON:
        return 0.4976; /* a kaon */
    case TOY_MUON:
        return 0.1057;
    default:
        return 0;
    }
}

double ptk_toy_energy(toy_species species, double momentum)
{
    const double mass = mass_of(species);
    return sqrt(momentum * momentum + mass * mass);
}

static int class_of(ptk_detector detector, toy_species species)
{
    const ptk_layout *layout = ptk_detector_layout(detector);
    int index = layout->class_count - 1;
    while (index > 0 && layout->class_codes[index] != (int)species)
        index--;
    return index;
}

void ptk_toy_write_particle(ptk_detector detector, const toy_particle *particle, float *y)
{
    y[PTK_Y_CLASS] = (float)class_of(detector, particle->species);
    y[PTK_Y_CHARGE] = (float)particle->charge;
    y[PTK_Y_PT] = (float)particle->pt;
    y[PTK_Y_ETA] = (float)particle->eta;
    y[PTK_Y_SIN_PHI] = (float)sin(particle->phi);
    y[PTK_Y_COS_PHI] = (float)cos(particle->phi);
    y[PTK_Y_ENERGY] = (float)particle->energy;
}
