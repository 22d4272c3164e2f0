#include "jedinet/toy.h"

#include "base/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { GLUON, QUARK, W, Z, TOP };
static const double W_MASS = 80.4, Z_MASS = 91.2, TOP_MASS = 172.5, MASS_RESOLUTION = 0.05, JET_RADIUS = 0.8;

/* A particle, or a prong that is yet to fragment. Both are massless. */
typedef struct ray {
    double pt, eta, phi;
} ray;

typedef struct fragmentation {
    double multiplicity, hardness, width; /* the second is the spread of ln pt */
} fragmentation;

static const fragmentation OF_GLUON = {62, 1.2, 0.06}, OF_QUARK = {34, 1.6, 0.03}, OF_DECAY = {19, 1.4, 0.025};

typedef struct jet_maker {
    ptk_random random;
    ray particles[PTK_TOY_JET_SLOTS];
    int count;
} jet_maker;

static double draw_between(jet_maker *m, double low, double high)
{
    return low + (high - low) * ptk_random_uniform(&m->random);
}

static ray move(ray from, double pt, double distance, double direction)
{
    return (ray){pt, from.eta + distance * cos(direction), from.phi + distance * sin(direction)};
}

/* Softer particles stray further. */
static void fragment(jet_maker *m, ray prong, fragmentation f)
{
    const double drawn = f.multiplicity * exp(0.28 * ptk_random_normal(&m->random));
    const int count = (int)ptk_min(ptk_max(1, llround(drawn)), PTK_TOY_JET_SLOTS - m->count);
    ray *own = m->particles + m->count;
    double total = 0;
    for (int p = 0; p < count; p++)
        total += own[p].pt = exp(f.hardness * ptk_random_normal(&m->random));
    for (int p = 0; p < count; p++) {
        const double share = own[p].pt / total, spread = f.width * pow(share * count, -0.4);
        const double distance = fmin(JET_RADIUS, spread * sqrt(-2 * log(ptk_random_uniform(&m->random))));
        own[p] = move(prong, share * prong.pt, distance, draw_between(m, 0, 2 * PTK_PI));
    }
    m->count += count;
}

/* At small angles, mass^2 = first_mass^2 / share + share (1 - share) (pt distance)^2. */
static void split(jet_maker *m, ray parent, double mass, double first_mass, double share, ray children[2])
{
    const double seen = mass * (1 + MASS_RESOLUTION * ptk_random_normal(&m->random));
    const double distance =
        sqrt(fmax(0, seen * seen - first_mass * first_mass / share) / (share * (1 - share))) / parent.pt;
    const double direction = draw_between(m, 0, 2 * PTK_PI);
    children[0] = move(parent, share * parent.pt, (1 - share) * distance, direction);
    children[1] = move(parent, (1 - share) * parent.pt, -share * distance, direction);
}

static void decay_boson(jet_maker *m, ray boson, double mass)
{
    ray quarks[2];
    split(m, boson, mass, 0, draw_between(m, 0.15, 0.85), quarks);
    fragment(m, quarks[0], OF_DECAY);
    fragment(m, quarks[1], OF_DECAY);
}

static void fill(jet_maker *m, int label, ray origin)
{
    ray children[2];
    if (label == GLUON || label == QUARK) {
        fragment(m, origin, label == GLUON ? OF_GLUON : OF_QUARK);
    } else if (label == TOP) {
        split(m, origin, TOP_MASS, W_MASS, draw_between(m, 0.45, 0.85), children);
        decay_boson(m, children[0], W_MASS);
        fragment(m, children[1], OF_DECAY);
    } else {
        decay_boson(m, origin, label == W ? W_MASS : Z_MASS);
    }
}

static int by_falling_pt(const void *a, const void *b)
{
    return (((const ray *)a)->pt < ((const ray *)b)->pt) - (((const ray *)a)->pt > ((const ray *)b)->pt);
}

static double wrap(double phi)
{
    return remainder(phi, 2 * PTK_PI);
}

typedef struct jet_frame {
    ray axis;
    double energy, turn; /* the second brings the jet's longest extent along eta */
} jet_frame;

static jet_frame find_frame(const jet_maker *m)
{
    double px = 0, py = 0, pz = 0, energy = 0, along = 0, across = 0;
    for (const ray *p = m->particles; p < m->particles + m->count; p++) {
        px += p->pt * cos(p->phi);
        py += p->pt * sin(p->phi);
        pz += p->pt * sinh(p->eta);
        energy += p->pt * cosh(p->eta);
    }
    const ray axis = {hypot(px, py), asinh(pz / hypot(px, py)), atan2(py, px)};
    for (const ray *p = m->particles; p < m->particles + m->count; p++) {
        const double eta = p->eta - axis.eta, phi = wrap(p->phi - axis.phi);
        along += p->pt * (eta * eta - phi * phi);
        across += p->pt * 2 * eta * phi;
    }
    return (jet_frame){axis, energy, atan2(across, along) / 2};
}

static void write_features(ray p, jet_frame jet, float *to)
{
    const double energy = p.pt * cosh(p.eta), eta = p.eta - jet.axis.eta, phi = wrap(p.phi - jet.axis.phi);
    const double turned_eta = eta * cos(jet.turn) + phi * sin(jet.turn);
    const double turned_phi = phi * cos(jet.turn) - eta * sin(jet.turn);
    const double features[PTK_JET_FEATURES] = {p.pt * cos(p.phi),
                                               p.pt * sin(p.phi),
                                               p.pt * sinh(p.eta),
                                               energy,
                                               energy / jet.energy,
                                               p.pt,
                                               p.pt / jet.axis.pt,
                                               p.eta,
                                               eta,
                                               turned_eta,
                                               wrap(p.phi),
                                               phi,
                                               turned_phi,
                                               hypot(eta, phi),
                                               tanh(p.eta),
                                               tanh(turned_eta)};
    for (int f = 0; f < PTK_JET_FEATURES; f++)
        to[f] = (float)features[f];
}

ptk_labelled_jet ptk_draw_toy_jet(ptk_random random, float *particles)
{
    jet_maker m = {.random = random};
    const int label = (int)ptk_random_below(&m.random, PTK_JET_CLASSES);
    ray origin;
    origin.pt = 1000 * (1 + 0.05 * ptk_random_normal(&m.random));
    origin.eta = 0.6 * ptk_random_normal(&m.random);
    origin.phi = draw_between(&m, -PTK_PI, PTK_PI);
    fill(&m, label, origin);
    qsort(m.particles, (size_t)m.count, sizeof *m.particles, by_falling_pt);
    const jet_frame frame = find_frame(&m);
    for (int64_t p = 0; p < m.count; p++)
        write_features(m.particles[p], frame, particles + p * PTK_JET_FEATURES);
    return (ptk_labelled_jet){particles, m.count, label};
}
