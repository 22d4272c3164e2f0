#include "base/random.h"

#include "base/arithmetic.h"

#include <math.h>

static const uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15;

/* The output function of SplitMix64. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

uint64_t ptk_mix(uint64_t key, uint64_t value)
{
    return scramble(scramble(key + GOLDEN_GAMMA) + value);
}

uint64_t ptk_mix_text(uint64_t key, const char *text)
{
    for (; *text; text++)
        key = ptk_mix(key, (unsigned char)*text);
    return key;
}

ptk_random ptk_random_stream(uint64_t seed, uint64_t key)
{
    return (ptk_random){ptk_mix(seed, key)};
}

uint64_t ptk_random_bits(ptk_random *random)
{
    random->state += GOLDEN_GAMMA;
    return scramble(random->state);
}

uint64_t ptk_random_below(ptk_random *random, uint64_t bound)
{
    return ptk_random_bits(random) % bound; /* the bias is bound / 2^64 */
}

double ptk_random_uniform(ptk_random *random)
{
    return ((double)(ptk_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double ptk_random_normal(ptk_random *random)
{
    const double radius = sqrt(-2.0 * log(ptk_random_uniform(random)));
    return radius * cos(2.0 * PTK_PI * ptk_random_uniform(random));
}

/* A Feistel network permutes the next power of 4; repeating it until the value is in range restricts it. */
uint64_t ptk_permute(uint64_t key, uint64_t count, uint64_t position)
{
    enum { ROUNDS = 8 };
    int half_bits = 2;
    while (half_bits < 32 && (uint64_t)1 << (2 * half_bits) < count)
        half_bits++;
    const uint64_t mask = ((uint64_t)1 << half_bits) - 1;
    do {
        uint64_t left = position >> half_bits, right = position & mask;
        for (uint64_t round = 0; round < ROUNDS; round++) {
            const uint64_t mixed = left ^ (ptk_mix(key, right * ROUNDS + round) & mask);
            left = right;
            right = mixed;
        }
        position = left << half_bits | right;
    } while (position >= count);
    return position;
}
