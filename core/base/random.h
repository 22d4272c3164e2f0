/* Seeded random numbers. A stream is named by a seed and a key, so that no state has to be stored or shared. */
#pragma once

#include <stdint.h>

typedef struct ptk_random {
    uint64_t state;
} ptk_random;

/* Folds `value` into `key`; use it to derive one key from several numbers. */
uint64_t ptk_mix(uint64_t key, uint64_t value);
uint64_t ptk_mix_text(uint64_t key, const char *text);

ptk_random ptk_random_stream(uint64_t seed, uint64_t key);
uint64_t ptk_random_bits(ptk_random *random);
/* Uniform in [0, bound). */
uint64_t ptk_random_below(ptk_random *random, uint64_t bound);
/* Uniform in (0, 1). */
double ptk_random_uniform(ptk_random *random);
double ptk_random_normal(ptk_random *random);

/* Entry `position` of the permutation of 0 .. count - 1 that `key` names, in constant memory. */
uint64_t ptk_permute(uint64_t key, uint64_t count, uint64_t position);
