/* MLPF as a graph. */
#pragma once

#include "graph/graph.h"
#include "mlpf/config.h"

typedef enum ptk_mlpf_task {
    PTK_MLPF_PREDICT,  /* particles */
    PTK_MLPF_EVALUATE, /* the loss */
    PTK_MLPF_TRAIN,    /* the loss and its gradients */
    PTK_MLPF_TASK_COUNT,
} ptk_mlpf_task;

/* What one graph has room for. */
typedef struct ptk_mlpf_capacity {
    int64_t events, rows;
    bool padding;   /* events that count as padded */
    bool selection; /* predictions that skip the momenta of elements that are no particles */
} ptk_mlpf_capacity;

typedef struct ptk_mlpf_network {
    ptk_graph graph;
    ptk_mlpf_capacity capacity;

    /* Inputs; NULL where the network has no use for one. */
    ptk_tensor *events, *x;          /* offsets and features */
    ptk_tensor *types, *type_order;  /* offsets and order of the rows sorted by type; unlisted types come last */
    ptk_tensor *pad_counts;          /* for each event */
    ptk_tensor *blank_element;       /* a row of zeros, where the encoder's output for padding matters */
    ptk_tensor *bins, *hash_columns; /* offsets; how many projections each event uses */
    ptk_tensor *targets, *loss_scales, *pileup_scale;
    ptk_tensor *wants_particles_only; /* an int32 */
    ptk_tensor *noise_keys;           /* for each row, in training with dropout */
    /* For attention across bins: offsets that count bins, each row's weight in its bin's mean, and keys for each bin.
     */
    ptk_tensor *bins_of_events, *bin_shares, *bin_noise_keys;

    /* The result: particles [rows, PTK_PARTICLE_COLUMNS], or each event's loss terms [events, terms]. */
    ptk_tensor *result;
    /* Beside the particles, the heads' raw outputs. `pileup` is NULL without such a head. */
    ptk_tensor *binary, *pid, *momentum, *pileup;
} ptk_mlpf_network;

/* With `traced`, it also keeps the tensors that reference cases hold, under their names. Release the graph also if
 * this fails. */
ptk_status ptk_mlpf_build_network(ptk_mlpf_network *network, const ptk_mlpf_config *config, ptk_parameters *parameters,
                                  ptk_mlpf_task task, ptk_mlpf_capacity capacity, bool traced);
