/* What the commands that fit calorimeter pulses share: their options, their digis and their streams. */
#pragma once

#include "calorimeter/streams.h"
#include "calorimeter/toy.h"
#include "cli/context.h"

/* Negative numbers stand for options that were not given. */
typedef struct fit_request {
    const char *data, *configuration;
    bool has_errors;
    int64_t streams, cpu_streams, seed, channels;
    double occupancy, pileup;
} fit_request;

extern const fit_request default_fit_request;

#define FITTING_OPTIONS(r)                                                                                         \
    {"--configuration", "C", "hlt (the default), prefit, or for hcal cctime", .text = &(r)->configuration,         \
     .choices = (const char *const[]){"hlt", "prefit", "cctime", NULL}},                                           \
        {"--errors", NULL, "also estimate the error of each amplitude of ecal", .flag = &(r)->has_errors},         \
        {"--streams",                                                                                              \
         "N",                                                                                                      \
         "events in flight; by default one for each thread, or 4 on an accelerator",                               \
         .integer = &(r)->streams,                                                                                 \
         .min = 1,                                                                                                 \
         .max = 4096},                                                                                             \
        {"--cpu-streams", "N", "beside an accelerator, so many threads fit events on the CPU too",                 \
         .integer = &(r)->cpu_streams, .max = 4096},                                                               \
        {"--occupancy", "X", "the share of the channels that a toy event reads out; 0.1 by default",               \
         .real = &(r)->occupancy, .max = 1},                                                                       \
        {"--pileup", "X", "collisions in a crossing of the toy; 60 by default", .real = &(r)->pileup, .max = 1e4}, \
        {"--channels", "N",       "of the toy; by default as many as CMS has", .integer = &(r)->channels,          \
         .min = 1,     .max = 1e6},                                                                                \
    {                                                                                                              \
        "--seed", "S", "of the toy", .integer = &(r)->seed, .max = 1e15                                            \
    }

/* Start from all zeros. */
typedef struct fitting {
    ptk_safetensors *file;
    ptk_digis digis;
    ptk_streams streams;
} fitting;

bool is_toy(const fit_request *asked);
/* A toy gets `events` from `first_event` on, and a file has its own. Close it also if this fails. */
ptk_status open_fitting(const context *c, const ptk_calorimeter_kind *kind, const fit_request *asked,
                        int64_t first_event, int64_t events, fitting *f);
void close_fitting(fitting *f);
/* For check_same_command. */
json_t *describe_fit_request(const ptk_calorimeter_kind *kind, const fit_request *asked);
