#include "train/rules.h"

#include <math.h>

static const float GEM_EPSILON = 1e-12f, GEM_MOST_FACTOR = 5.0f;

void ptk_pull_together(float *centre, float *worker, int64_t count, float alpha)
{
    for (int64_t i = 0; i < count; i++) {
        const float pull = alpha * (worker[i] - centre[i]);
        worker[i] -= pull;
        centre[i] += pull;
    }
}

void ptk_match_energy(float *centre, const float *progress, float *memory, int64_t count, ptk_gem gem)
{
    float *momentum = memory, *seen = memory + count;
    for (int64_t i = 0; i < count; i++) {
        const float update = -gem.rate * progress[i];
        momentum[i] = gem.momentum * momentum[i] + update;
        const float factor =
            (gem.kappa * fabsf(momentum[i]) - fabsf(centre[i] - seen[i])) / fabsf(update + GEM_EPSILON);
        seen[i] = centre[i];
        centre[i] += (factor > GEM_MOST_FACTOR ? GEM_MOST_FACTOR : factor > 0 ? factor : 0) * update;
    }
}
