/* All that a run needs to go on exactly as if it had never stopped, on the host and in files. */
#pragma once

#include "train/calibration.h"
#include "train/gradskip.h"
#include "train/loss_scale.h"
#include "train/schedule.h"
#include "train/weights.h"

typedef struct ptk_progress {
    int64_t step; /* the last that was done */
    ptk_validation_record validation;
    ptk_term_sums calibration;
    ptk_gradskip_state gradskip;
    json_t *unvalidated; /* the log line of that step, if the run stopped before its validation ended */
} ptk_progress;

/* It is the same whatever the device and the ranks. */
typedef struct ptk_snapshot {
    const ptk_parameters *parameters; /* only for their names and places */
    const json_t *metadata;           /* strings that say which model this is */
    float *values, *moments[2];       /* laid out like the parameters; there may be no moments */
    ptk_scaler scaler;                /* if the parameters have one */
    ptk_progress progress;
} ptk_snapshot;

/* With zeros for values, and for so many moments. Release it also if this fails. */
ptk_status ptk_snapshot_start(ptk_snapshot *snapshot, const ptk_parameters *parameters, const json_t *metadata,
                              int moments);
void ptk_snapshot_release(ptk_snapshot *snapshot);

/* Both fail with PTK_ERR_NUMERIC, and write nothing, if a value is not finite. */
ptk_status ptk_checkpoint_save(const char *path, const ptk_snapshot *snapshot);
ptk_status ptk_checkpoint_save_weights(const char *path, const ptk_snapshot *snapshot);

ptk_status ptk_checkpoint_load(const char *path, ptk_snapshot *snapshot);
/* The same for another run's checkpoint, whose validations do not count here. It may lack them, and the scaler, which
 * then stays as it is. */
ptk_status ptk_checkpoint_take_over(const ptk_safetensors *file, ptk_snapshot *snapshot);

/* For those who make a checkpoint in memory. Beside these it has the weights, and "step" in its metadata. */
extern const char *const ptk_moment_prefixes[2];
ptk_status ptk_checkpoint_describe_calibration(const ptk_term_sums *calibration, json_t *metadata);
