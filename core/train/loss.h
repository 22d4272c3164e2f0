#pragma once

#include <stdint.h>

enum { PTK_MAX_LOSS_TERMS = 16 };

/* Each term is a sum over the batch, divided by a count or by 1 if that is 0. The loss is the sum of the terms. */
typedef struct ptk_loss {
    double terms[PTK_MAX_LOSS_TERMS], counts[PTK_MAX_LOSS_TERMS];
    int64_t size;         /* of the batch, in the model's unit */
    const float *weights; /* optional: factors that the terms include, and that reports leave out of them */
} ptk_loss;

static inline double ptk_loss_total(const ptk_loss *loss)
{
    double total = 0;
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        total += loss->terms[term];
    return total;
}

/* For the mean of so many batches' losses. Counts and sizes add up. */
static inline void ptk_loss_add_share(ptk_loss *mean, const ptk_loss *loss, int64_t batches)
{
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++) {
        mean->terms[term] += loss->terms[term] / (double)batches;
        mean->counts[term] += loss->counts[term];
    }
    mean->size += loss->size;
}

static inline double ptk_loss_plain_term(const ptk_loss *loss, int term)
{
    return loss->weights && loss->weights[term] != 0 ? loss->terms[term] / loss->weights[term] : loss->terms[term];
}
