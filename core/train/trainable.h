/* What the trainer needs of a model and its data. */
#pragma once

#include "graph/parameters.h"
#include "io/json.h"

enum { PTK_MAX_LOSS_TERMS = 16 };

/* Each term is a sum over the batch, divided by a count or by 1 if that is 0. The loss is the sum of the terms. */
typedef struct ptk_loss {
    double terms[PTK_MAX_LOSS_TERMS], counts[PTK_MAX_LOSS_TERMS];
    int64_t size; /* of the batch, in the model's unit */
} ptk_loss;

static inline double ptk_loss_total(const ptk_loss *loss)
{
    double total = 0;
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        total += loss->terms[term];
    return total;
}

typedef struct ptk_trainable {
    void *self;
    ptk_queue *queue;
    ptk_parameters *parameters;
    const json_t *metadata;        /* strings, stored with the weights */
    const char *const *term_names; /* ended by NULL */
    const char *size_name;
    int64_t training_samples, validation_samples;

    /* Fills *batch, which is NULL or an earlier batch to reuse. Each of the two splits is read by one other thread. */
    ptk_status (*load)(void *self, bool validation, const int64_t *samples, int64_t count, void **batch);
    void (*release)(void *batch);
    /* Enqueues a batch's loss, and with `training` the parameters' gradients. It keeps no pointer to the batch. */
    ptk_status (*submit)(void *self, const void *batch, bool training, int64_t turn);
    /* Waits for the loss of one of the last two turns. */
    ptk_status (*collect)(void *self, int64_t turn, ptk_loss *loss);
} ptk_trainable;
