/* The learning rate of each step, and what validation has shown so far. */
#pragma once

#include "train/recipe.h"

enum { PTK_MAX_VALIDATION_PART = 1000000000 };

/* Start from all zeros. */
typedef struct ptk_validation_record {
    int64_t samples;   /* in each validation; 0 if not known */
    int64_t part;      /* tells apart the incomplete splits that they may come from; 0 for a whole one */
    int64_t best_step; /* 0 before the first validation */
    double best_loss;
    int64_t since_best; /* validations */
    /* A plateau ignores small gains, so it keeps its own best. */
    double plateau_loss;
    int64_t plateau_length, reductions;
    double quality; /* of the current weights, by the model's own measure; 0 if not known */
} ptk_validation_record;

/* For when later losses cannot be compared with the earlier ones. The rate stays as it is. */
void ptk_forget_validations(ptk_validation_record *record);
/* Losses on different samples cannot be compared. Returns whether earlier ones were forgotten. */
bool ptk_restart_if_sample_changed(ptk_validation_record *record, int64_t samples, int64_t part);
/* Returns whether the loss is the best so far. */
bool ptk_record_validation(ptk_validation_record *record, int64_t step, double loss);
bool ptk_is_out_of_patience(const ptk_recipe *recipe, const ptk_validation_record *record);

typedef struct ptk_rate {
    double lr, beta1;
} ptk_rate;

/* What the batch's size multiplies the rate by. */
double ptk_rate_scaling(const ptk_recipe *recipe);
/* Steps count from 1. */
ptk_rate ptk_schedule_rate(const ptk_recipe *recipe, const ptk_validation_record *record, int64_t step);
