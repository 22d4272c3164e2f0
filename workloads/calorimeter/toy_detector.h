/* What the toy generator needs of a detector. */
#pragma once

#include "base/random.h"
#include "calorimeter/conditions.h"

typedef struct ptk_toy_detector {
    int64_t channels, shapes;
    /* They fill the arrays, which are the generator's own. Each channel has a stream of random numbers. */
    void (*make_tables)(const ptk_conditions *conditions);
    void (*make_channel)(const ptk_conditions *conditions, int64_t channel, ptk_random *random);

    /* In the unit of the amplitudes: the mean of a deposit from pile-up, and the range of the signals. */
    double (*typical_pileup)(const ptk_conditions *conditions, int64_t channel);
    double least_signal, most_signal;
    void (*digitise)(const ptk_conditions *conditions, int64_t channel, const float *amplitudes, ptk_random *random,
                     uint16_t *words);
} ptk_toy_detector;

extern const ptk_toy_detector ptk_toy_ecal, ptk_toy_hcal;

/* Within that share of `value`, to either side. */
static inline float ptk_scatter(ptk_random *random, double value, double share)
{
    return (float)(value * (1 + share * (2 * ptk_random_uniform(random) - 1)));
}
