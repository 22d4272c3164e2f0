/* What each particle, taken alone, leaves in the tracker and the calorimeters. */
#include "mlpf/data/toy/stages.h"

#include "base/memory.h"

static const double LEPTON_EFFICIENCY = 0.99;
static const double MIN_ELECTRON_TRACK_PT = 2, HADRON_AS_ELECTRON_CHANCE = 0.03, PUNCH_THROUGH_CHANCE = 0.01;
static const double EARLY_SHOWER_CHANCE = 0.6, MAX_FRONT_SHARE = 0.7;
static const double MIN_LEAKING_ENERGY = 10, LEAK_CHANCE = 0.25, MAX_TAIL_SHARE = 0.2;
static const double MAX_SPLIT_SHARE = 0.35, SPLIT_DISTANCE = 0.07;

/* One particle on its way through the detector. */
typedef struct passage {
    const toy_setup *setup;
    ptk_random *random;
    toy_signals *signals;
    const toy_particle *particle;
    int32_t index;
} passage;

static ptk_status add_signal(passage *p, const toy_element *element)
{
    toy_signals *list = p->signals;
    PTK_TRY(PTK_RESERVE(list->items, list->capacity, list->count + 1));
    list->items[list->count++] = (toy_signal){*element, p->index, TOY_NO_ROW};
    return PTK_OK;
}

static bool is_tracked(passage *p)
{
    const toy_tracker *tracker = &p->setup->tracker;
    const toy_particle *particle = p->particle;
    if (particle->charge == 0 || fabs(particle->eta) > tracker->max_eta)
        return false;
    const double plateau = particle->species == TOY_CHARGED_HADRON ? tracker->efficiency : LEPTON_EFFICIENCY;
    return toy_chance(p->random, plateau * fmin(1, particle->pt / tracker->min_pt - 1));
}

static toy_element fit_track(passage *p, int type, double pt)
{
    const toy_tracker *tracker = &p->setup->tracker;
    const toy_particle *particle = p->particle;
    const double growth = ptk_toy_error_growth(pt);
    toy_element track = {.type = type, .charge = particle->charge};
    track.pt = toy_fluctuate(p->random, pt, ptk_toy_pt_error(tracker, pt, particle->eta));
    track.eta = toy_normal(p->random, particle->eta, tracker->angle_error * growth);
    track.phi = toy_wrap_phi(toy_normal(p->random, particle->phi, tracker->angle_error * growth));
    track.energy = track.pt * cosh(track.eta);
    track.track.vertex_z = toy_normal(p->random, particle->vertex_z, tracker->vertex_error * growth);
    return track;
}

static int count_muon_stations(passage *p)
{
    if (p->particle->energy < TOY_PENETRATING_ENERGY)
        return 0;
    if (p->particle->species == TOY_MUON)
        return toy_integer(p->random, 2, 4);
    return toy_chance(p->random, PUNCH_THROUGH_CHANCE);
}

static ptk_status add_tracks(passage *p)
{
    const toy_particle *particle = p->particle;
    const bool is_electron = particle->species == TOY_ELECTRON;
    /* An electron radiates, which the ordinary fit does not allow for. */
    const double kept = is_electron ? exp(-toy_exponential(p->random, 0.04)) : 1;
    toy_element track = fit_track(p, TOY_TRACK_TYPE, kept * particle->pt);
    track.track.muon_stations = count_muon_stations(p);
    PTK_TRY(add_signal(p, &track));

    const int second_type = p->setup->tracker.electron_track_type;
    if (!second_type || particle->pt < MIN_ELECTRON_TRACK_PT ||
        !(is_electron || toy_chance(p->random, HADRON_AS_ELECTRON_CHANCE)))
        return PTK_OK;
    track = fit_track(p, second_type, particle->pt);
    const double doubt = pow(ptk_random_uniform(p->random), 8);
    track.track.electron_score = is_electron ? 1 - doubt : doubt;
    return add_signal(p, &track);
}

/* The mean signal at each depth, once it is drawn where the shower starts and ends. */
static toy_shower draw_profile(passage *p, double deposits[TOY_DEPTHS])
{
    const double energy = p->particle->energy;
    if (p->particle->species == TOY_PHOTON || p->particle->species == TOY_ELECTRON) {
        deposits[TOY_FRONT] = energy;
        return TOY_ELECTROMAGNETIC;
    }
    if (p->particle->species == TOY_MUON) {
        const int depths = energy < TOY_PENETRATING_ENERGY ? TOY_TAIL : TOY_DEPTHS;
        for (int depth = 0; depth < depths; depth++)
            deposits[depth] = ptk_toy_muon_deposits[depth] * fmin(1, energy / TOY_PENETRATING_ENERGY);
        return TOY_HADRONIC;
    }
    const double signal = energy * ptk_toy_hadron_response(p->setup, energy);
    if (toy_chance(p->random, EARLY_SHOWER_CHANCE))
        deposits[TOY_FRONT] = signal * toy_uniform(p->random, 0, MAX_FRONT_SHARE);
    else if (p->particle->charge != 0)
        deposits[TOY_FRONT] = fmin(ptk_toy_muon_deposits[TOY_FRONT], signal * MAX_FRONT_SHARE);
    if (energy > MIN_LEAKING_ENERGY && toy_chance(p->random, LEAK_CHANCE))
        deposits[TOY_TAIL] = signal * toy_uniform(p->random, 0, MAX_TAIL_SHARE);
    deposits[TOY_BACK] = signal - deposits[TOY_FRONT] - deposits[TOY_TAIL];
    return TOY_HADRONIC;
}

/* Adds `factor` times the shower, with its centre displaced by about `sigma`. */
static ptk_status add_shower_part(passage *p, toy_element shower, double factor, double sigma)
{
    shower.energy *= factor;
    for (int depth = 0; depth < TOY_DEPTHS; depth++)
        shower.cluster.deposits[depth] *= factor;
    shower.eta = toy_normal(p->random, shower.eta, sigma);
    shower.phi = toy_wrap_phi(toy_normal(p->random, shower.phi, sigma));
    return add_signal(p, &shower);
}

static ptk_status add_shower(passage *p, const toy_calorimeter *calorimeter, toy_shower kind,
                             const double deposits[TOY_DEPTHS], double eta, double phi)
{
    const toy_shower_model *model = &calorimeter->showers[kind];
    toy_element shower = {.type = calorimeter->type, .eta = eta, .phi = phi, .cluster = {.width = model->width}};
    for (toy_depth depth = calorimeter->first_depth; depth <= calorimeter->last_depth; depth++) {
        shower.cluster.deposits[depth] = deposits[depth];
        shower.energy += deposits[depth];
    }
    if (shower.energy == 0)
        return PTK_OK;

    const bool is_muon = p->particle->species == TOY_MUON; /* which only ionises */
    double factor = toy_fluctuate(p->random, 1, is_muon ? 0.2 : ptk_toy_resolution(model, shower.energy));
    if (kind == TOY_HADRONIC && !is_muon && toy_chance(p->random, calorimeter->split_off)) {
        const double split = factor * toy_uniform(p->random, 0, MAX_SPLIT_SHARE);
        PTK_TRY(add_shower_part(p, shower, split, SPLIT_DISTANCE));
        factor -= split;
    }
    return add_shower_part(p, shower, factor, 0.6 * model->width / sqrt(1 + shower.energy));
}

static ptk_status add_showers(passage *p)
{
    const toy_particle *particle = p->particle;
    double eta = particle->eta, phi = particle->phi;
    if (particle->species == TOY_NEUTRINO || !ptk_toy_propagate(p->setup, particle->charge, particle->pt, &eta, &phi))
        return PTK_OK;
    double deposits[TOY_DEPTHS] = {0};
    const toy_shower kind = draw_profile(p, deposits);
    for (int i = 0; i < p->setup->calorimeter_count; i++) {
        const toy_calorimeter *calorimeter = &p->setup->calorimeters[i];
        if (fabs(eta) >= calorimeter->abs_eta.low && fabs(eta) < calorimeter->abs_eta.high)
            PTK_TRY(add_shower(p, calorimeter, kind, deposits, eta, phi));
    }
    return PTK_OK;
}

ptk_status ptk_toy_respond(const toy_setup *setup, const toy_particles *particles, ptk_random *random,
                           toy_signals *signals)
{
    /* Nearly always enough, which spares copying the list as it grows. */
    PTK_TRY(PTK_RESERVE(signals->items, signals->capacity, 2 * (size_t)particles->count));
    for (int32_t index = 0; index < particles->count; index++) {
        passage p = {setup, random, signals, &particles->items[index], index};
        if (is_tracked(&p))
            PTK_TRY(add_tracks(&p));
        PTK_TRY(add_showers(&p));
    }
    return PTK_OK;
}
