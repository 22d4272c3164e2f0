/* A model's named weights, which all of its graphs share. They lie in one flat buffer, and their gradients in another,
 * in the order in which backward finishes them. */
#pragma once

#include "ops/op.h"

enum { PTK_NAME_SIZE = 128 };

typedef struct ptk_initialiser {
    enum { PTK_INIT_CONSTANT, PTK_INIT_UNIFORM, PTK_INIT_NORMAL } kind;
    double scale; /* the value, the bound, or the standard deviation */
} ptk_initialiser;

typedef struct ptk_parameter {
    char name[PTK_NAME_SIZE];
    ptk_shape shape;
    ptk_initialiser initialiser;
    bool frozen;   /* has no gradient, and optimisers leave it alone */
    bool is_state; /* frozen, but training's forward pass updates it, as with a running mean */
    bool stacked;  /* lies right after the one declared before it, so that both can act as one tensor */
    int64_t offset;
} ptk_parameter;

/* Consecutive parts of the gradients that are handed on as backward finishes them. */
typedef struct ptk_buckets {
    int count;
    int64_t *ends; /* in floats; the last may lie past the gradients */
} ptk_buckets;

/* Start from all zeros, set the precision, declare, then place. */
typedef struct ptk_parameters {
    ptk_parameter *list; /* in the order of declaration */
    int count;
    size_t capacity;
    int64_t trainable_floats, total_floats; /* with the zeros that align them; frozen ones come last */
    int64_t
        halted_floats; /* the last of the trainable ones have stopped training, in graphs that are built from then on */
    ptk_buffer *values, *gradients;
    ptk_buckets buckets; /* optional and borrowed; set them before the first plan for training */

    ptk_dtype precision; /* of the model's products and activations */
    ptk_buffer *rounded; /* the values in that type, if it has 16 bits and the device reads rounded weights */
    bool rounded_is_current;
    ptk_buffer *scaler;       /* beside the gradients in fp16, which are scaled; see ops/optimiser/hyper.h */
    bool has_plain_gradients; /* they come from other ranks and not from a pass, so they are never scaled */
} ptk_parameters;

static inline int64_t ptk_count_live_floats(const ptk_parameters *parameters)
{
    return parameters->trainable_floats - parameters->halted_floats;
}

void ptk_parameters_release(ptk_parameters *parameters);
/* -1 if there is none. */
int ptk_parameters_find(const ptk_parameters *parameters, const char *name);
ptk_status ptk_parameters_declare(ptk_parameters *parameters, const ptk_parameter *parameter);
/* Values in all declared tensors. */
int64_t ptk_parameters_size(const ptk_parameters *parameters);

ptk_status ptk_check_precision(const ptk_device *device, ptk_dtype precision);
/* Gives each its offset, and allocates the values, which are undefined. */
ptk_status ptk_parameters_place(ptk_parameters *parameters, ptk_device *device);
/* Where each trained tensor ends, in rising order, with the zeros that align the next. Returns how many there are. */
int ptk_parameters_list_ends(const ptk_parameters *parameters, int64_t *ends);
/* Does nothing if they exist. */
ptk_status ptk_parameters_need_gradients(ptk_parameters *parameters, ptk_queue *queue);
ptk_status ptk_parameters_clear_gradients(const ptk_parameters *parameters, ptk_queue *queue);
/* Gives the scaler, if there is one, the state of a new run. */
ptk_status ptk_parameters_reset_scaler(const ptk_parameters *parameters, ptk_queue *queue);
/* Enqueues one launch if the rounded copy is out of date. */
ptk_status ptk_parameters_refresh_rounded(ptk_parameters *parameters, ptk_queue *queue);
/* The same, and promises that the values stay as they are until ptk_parameters_unsettle. */
ptk_status ptk_parameters_settle(ptk_parameters *parameters, ptk_queue *queue);
/* Whoever writes the values calls this before they are next read. */
void ptk_parameters_unsettle(ptk_parameters *parameters);
/* Sets all values from `flat` on the host, and waits for that. */
ptk_status ptk_parameters_upload(ptk_parameters *parameters, ptk_queue *queue, const float *flat);
/* Writes first values to `flat` on the host. A tensor's depend on the seed and its name alone. */
void ptk_parameters_draw(const ptk_parameters *parameters, uint64_t seed, float *flat);
/* The same, to the device. */
ptk_status ptk_parameters_initialise(ptk_parameters *parameters, ptk_queue *queue, uint64_t seed);
