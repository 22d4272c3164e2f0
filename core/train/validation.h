/* The loss on the first samples of the validation split. */
#pragma once

#include "train/trainable.h"

#include <stdatomic.h>

typedef struct ptk_validation {
    const ptk_trainable *model;
    int64_t samples, batch_size;
    const atomic_int *stop; /* optional; when it is set, no further batch starts */
} ptk_validation;

/* Merges the batches' terms as if they had been one batch. *complete is false if it was asked to stop. */
ptk_status ptk_validation_measure(ptk_validation validation, ptk_loss *merged, bool *complete);
