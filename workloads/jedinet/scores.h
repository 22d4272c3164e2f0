/* What a model makes of the jets of a dataset, in memory and in files. */
#pragma once

#include "jedinet/jet_set.h"
#include "jedinet/model.h"

/* Start from all zeros. */
typedef struct ptk_jet_scores {
    int64_t jets, classes;
    float *logits; /* [jets, classes], all finite */
    int32_t *labels;
    char dataset[160]; /* its name and split */
    bool is_toy;
} ptk_jet_scores;

void ptk_jet_scores_release(ptk_jet_scores *scores);

typedef struct ptk_scoring {
    ptk_jedinet *model;
    ptk_jet_set *jets;
    int64_t count, batch; /* the first so many */
    ptk_crew *crew;
    const atomic_int *stop; /* optional */
} ptk_scoring;

/* A collective, which leaves all scores on all ranks. *stopped is the largest `stop` of any rank; unless that is 0 the
 * scores are incomplete. Release them also if this fails. */
ptk_status ptk_score_jets(ptk_scoring scoring, ptk_jet_scores *scores, int *stopped);

int32_t ptk_predicted_class(const ptk_jet_scores *scores, int64_t jet);
double ptk_jet_accuracy(const ptk_jet_scores *scores);
/* ln(p / (1 - p)) of a class's probability p, which keeps apart what p would round to 0 or 1. */
double ptk_jet_log_odds(const ptk_jet_scores *scores, int64_t jet, int64_t class_number);

/* Fails unless the name ends in .safetensors or .csv. */
ptk_status ptk_check_scores_name(const char *path);
ptk_status ptk_jet_scores_save(const ptk_jet_scores *scores, const char *path);
/* Only safetensors. Release them also if this fails. */
ptk_status ptk_jet_scores_load(const char *path, ptk_jet_scores *scores);
bool ptk_is_jet_scores_path(const char *path);
