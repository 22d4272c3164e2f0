/* Rule-based particle flow. Every track is a charged particle. It takes the signal expected of it out of the clusters
 * that it points at, the best links first, and what significantly remains of a cluster is a neutral particle. */
#include "mlpf/data/toy/stages.h"

#include "base/memory.h"
#include "mlpf/data/tiling.h"

static const double MIN_ELECTRON_SCORE = 0.5, MIN_ELECTRON_MOMENTUM = 1;
static const double ELECTRON_MATCH_SIGMAS = 2.5; /* between its cluster's energy and its momentum */
static const int MIN_MUON_STATIONS = 2;

typedef struct flow_element {
    toy_element measured;
    const toy_calorimeter *calorimeter; /* NULL but for a cluster */
    toy_shower shower;                  /* of a cluster */
    toy_species species;                /* of a track */
    int32_t best_fit;                   /* the row that stands for a track's particle */
    bool is_linked;
    double shared; /* signal that a track has taken, or that a cluster has given */
} flow_element;

typedef struct flow_link {
    int32_t track, cluster;
    double separation; /* squared, in units of the link radius */
} flow_link;

typedef struct flow {
    const toy_setup *setup;
    flow_element *elements;
    int32_t count;
    ptk_tiling *clusters;
    flow_link *links;
    size_t link_count, link_capacity;
} flow;

static ptk_place direction_of(const flow_element *element)
{
    return (ptk_place){element->measured.eta, element->measured.phi, 0};
}

static const toy_shower_model *model_of(const flow_element *cluster)
{
    return &cluster->calorimeter->showers[cluster->shower];
}

static double muon_signal(void)
{
    return ptk_toy_muon_deposits[TOY_FRONT] + ptk_toy_muon_deposits[TOY_BACK] + ptk_toy_muon_deposits[TOY_TAIL];
}

static ptk_status read_elements(flow *f, const ptk_table *x)
{
    PTK_TRY(PTK_ALLOCATE(f->elements, f->count));
    double reach = 0;
    for (int i = 0; i < f->setup->calorimeter_count; i++)
        reach = fmax(reach, f->setup->calorimeters[i].showers[TOY_HADRONIC].link_radius);
    PTK_TRY(ptk_tiling_create(f->count, reach, &f->clusters));

    for (int32_t row = 0; row < f->count; row++) {
        flow_element *element = &f->elements[row];
        element->measured = ptk_toy_read_element(f->setup, ptk_table_row(x, row));
        element->calorimeter = ptk_toy_calorimeter(f->setup, element->measured.type);
        element->best_fit = row;
        if (element->calorimeter) {
            element->shower = ptk_toy_cluster_shower(&element->measured);
            ptk_tiling_insert(f->clusters, row, direction_of(element));
        } else if (element->measured.type == TOY_TRACK_TYPE) {
            const bool is_muon = element->measured.track.muon_stations >= MIN_MUON_STATIONS;
            element->species = is_muon ? TOY_MUON : TOY_CHARGED_HADRON;
        }
    }
    return PTK_OK;
}

/* A convincing electron track replaces the ordinary track of the same particle. They are few, so a scan will do. */
static void adopt_electron_track(flow *f, int32_t row)
{
    const flow_element *electron = &f->elements[row];
    flow_element *nearest = NULL;
    double least = INFINITY;
    for (flow_element *track = f->elements; track < f->elements + f->count; track++) {
        if (track->measured.type != TOY_TRACK_TYPE || track->measured.charge != electron->measured.charge)
            continue;
        const double distance2 = ptk_place_distance2(direction_of(track), direction_of(electron));
        if (distance2 < least) {
            least = distance2;
            nearest = track;
        }
    }
    if (nearest) {
        nearest->species = TOY_ELECTRON;
        nearest->best_fit = row;
    }
}

static ptk_status link_track(flow *f, int32_t row)
{
    const toy_element *fit = &f->elements[f->elements[row].best_fit].measured;
    ptk_place impact = {fit->eta, fit->phi, 0};
    if (!ptk_toy_propagate(f->setup, fit->charge, fit->pt, &impact.along, &impact.around))
        return PTK_OK;
    const ptk_neighbour *found;
    const int32_t count = ptk_tiling_search(f->clusters, impact, &found);
    PTK_TRY(PTK_RESERVE(f->links, f->link_capacity, f->link_count + (size_t)count));
    for (int32_t i = 0; i < count; i++) {
        const double radius = model_of(&f->elements[found[i].id])->link_radius;
        if (found[i].distance2 < radius * radius)
            f->links[f->link_count++] = (flow_link){row, found[i].id, found[i].distance2 / (radius * radius)};
    }
    return PTK_OK;
}

static int by_separation(const void *left, const void *right)
{
    const flow_link *a = left, *b = right;
    if (a->separation != b->separation)
        return a->separation < b->separation ? -1 : 1;
    return a->track != b->track ? a->track - b->track : a->cluster - b->cluster;
}

/* For a track and a cluster that are each other's best link. A cluster tells the species only if it spans all depths.
 */
static toy_species identify_by_cluster(const flow_element *track, const flow_element *cluster)
{
    if (cluster->calorimeter->first_depth != TOY_FRONT || cluster->calorimeter->last_depth != TOY_TAIL)
        return track->species;
    const double momentum = track->measured.energy, energy = cluster->measured.energy;
    if (cluster->shower == TOY_ELECTROMAGNETIC && momentum > MIN_ELECTRON_MOMENTUM &&
        energy / momentum > 1 - ELECTRON_MATCH_SIGMAS * ptk_toy_resolution(model_of(cluster), momentum))
        return TOY_ELECTRON;
    if (cluster->measured.cluster.deposits[TOY_TAIL] > 0 && momentum > TOY_PENETRATING_ENERGY &&
        energy < fmin(2 * muon_signal(), 0.6 * momentum))
        return TOY_MUON;
    return track->species;
}

static toy_particle charged_particle(const flow *f, const flow_element *track)
{
    const toy_element *fit = &f->elements[track->best_fit].measured;
    return (toy_particle){.species = track->species,
                          .charge = fit->charge,
                          .pt = fit->pt,
                          .eta = fit->eta,
                          .phi = fit->phi,
                          .energy = ptk_toy_energy(track->species, fit->energy)};
}

static double expected_signal(const flow *f, const flow_element *track)
{
    const double energy = charged_particle(f, track).energy;
    if (track->species == TOY_MUON)
        return muon_signal();
    return track->species == TOY_ELECTRON ? energy : energy * ptk_toy_hadron_response(f->setup, energy);
}

static void subtract_tracks(flow *f)
{
    if (f->link_count > 0)
        qsort(f->links, f->link_count, sizeof *f->links, by_separation);
    for (size_t i = 0; i < f->link_count; i++) {
        flow_element *track = &f->elements[f->links[i].track], *cluster = &f->elements[f->links[i].cluster];
        if (!track->is_linked && !cluster->is_linked)
            track->species = identify_by_cluster(track, cluster);
        track->is_linked = cluster->is_linked = true;
        const double taken =
            fmin(expected_signal(f, track) - track->shared, cluster->measured.energy - cluster->shared);
        track->shared += taken;
        cluster->shared += taken;
    }
}

static void write_neutral_particle(const flow *f, const flow_element *cluster, float *y)
{
    const toy_element *measured = &cluster->measured;
    const toy_shower_model *model = model_of(cluster);
    const double excess = measured->energy - cluster->shared;
    if (cluster->shared > 0) {
        const double sigma = cluster->shared * ptk_toy_resolution(model, cluster->shared);
        if (excess < fmax(f->setup->excess_significance * sigma, cluster->calorimeter->threshold))
            return;
    }
    const double energy = cluster->shower == TOY_HADRONIC ? ptk_toy_hadron_energy(f->setup, excess) : excess;
    const toy_particle particle = {.species = model->species,
                                   .pt = measured->pt * energy / measured->energy,
                                   .eta = measured->eta,
                                   .phi = measured->phi,
                                   .energy = energy};
    ptk_toy_write_particle(f->setup->detector, &particle, y);
}

static ptk_status reconstruct(flow *f, const ptk_table *x, ptk_table *ycand)
{
    PTK_TRY(read_elements(f, x));
    for (int32_t row = 0; row < f->count; row++) {
        const toy_element *measured = &f->elements[row].measured;
        if (toy_is_track(measured) && measured->track.electron_score > MIN_ELECTRON_SCORE)
            adopt_electron_track(f, row);
    }
    for (int32_t row = 0; row < f->count; row++)
        if (f->elements[row].measured.type == TOY_TRACK_TYPE)
            PTK_TRY(link_track(f, row));
    subtract_tracks(f);

    PTK_TRY(ptk_table_reset(ycand, f->count, PTK_Y_COLUMNS));
    for (int32_t row = 0; row < f->count; row++) {
        const flow_element *element = &f->elements[row];
        if (element->calorimeter) {
            write_neutral_particle(f, element, ptk_table_row(ycand, row));
        } else if (element->measured.type == TOY_TRACK_TYPE) {
            const toy_particle particle = charged_particle(f, element);
            ptk_toy_write_particle(f->setup->detector, &particle, ptk_table_row(ycand, element->best_fit));
        }
    }
    return PTK_OK;
}

ptk_status ptk_toy_reconstruct(const toy_setup *setup, const ptk_table *x, ptk_table *ycand)
{
    flow f = {.setup = setup, .count = (int32_t)x->rows};
    const ptk_status status = reconstruct(&f, x, ycand);
    free(f.links);
    ptk_tiling_destroy(f.clusters);
    free(f.elements);
    return status;
}
