/* Sequential jet clustering, with the algorithms and cuts of upstream's evaluation. */
#pragma once

#include "mlpf/data/detector.h"
#include "mlpf/data/event.h"

#include <math.h>

enum { PTK_NO_JET = -1 };

typedef struct ptk_momentum {
    double px, py, pz, energy;
} ptk_momentum;

typedef enum ptk_jet_algorithm {
    PTK_JETS_ANTI_KT,    /* by transverse momentum, rapidity and azimuth */
    PTK_JETS_EE_ANTI_KT, /* by energy and angle: the e+e- generalised kt with p = -1 */
} ptk_jet_algorithm;

typedef struct ptk_jet_definition {
    ptk_jet_algorithm algorithm;
    double radius; /* in (0, pi] */
    double min_pt; /* a jet is kept if its pt is above this, which is at least 0 */
} ptk_jet_definition;

ptk_jet_definition ptk_detector_jet_definition(ptk_detector detector);

/* Fills `jets` with PTK_JET_COLUMNS columns, by falling pt. Unless NULL, `jet_of` gets each particle's row of `jets`,
 * or PTK_NO_JET. Particles at rest are left out, and one that is not finite is PTK_ERR_NUMERIC. Thread-safe. */
ptk_status ptk_cluster_jets(ptk_jet_definition definition, const ptk_momentum *particles, int64_t count,
                            ptk_table *jets, int32_t *jet_of);
/* The same for a table laid out like ytarget. Rows of class 0 are left out; sine and cosine need not be normalised. */
ptk_status ptk_cluster_table_jets(ptk_jet_definition definition, const ptk_table *particles, ptk_table *jets,
                                  int32_t *jet_of);

static inline ptk_momentum ptk_momentum_from(double pt, double eta, double phi, double energy)
{
    return (ptk_momentum){pt * cos(phi), pt * sin(phi), pt * sinh(eta), energy};
}

static inline ptk_momentum ptk_momentum_sum(ptk_momentum a, ptk_momentum b)
{
    return (ptk_momentum){a.px + b.px, a.py + b.py, a.pz + b.pz, a.energy + b.energy};
}

static inline double ptk_momentum_pt(ptk_momentum p)
{
    return sqrt(p.px * p.px + p.py * p.py);
}

static inline double ptk_momentum_eta(ptk_momentum p)
{
    return asinh(p.pz / ptk_momentum_pt(p));
}

static inline double ptk_momentum_phi(ptk_momentum p)
{
    return atan2(p.py, p.px);
}
