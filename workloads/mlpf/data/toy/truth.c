/* Targets, as upstream defines them: a particle stands on its track or, lacking one, on the cluster that holds most of
 * it. Particles that stand on the same cluster become one, and those that left no element are lost. */
#include "mlpf/data/toy/stages.h"

#include "base/memory.h"
#include "mlpf/data/jets.h"

enum { STABLE_STATUS = 1 };

/* EDM4hep's flags for a particle that stopped in the calorimeter. */
static const float STOPPED_STATUS = 0x05000000;

typedef struct row_truth {
    const toy_particle *leader; /* the hardest of those that stand here, or NULL */
    ptk_momentum momentum;      /* of them all, as are the next two */
    double pileup_energy, cluster_energy;
    double largest_signal; /* of any particle that has a target ... */
    int32_t owner;         /* ... and the row of that target */
    int32_t number;        /* of this row's target, from 1 */
} row_truth;

static ptk_momentum momentum_of(const toy_particle *particle)
{
    return ptk_momentum_from(particle->pt, particle->eta, particle->phi, particle->energy);
}

/* An electron prefers its second track. A muon without a track has no target: its cluster says nothing of it. */
static int32_t choose_row(const toy_particle *particle, const toy_signal *begin, const toy_signal *end)
{
    const toy_signal *track = NULL, *cluster = NULL;
    for (const toy_signal *signal = begin; signal < end; signal++) {
        if (toy_is_track(&signal->element)) {
            if (!track || particle->species == TOY_ELECTRON)
                track = signal;
        } else if (signal->row != TOY_NO_ROW && (!cluster || signal->element.energy > cluster->element.energy)) {
            cluster = signal;
        }
    }
    if (track)
        return track->row;
    return cluster && particle->species != TOY_MUON ? cluster->row : TOY_NO_ROW;
}

static void place_particle(const toy_particle *particle, const toy_signal *begin, const toy_signal *end,
                           row_truth *rows)
{
    const int32_t row = choose_row(particle, begin, end);
    if (row == TOY_NO_ROW)
        return;
    row_truth *target = &rows[row];
    if (!target->leader || particle->energy > target->leader->energy)
        target->leader = particle;
    target->momentum = ptk_momentum_sum(target->momentum, momentum_of(particle));
    target->pileup_energy += particle->is_pileup ? particle->energy : 0;
    for (const toy_signal *signal = begin; signal < end; signal++) {
        if (signal->row == TOY_NO_ROW)
            continue;
        if (!toy_is_track(&signal->element))
            target->cluster_energy += signal->element.energy;
        if (signal->element.energy > rows[signal->row].largest_signal) {
            rows[signal->row].largest_signal = signal->element.energy;
            rows[signal->row].owner = row;
        }
    }
}

static void place_particles(const toy_particles *particles, const toy_signals *signals, row_truth *rows)
{
    for (int32_t begin = 0, end = 0; begin < signals->count; begin = end) {
        const int32_t particle = signals->items[begin].particle;
        while (end < signals->count && signals->items[end].particle == particle)
            end++;
        place_particle(&particles->items[particle], &signals->items[begin], &signals->items[end], rows);
    }
}

static void write_target(const toy_setup *setup, const row_truth *truth, int type, float *y)
{
    const toy_calorimeter *calorimeter = ptk_toy_calorimeter(setup, type);
    toy_particle target = *truth->leader;
    if (calorimeter) {
        const bool is_electromagnetic = target.species == TOY_PHOTON || target.species == TOY_ELECTRON;
        target = (toy_particle){
            .species = calorimeter->showers[is_electromagnetic ? TOY_ELECTROMAGNETIC : TOY_HADRONIC].species,
            .pt = ptk_momentum_pt(truth->momentum),
            .eta = ptk_momentum_eta(truth->momentum),
            .phi = ptk_momentum_phi(truth->momentum),
            .energy = truth->momentum.energy,
        };
    }
    ptk_toy_write_particle(setup->detector, &target, y);
    y[PTK_Y_IS_PILEUP] = (float)(truth->pileup_energy / truth->momentum.energy);
    y[PTK_Y_GENERATOR_STATUS] = STABLE_STATUS;
    y[PTK_Y_SIMULATOR_STATUS] = setup->detector == PTK_DETECTOR_CMS ? 0 : STOPPED_STATUS;
    y[PTK_Y_TO_TRACK] = calorimeter ? 0 : 1;
    y[PTK_Y_TO_CLUSTER] = (float)truth->cluster_energy;
}

static ptk_status write_targets(const toy_setup *setup, row_truth *rows, ptk_event *event)
{
    PTK_TRY(ptk_table_reset(&event->ytarget, event->x.rows, PTK_Y_COLUMNS));
    int32_t count = 0;
    for (int64_t row = 0; row < event->x.rows; row++) {
        if (!rows[row].leader)
            continue;
        rows[row].number = ++count;
        const int type = (int)ptk_table_row(&event->x, row)[PTK_X_TYPE];
        write_target(setup, &rows[row], type, ptk_table_row(&event->ytarget, row));
    }
    for (int64_t row = 0; row < event->x.rows; row++) {
        const bool is_borrowed = !rows[row].leader && rows[row].largest_signal > 0;
        ptk_table_row(&event->ytarget, row)[PTK_Y_PARTICLE_NUMBER] =
            (float)rows[is_borrowed ? rows[row].owner : row].number;
    }
    return PTK_OK;
}

static ptk_status write_target_jets(ptk_jet_definition definition, ptk_event *event)
{
    int32_t *jet_of;
    PTK_TRY(PTK_ALLOCATE(jet_of, event->ytarget.rows));
    const ptk_status status = ptk_cluster_table_jets(definition, &event->ytarget, &event->targetjets, jet_of);
    for (int64_t row = 0; row < event->ytarget.rows; row++)
        ptk_table_row(&event->ytarget, row)[PTK_Y_JET_INDEX] = (float)jet_of[row];
    free(jet_of);
    return status;
}

/* Generator jets and MET know nothing of pile-up or of the detector. */
static ptk_status write_generator_level(ptk_jet_definition definition, const toy_particles *particles, ptk_event *event)
{
    ptk_momentum *visible, missing = {0};
    PTK_TRY(PTK_ALLOCATE(visible, particles->count));
    int32_t count = 0;
    for (int32_t i = 0; i < particles->count; i++) {
        const toy_particle *particle = &particles->items[i];
        if (particle->is_pileup)
            continue;
        if (particle->species == TOY_NEUTRINO)
            missing = ptk_momentum_sum(missing, momentum_of(particle));
        else
            visible[count++] = momentum_of(particle);
    }
    event->genmet = (float)ptk_momentum_pt(missing);
    const ptk_status status = ptk_cluster_jets(definition, visible, count, &event->genjets, NULL);
    free(visible);
    return status;
}

ptk_status ptk_toy_write_truth(const toy_setup *setup, const toy_particles *particles, const toy_signals *signals,
                               ptk_event *event)
{
    row_truth *rows;
    PTK_TRY(PTK_ALLOCATE(rows, event->x.rows));
    place_particles(particles, signals, rows);
    const ptk_status status = write_targets(setup, rows, event);
    free(rows);
    PTK_TRY(status);

    const ptk_jet_definition definition = ptk_detector_jet_definition(setup->detector);
    PTK_TRY(write_target_jets(definition, event));
    return write_generator_level(definition, particles, event);
}
