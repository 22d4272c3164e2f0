#include "io/highway_hash.h"

#include "io/bytes.h"

enum { LANES = 4, PACKET_BYTES = LANES * sizeof(uint64_t), FINAL_ROUNDS = 4 };

typedef struct hash_state {
    uint64_t v0[LANES], v1[LANES], mul0[LANES], mul1[LANES];
} hash_state;

static inline uint64_t swap_halves(uint64_t value)
{
    return value << 32 | value >> 32;
}

static inline uint64_t rotate_halves_left(uint64_t value, unsigned count)
{
    const uint32_t low = (uint32_t)value, high = (uint32_t)(value >> 32);
    return (uint64_t)(high << count | high >> (32 - count)) << 32 | (low << count | low >> (32 - count));
}

/* Byte `from` of `value`, moved to byte `to`. */
static inline uint64_t move_byte(uint64_t value, int from, int to)
{
    return (value >> 8 * from & 0xff) << 8 * to;
}

/* The "zipper merge" spreads the well-mixed middle bytes of two lanes over both. */
static inline void add_zipped(uint64_t sum[2], const uint64_t lanes[2])
{
    const uint64_t a = lanes[0], b = lanes[1];
    sum[0] += move_byte(a, 3, 0) | move_byte(b, 4, 1) | move_byte(a, 2, 2) | move_byte(a, 5, 3) | move_byte(b, 6, 4) |
              move_byte(a, 1, 5) | move_byte(b, 7, 6) | move_byte(a, 0, 7);
    sum[1] += move_byte(b, 3, 0) | move_byte(a, 4, 1) | move_byte(b, 2, 2) | move_byte(b, 5, 3) | move_byte(b, 1, 4) |
              move_byte(a, 6, 5) | move_byte(b, 0, 6) | move_byte(a, 7, 7);
}

static inline void absorb(hash_state *s, const void *packet)
{
    for (int i = 0; i < LANES; i++) {
        s->v1[i] += s->mul0[i] + ptk_load_u64((const uint8_t *)packet + 8 * i);
        s->mul0[i] ^= (s->v1[i] & UINT32_MAX) * (s->v0[i] >> 32);
        s->v0[i] += s->mul1[i];
        s->mul1[i] ^= (s->v0[i] & UINT32_MAX) * (s->v1[i] >> 32);
    }
    for (int i = 0; i < LANES; i += 2) {
        add_zipped(s->v0 + i, s->v1 + i);
        add_zipped(s->v1 + i, s->v0 + i);
    }
}

/* The last 1 to 31 bytes. */
static void absorb_tail(hash_state *s, const uint8_t *tail, unsigned size)
{
    for (int i = 0; i < LANES; i++) {
        s->v0[i] += (uint64_t)size << 32 | size;
        s->v1[i] = rotate_halves_left(s->v1[i], size);
    }
    const unsigned loose = size % 4, in_words = size - loose;
    uint8_t packet[PACKET_BYTES] = {0};
    memcpy(packet, tail, in_words);
    if (size >= 16) {
        memcpy(packet + PACKET_BYTES - 4, tail + size - 4, 4);
    } else if (loose > 0) {
        packet[16] = tail[in_words];
        packet[17] = tail[in_words + loose / 2];
        packet[18] = tail[size - 1];
    }
    absorb(s, packet);
}

uint64_t ptk_highway_hash(const void *key, const void *data, size_t size)
{
    hash_state s = {
        .mul0 = {0xdbe6d5d5fe4cce2f, 0xa4093822299f31d0, 0x13198a2e03707344, 0x243f6a8885a308d3},
        .mul1 = {0x3bd39e10cb0ef593, 0xc0acf169b5f18a8c, 0xbe5466cf34e90c6c, 0x452821e638d01377},
    };
    for (int i = 0; i < LANES; i++) {
        const uint64_t word = ptk_load_u64((const uint8_t *)key + 8 * i);
        s.v0[i] = s.mul0[i] ^ word;
        s.v1[i] = s.mul1[i] ^ swap_halves(word);
    }
    const uint8_t *next = data;
    for (; size >= PACKET_BYTES; size -= PACKET_BYTES, next += PACKET_BYTES)
        absorb(&s, next);
    if (size > 0)
        absorb_tail(&s, next, (unsigned)size);
    for (int round = 0; round < FINAL_ROUNDS; round++) {
        uint64_t permuted[LANES];
        for (int i = 0; i < LANES; i++)
            permuted[i] = swap_halves(s.v0[(i + 2) % LANES]);
        absorb(&s, permuted);
    }
    return s.v0[0] + s.v1[0] + s.mul0[0] + s.mul1[0];
}
