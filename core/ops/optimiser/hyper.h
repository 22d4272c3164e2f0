#pragma once

/* The float32 settings of one optimiser step. They lie in device memory, so that a recorded step can be replayed. */
enum {
    PTK_HYPER_RATE,
    PTK_HYPER_DECAY,
    PTK_HYPER_EPSILON,
    PTK_HYPER_FIRST_SHARE,       /* 1 - beta1 */
    PTK_HYPER_SECOND_SHARE,      /* 1 - beta2 */
    PTK_HYPER_FIRST_CORRECTION,  /* 1 / (1 - beta1^t) */
    PTK_HYPER_SECOND_CORRECTION, /* 1 / (1 - beta2^t) */
    PTK_HYPER_UNSCALE,           /* 1 / the loss scale. 0 skips the step: weights and moments stay as they are. */
    PTK_HYPER_COUNT
};

/* The float32 state of dynamic loss scaling. */
enum {
    PTK_SCALER_SCALE,         /* a power of 2, which seeds the next backward pass */
    PTK_SCALER_GOOD_STEPS,    /* since the scale last changed */
    PTK_SCALER_SKIPPED_STEPS, /* in the whole run */
    PTK_SCALER_FIRST_MASS,    /* 1 - beta1^t, where t leaves out the skipped steps, as the moments do */
    PTK_SCALER_SECOND_MASS,   /* 1 - beta2^t */
    PTK_SCALER_COUNT
};

/* So many good steps double the scale, up to the largest. Until the first overflow it grows fast: gradients shrink with
 * the batch, and far below the limit those of attention's scores underflow with no other sign. */
enum { PTK_SCALER_FIRST_GROWTH_STEPS = 5, PTK_SCALER_GROWTH_STEPS = 500, PTK_SCALER_LARGEST = 1 << 24 };
