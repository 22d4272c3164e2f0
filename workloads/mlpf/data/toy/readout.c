/* From the signals of single particles to the elements of x: showers that overlap become one cluster. */
#include "mlpf/data/toy/stages.h"

#include "base/memory.h"
#include "mlpf/data/tiling.h"

enum { NO_CLUSTER = -1 };

static const double MIN_SUPERCLUSTER_PT = 4;

typedef struct listed_element {
    int type;
    int32_t element;
    double pt;
} listed_element;

typedef struct readout {
    const toy_setup *setup;
    toy_element *elements;
    int32_t *row_of; /* each element */
    int32_t element_count;
    ptk_tiling *clusters;    /* at the place of their first shower */
    listed_element *listing; /* the rows of x */
    int32_t row_count;
} readout;

static double widest_shower(const toy_setup *setup)
{
    double width = 0;
    for (int i = 0; i < setup->calorimeter_count; i++)
        for (int kind = 0; kind < TOY_SHOWER_KINDS; kind++)
            width = fmax(width, setup->calorimeters[i].showers[kind].width);
    return width;
}

static int32_t nearest_overlapping_cluster(readout *r, const toy_element *shower, ptk_place place)
{
    const ptk_neighbour *found;
    const int32_t count = ptk_tiling_search(r->clusters, place, &found);
    ptk_neighbour nearest = {NO_CLUSTER, INFINITY};
    for (int32_t i = 0; i < count; i++) {
        const toy_element *cluster = &r->elements[found[i].id];
        const double overlap = cluster->cluster.width + shower->cluster.width;
        if (cluster->type == shower->type && found[i].distance2 < fmin(overlap * overlap, nearest.distance2))
            nearest = found[i];
    }
    return nearest.id;
}

/* Centre and width are weighted by energy, so a merged cluster is wider: a hint that a network can use. */
static void absorb(toy_element *cluster, const toy_element *shower)
{
    const double share = shower->energy / (cluster->energy + shower->energy);
    const double eta = shower->eta - cluster->eta, phi = toy_wrap_phi(shower->phi - cluster->phi);
    const double own = cluster->cluster.width, added = shower->cluster.width;
    cluster->cluster.width =
        sqrt((1 - share) * own * own + share * added * added + share * (1 - share) * (eta * eta + phi * phi) / 2);
    cluster->eta += share * eta;
    cluster->phi = toy_wrap_phi(cluster->phi + share * phi);
    cluster->energy += shower->energy;
    for (int depth = 0; depth < TOY_DEPTHS; depth++)
        cluster->cluster.deposits[depth] += shower->cluster.deposits[depth];
}

/* Returns the element that the signal becomes or joins. */
static int32_t add_to_elements(readout *r, const toy_element *signal)
{
    if (!toy_is_track(signal)) {
        const ptk_place place = {signal->eta, signal->phi, 0};
        const int32_t cluster = nearest_overlapping_cluster(r, signal, place);
        if (cluster != NO_CLUSTER) {
            absorb(&r->elements[cluster], signal);
            return cluster;
        }
        ptk_tiling_insert(r->clusters, r->element_count, place);
    }
    r->elements[r->element_count] = *signal;
    return r->element_count++;
}

static void list_element(readout *r, int32_t index)
{
    toy_element *element = &r->elements[index];
    const toy_calorimeter *calorimeter = ptk_toy_calorimeter(r->setup, element->type);
    r->row_of[index] = TOY_NO_ROW;
    if (calorimeter) {
        if (element->energy < calorimeter->threshold)
            return;
        element->pt = element->energy / cosh(element->eta);
        if (calorimeter->supercluster_type && element->pt > MIN_SUPERCLUSTER_PT)
            r->listing[r->row_count++] = (listed_element){calorimeter->supercluster_type, index, element->pt};
    }
    r->listing[r->row_count++] = (listed_element){element->type, index, element->pt};
}

/* In the order of their making, rows would give away which particles belong together. */
static int by_type_and_falling_pt(const void *left, const void *right)
{
    const listed_element *a = left, *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    return a->pt != b->pt ? (a->pt < b->pt) - (a->pt > b->pt) : a->element - b->element;
}

static ptk_status write_rows(readout *r, ptk_random *random, ptk_table *x)
{
    for (int32_t index = 0; index < r->element_count; index++)
        list_element(r, index);
    qsort(r->listing, (size_t)r->row_count, sizeof *r->listing, by_type_and_falling_pt);
    PTK_TRY(ptk_table_reset(x, r->row_count, ptk_detector_layout(r->setup->detector)->features));
    for (int32_t row = 0; row < r->row_count; row++) {
        const listed_element *listed = &r->listing[row];
        toy_element element = r->elements[listed->element];
        if (element.type == listed->type) /* else it is listed again, as a supercluster */
            r->row_of[listed->element] = row;
        element.type = listed->type;
        ptk_toy_write_element(r->setup, &element, random, ptk_table_row(x, row));
    }
    return PTK_OK;
}

static ptk_status read_out(readout *r, toy_signals *signals, ptk_random *random, ptk_table *x)
{
    PTK_TRY(PTK_ALLOCATE(r->elements, signals->count));
    PTK_TRY(PTK_ALLOCATE(r->row_of, signals->count));
    PTK_TRY(PTK_ALLOCATE(r->listing, 2 * (size_t)signals->count));
    PTK_TRY(ptk_tiling_create(signals->count, 2 * widest_shower(r->setup), &r->clusters));
    /* A signal's `row` holds its element until the rows are known. */
    for (int32_t i = 0; i < signals->count; i++)
        signals->items[i].row = add_to_elements(r, &signals->items[i].element);
    PTK_TRY(write_rows(r, random, x));
    for (int32_t i = 0; i < signals->count; i++)
        signals->items[i].row = r->row_of[signals->items[i].row];
    return PTK_OK;
}

ptk_status ptk_toy_read_out(const toy_setup *setup, toy_signals *signals, ptk_random *random, ptk_table *x)
{
    readout r = {.setup = setup};
    const ptk_status status = read_out(&r, signals, random, x);
    ptk_tiling_destroy(r.clusters);
    free(r.listing);
    free(r.row_of);
    free(r.elements);
    return status;
}
