/* Each pseudojet remembers the smallest distance that it saw when it last looked at its neighbours. Of any two, the
 * one that looked later saw the other, so the least remembered distance is a lower bound on all present ones. If it
 * still holds it is the next step; if not, that pseudojet alone looks again. A tiling keeps a look local and a
 * tournament finds the least distance, which makes about three looks for each particle. */
#include "mlpf/data/jets.h"

#include "base/memory.h"
#include "mlpf/data/tiling.h"

#include <inttypes.h>

enum { BEAM = -1, MAX_PARTICLES = 1 << 28 };

/* Bounds on squared momenta, far from physics, that keep every sum, weight and logarithm finite. */
static const double MIN_SQUARE = 1e-100, MAX_SQUARE = 1e100;

typedef struct pseudojet {
    ptk_momentum momentum;
    ptk_place place;
    double weight;   /* 1 / pt^2 or 1 / energy^2 */
    double distance; /* to `partner`, times reach^2; infinite once merged away or finished */
    int32_t partner; /* or BEAM */
    int32_t parent;  /* what it was merged into, else itself */
    int32_t jet;
} pseudojet;

typedef struct ranked_jet {
    double pt;
    int32_t id;
} ranked_jet;

typedef struct clustering {
    ptk_jet_definition definition;
    double reach; /* the radius, as a distance between places */
    int32_t count;
    pseudojet *pseudojets;
    ptk_tiling *tiling;
    int32_t *winners; /* node n holds the winner of nodes 2n and 2n + 1; the leaves begin at `count` */
    ranked_jet *kept;
    int32_t kept_count;
} clustering;

ptk_jet_definition ptk_detector_jet_definition(ptk_detector detector)
{
    if (detector == PTK_DETECTOR_CMS)
        return (ptk_jet_definition){PTK_JETS_ANTI_KT, .radius = 0.4, .min_pt = 3};
    return (ptk_jet_definition){PTK_JETS_EE_ANTI_KT, .radius = 0.4, .min_pt = 5};
}

static double momentum2(ptk_momentum p)
{
    return p.px * p.px + p.py * p.py + p.pz * p.pz;
}

static double inverse_square(double square)
{
    return 1 / (square + MIN_SQUARE);
}

/* A network may predict an energy below the momentum. Such a particle counts as massless, as in FastJet. */
static double rapidity(ptk_momentum p, double pt2)
{
    const double transverse_mass2 = fmax((p.energy + p.pz) * (p.energy - p.pz), pt2) + MIN_SQUARE;
    const double forward = p.energy + fabs(p.pz);
    return copysign(0.5, p.pz) * log((forward * forward + MIN_SQUARE) / transverse_mass2);
}

static void enter(clustering *c, int32_t id, ptk_momentum p)
{
    pseudojet *self = &c->pseudojets[id];
    self->momentum = p;
    if (c->definition.algorithm == PTK_JETS_ANTI_KT) {
        const double pt2 = p.px * p.px + p.py * p.py;
        self->weight = inverse_square(pt2);
        self->place = (ptk_place){rapidity(p, pt2), ptk_momentum_phi(p), 0};
    } else {
        const double scale = sqrt(inverse_square(momentum2(p)));
        self->weight = inverse_square(p.energy * p.energy);
        self->place = (ptk_place){p.pz * scale, p.px * scale, p.py * scale};
    }
    self->distance = 0;
    ptk_tiling_insert(c->tiling, id, self->place);
}

static bool is_active(const pseudojet *self)
{
    return self->distance < INFINITY;
}

static double pair_distance(const pseudojet *a, const pseudojet *b, double distance2)
{
    return (a->weight < b->weight ? a->weight : b->weight) * distance2;
}

static void find_partner(clustering *c, int32_t id)
{
    pseudojet *self = &c->pseudojets[id];
    double least = self->weight * c->reach * c->reach;
    int32_t partner = BEAM;
    const ptk_neighbour *found;
    const int32_t count = ptk_tiling_search(c->tiling, self->place, &found);
    for (int32_t i = 0; i < count; i++) {
        const double distance = pair_distance(self, &c->pseudojets[found[i].id], found[i].distance2);
        if (distance < least && found[i].id != id) {
            least = distance;
            partner = found[i].id;
        }
    }
    self->distance = least;
    self->partner = partner;
}

static bool partner_still_holds(const clustering *c, const pseudojet *self)
{
    const pseudojet *partner = &c->pseudojets[self->partner];
    return is_active(partner) &&
           pair_distance(self, partner, ptk_place_distance2(self->place, partner->place)) <= self->distance;
}

static void play_match(clustering *c, int32_t node)
{
    const int32_t *rivals = &c->winners[2 * (size_t)node];
    c->winners[node] = rivals[c->pseudojets[rivals[1]].distance < c->pseudojets[rivals[0]].distance];
}

static void replay_matches(clustering *c, int32_t id)
{
    for (int32_t node = (c->count + id) / 2; node >= 1; node /= 2)
        play_match(c, node);
}

static void retire(clustering *c, int32_t id)
{
    ptk_tiling_remove(c->tiling, id);
    c->pseudojets[id].distance = INFINITY;
}

static void finish_jet(clustering *c, int32_t id)
{
    retire(c, id);
    const double pt = ptk_momentum_pt(c->pseudojets[id].momentum);
    if (pt > c->definition.min_pt)
        c->kept[c->kept_count++] = (ranked_jet){pt, id};
}

/* The sum takes the place of the harder one, at which the neighbours' partners mostly point. */
static void merge(clustering *c, int32_t a, int32_t b)
{
    const int32_t harder = c->pseudojets[a].weight < c->pseudojets[b].weight ? a : b, softer = a + b - harder;
    retire(c, softer);
    c->pseudojets[softer].parent = harder;
    replay_matches(c, softer);
    retire(c, harder);
    enter(c, harder, ptk_momentum_sum(c->pseudojets[a].momentum, c->pseudojets[b].momentum));
    find_partner(c, harder);
    replay_matches(c, harder);
}

static void recombine(clustering *c)
{
    for (int32_t id = 0; id < c->count; id++) {
        if (is_active(&c->pseudojets[id]))
            find_partner(c, id);
        c->winners[c->count + id] = id;
    }
    for (int32_t node = c->count - 1; node >= 1; node--)
        play_match(c, node);

    while (c->count > 0 && is_active(&c->pseudojets[c->winners[1]])) {
        const int32_t id = c->winners[1];
        const pseudojet *self = &c->pseudojets[id];
        if (self->partner == BEAM) {
            finish_jet(c, id);
            replay_matches(c, id);
        } else if (partner_still_holds(c, self)) {
            merge(c, id, self->partner);
        } else {
            find_partner(c, id);
            replay_matches(c, id);
        }
    }
}

static int by_falling_pt(const void *left, const void *right)
{
    const ranked_jet *a = left, *b = right;
    return a->pt != b->pt ? (a->pt < b->pt) - (a->pt > b->pt) : a->id - b->id;
}

static ptk_status write_jets(clustering *c, ptk_table *jets, int32_t *jet_of)
{
    PTK_TRY(ptk_table_reset(jets, c->kept_count, PTK_JET_COLUMNS));
    qsort(c->kept, (size_t)c->kept_count, sizeof *c->kept, by_falling_pt);
    for (int32_t jet = 0; jet < c->kept_count; jet++) {
        pseudojet *self = &c->pseudojets[c->kept[jet].id];
        self->jet = jet;
        float *row = ptk_table_row(jets, jet);
        row[PTK_JET_PT] = (float)c->kept[jet].pt;
        row[PTK_JET_ETA] = (float)ptk_momentum_eta(self->momentum);
        row[PTK_JET_PHI] = (float)ptk_momentum_phi(self->momentum);
        row[PTK_JET_ENERGY] = (float)self->momentum.energy;
    }
    for (int32_t id = 0; jet_of && id < c->count; id++) {
        int32_t root = id;
        while (c->pseudojets[root].parent != root)
            root = c->pseudojets[root].parent;
        jet_of[id] = c->pseudojets[root].jet;
    }
    return PTK_OK;
}

static ptk_status enter_particles(clustering *c, const ptk_momentum *particles)
{
    PTK_TRY(PTK_ALLOCATE(c->pseudojets, c->count));
    PTK_TRY(PTK_ALLOCATE(c->winners, 2 * (size_t)c->count));
    PTK_TRY(PTK_ALLOCATE(c->kept, c->count));
    PTK_TRY(ptk_tiling_create(c->count, c->reach, &c->tiling));
    for (int32_t id = 0; id < c->count; id++) {
        const ptk_momentum p = particles[id];
        if (!(momentum2(p) + p.energy * p.energy < MAX_SQUARE))
            return ptk_fail(PTK_ERR_NUMERIC, "jets: particle %d has the momentum (%g, %g, %g) and the energy %g", id,
                            p.px, p.py, p.pz, p.energy);
        c->pseudojets[id] = (pseudojet){.distance = INFINITY, .parent = id, .jet = PTK_NO_JET};
        if (momentum2(p) > 0)
            enter(c, id, p);
    }
    return PTK_OK;
}

ptk_status ptk_cluster_jets(ptk_jet_definition definition, const ptk_momentum *particles, int64_t count,
                            ptk_table *jets, int32_t *jet_of)
{
    if (!(definition.radius > 0 && definition.radius <= PTK_PI && definition.min_pt >= 0))
        return ptk_fail(PTK_ERR_ARGUMENT, "jets: the radius is %g and the pt cut %g, expected (0, pi] and at least 0",
                        definition.radius, definition.min_pt);
    if (count < 0 || count > MAX_PARTICLES)
        return ptk_fail(PTK_ERR_ARGUMENT, "jets: %" PRId64 " particles, expected 0 to %d", count, MAX_PARTICLES);

    /* On the sphere, (1 - cos angle) / (1 - cos radius) is a ratio of squared chords. */
    const double reach = definition.algorithm == PTK_JETS_ANTI_KT ? definition.radius : 2 * sin(definition.radius / 2);
    clustering c = {.definition = definition, .reach = reach, .count = (int32_t)count};
    ptk_status status = enter_particles(&c, particles);
    if (status == PTK_OK) {
        recombine(&c);
        status = write_jets(&c, jets, jet_of);
    }
    ptk_tiling_destroy(c.tiling);
    free(c.kept);
    free(c.winners);
    free(c.pseudojets);
    return status;
}

ptk_status ptk_cluster_table_jets(ptk_jet_definition definition, const ptk_table *particles, ptk_table *jets,
                                  int32_t *jet_of)
{
    ptk_momentum *momenta;
    PTK_TRY(PTK_ALLOCATE(momenta, particles->rows));
    for (int64_t row = 0; row < particles->rows; row++) {
        const float *y = ptk_table_row(particles, row);
        if (y[PTK_Y_CLASS] != 0) {
            const double phi = atan2((double)y[PTK_Y_SIN_PHI], (double)y[PTK_Y_COS_PHI]);
            momenta[row] = ptk_momentum_from(y[PTK_Y_PT], y[PTK_Y_ETA], phi, y[PTK_Y_ENERGY]);
        }
    }
    const ptk_status status = ptk_cluster_jets(definition, momenta, particles->rows, jets, jet_of);
    free(momenta);
    return status;
}
