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
    PTK_HYPER_COUNT
};
