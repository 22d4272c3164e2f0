/* What the benchmarks of models share: their common options, and a trial for each mode. */
#pragma once

#include "cli/bench/scaling.h"

/* Entries for a table of options. */
// clang-format off
#define TRIAL_OPTIONS(trial, modes, scaling, profile)                                                                \
    {"--mode", "M...", "infer, train, or both (the default)", .words = (modes),                                      \
     .choices = (const char *[]){"infer", "train", NULL}},                                                           \
    {"--warmup", "N", "untimed runs; 2 by default", .integer = &(trial)->warmup, .max = 1e6},                        \
    {"--repeats", "N", "timed runs; 7 by default", .integer = &(trial)->repeats, .min = 1, .max = 1e6},              \
    {"--profile", NULL, "also show the time of each operator", .flag = (profile)},                                   \
    {"--scaling", "S", "on several ranks: strong (they share the batch), weak (each has one) or both (the default)", \
     .choice = (scaling), .choices = scaling_names}
// clang-format on

bool has_training(const word_list *modes);
ptk_status check_modes(const word_list *modes, bool with_profile, int ranks);
/* A collective. It takes over `more`, an object of further options that all ranks must have alike. */
ptk_status check_same_trials(context *c, const model_trial *trial, const word_list *modes, int scaling, json_t *more);
/* A collective. On several ranks it measures the scaling. */
ptk_status time_modes(context *c, model_trial *trial, const word_list *modes, int scaling, bool with_profile);
