/* All that a run needs to go on exactly as if it had never stopped. */
#pragma once

#include "train/optimiser.h"
#include "train/weights.h"

typedef struct ptk_training_state {
    ptk_parameters *parameters;
    ptk_optimiser optimiser;
    const json_t *metadata; /* strings that say which model this is */
    int64_t step;           /* the last that was done */
    ptk_validation_record validation;
    json_t *unvalidated; /* the log line of that step, if the run stopped before its validation ended */
} ptk_training_state;

/* Both fail with PTK_ERR_NUMERIC, and write nothing, if a value is not finite. */
ptk_status ptk_checkpoint_save(const char *path, const ptk_training_state *state);
ptk_status ptk_checkpoint_save_weights(const char *path, const ptk_training_state *state);

ptk_status ptk_checkpoint_load(const char *path, ptk_training_state *state);
