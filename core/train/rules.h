/* The arithmetic by which a master takes a worker's result into its centre, on the host. docs/workers.md has it. */
#pragma once

#include <stdint.h>

/* EASGD. Both move toward each other, by `alpha` of their distance. */
void ptk_pull_together(float *centre, float *worker, int64_t count, float alpha);

typedef struct ptk_gem {
    float rate, momentum, kappa;
} ptk_gem;

/* Gradient energy matching. `memory` is the worker's: its momentum and then the centre that it last saw, from zeros. */
void ptk_match_energy(float *centre, const float *progress, float *memory, int64_t count, ptk_gem gem);
