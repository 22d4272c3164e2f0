/* A model with the events that it is to reconstruct, as `infer` and `evaluate` take them. */
#pragma once

#include "cli/context.h"
#include "mlpf/inference.h"
#include "mlpf/predictions/provenance.h"
#include "train/run.h"

typedef struct reconstruction_request {
    const char *model, *data, *split;
    const char *int8; /* the data to calibrate on */
    ptk_dataset_options data_options;
    int64_t events, batch; /* at most; 0 for the usual batch */
} reconstruction_request;

/* Entries for a table of options, after those for the model and the data. */
// clang-format off
#define RECONSTRUCTION_OPTIONS(request)                                                                             \
    {"--split", "S", "train by default, else the only split", .text = &(request)->split},                           \
    {"--events", "N", "only the first N events", .integer = &(request)->events, .min = 1, .max = 1e15},             \
    {"--batch", "B", "events at a time; it does not change the result", .integer = &(request)->batch, .min = 1,     \
     .max = 1 << 20},                                                                                               \
    {"--pad-multiple", "M", "pad as upstream would; by default, as in training",                                    \
     .setting = "pad_to_multiple_elements"},                                                                        \
    {"--int8", "D", "on a CPU, multiply in int8, with the ranges that D's first events have",                       \
     .text = &(request)->int8},                                                                                     \
    SET_OPTION
// clang-format on

/* Start from all zeros, and close it also if opening fails. */
typedef struct reconstruction {
    ptk_mlpf_model *model;
    ptk_path weights;
    ptk_provenance provenance;
    ptk_dataset *data;
    int64_t events, batch;
    uint64_t int8_fingerprint; /* of the data that it was calibrated on */
} reconstruction;

/* The first rank tells what a user should know of them. */
ptk_status open_reconstruction(const context *c, const reconstruction_request *asked, reconstruction *out);
void close_reconstruction(reconstruction *own);
/* What the ranks must have in common. Models and data count by their content, since each host may have its own copy.
 * NULL without memory. */
json_t *describe_reconstruction(const reconstruction *own, const reconstruction_request *asked);
/* As prepare_output_file, but it also refuses the weights of any run. */
ptk_status prepare_results_file(const char *path, bool force, const char *weights);
