/* A track or cluster as the detector reports it, and its row of x. It holds nothing of the truth. */
#pragma once

#include "mlpf/data/toy/setup.h"

struct toy_element {
    int type;
    int charge;                  /* 0 for a cluster, and only then */
    double pt, eta, phi, energy; /* a track's energy is its momentum */
    union {
        struct {
            double vertex_z;
            double electron_score; /* in 0 to 1, of a track of the electron_track_type */
            int muon_stations;     /* that saw it */
        } track;
        struct {
            double deposits[TOY_DEPTHS];
            double width; /* in eta and phi */
        } cluster;
    };
};

static inline bool toy_is_track(const toy_element *element)
{
    return element->charge != 0;
}

/* `x` starts as zeros. Columns that only imitate the real ones, such as a fit's chi2, are drawn from `random`. */
void ptk_toy_write_element(const toy_setup *setup, const toy_element *element, ptk_random *random, float *x);
toy_element ptk_toy_read_element(const toy_setup *setup, const float *x);

/* The kind of shower that a cluster looks like. */
toy_shower ptk_toy_cluster_shower(const toy_element *cluster);
/* A cluster's centre, and its spread along the axes, in mm. */
void ptk_toy_cluster_extent(const toy_setup *setup, const toy_element *cluster, ptk_random *random, float centre[3],
                            float sigma[3]);
