/* Whole vectors go through a loop that is compiled for their types and rule, and the rest through the item kernel. */
#define VECTOR_KEEPS_SUBNORMALS
#include "backends/cpu/vector/kernels.h"

/* A launch with no second operand is one more rule. */
enum { COMBINE_NOTHING = -1 };

typedef int32_t vec_i32 __attribute__((vector_size(sizeof(vec))));
typedef int64_t vec_i64 __attribute__((vector_size(sizeof(vec))));
typedef uint64_t vec_u64 __attribute__((vector_size(sizeof(vec))));
typedef double vec_f64 __attribute__((vector_size(sizeof(vec))));
typedef double two_vec_f64 __attribute__((vector_size(2 * sizeof(vec))));

typedef struct combine_job {
    const char *first, *second;
    char *out;
    int64_t count; /* a multiple of LANES */
    ptk_combine_args a;
} combine_job;

#define SELECT(mask, then, otherwise) \
    (((vec_bits)(mask) & (vec_bits)(then)) | (~(vec_bits)(mask) & (vec_bits)(otherwise)))
/* NOLINTNEXTLINE(misc-redundant-expression): it finds NaN */
#define BEATS(rule, x, y) (((y) != (y)) | ((rule) == PTK_COMBINE_MINIMUM ? (y) < (x) : (y) > (x)))

/* Of two vectors of that type. Integers are added without a sign, so that they may wrap round. */
VECTOR_INLINE vec_bits apply_rule(int32_t type, int32_t rule, vec_bits x, vec_bits y)
{
    const bool adds = rule == PTK_COMBINE_ADD;
    if (type == PTK_I32)
        return adds ? x + y : SELECT(BEATS(rule, (vec_i32)x, (vec_i32)y), y, x);
    if (type == PTK_I64)
        return adds ? (vec_bits)((vec_u64)x + (vec_u64)y) : SELECT(BEATS(rule, (vec_i64)x, (vec_i64)y), y, x);
    if (type == PTK_F64)
        return adds ? (vec_bits)((vec_f64)x + (vec_f64)y) : SELECT(BEATS(rule, (vec_f64)x, (vec_f64)y), y, x);
    return adds ? (vec_bits)((vec)x + (vec)y) : SELECT(BEATS(rule, (vec)x, (vec)y), y, x);
}

VECTOR_INLINE vec reduce_floats(ptk_combine_args a, vec x, vec y)
{
    const vec v = a.rule == COMBINE_NOTHING ? x : (vec)apply_rule(PTK_F32, a.rule, (vec_bits)x, (vec_bits)y);
    return a.divisor > 1 ? v / (float)a.divisor : v;
}

VECTOR_INLINE void combine_floats(combine_job job)
{
    const ptk_combine_args a = job.a;
    const bool is_alone = a.rule == COMBINE_NOTHING;
    int64_t i = 0;
    /* Two bf16 values in each lane need no shuffles. */
    if (a.first_type == PTK_BF16 && (is_alone || a.second_type == PTK_BF16) && a.out_type == PTK_BF16) {
        for (; i + 2 * LANES <= job.count; i += 2 * LANES) {
            vec_bits x, y;
            memcpy(&x, job.first + i * sizeof(uint16_t), sizeof x);
            memcpy(&y, (is_alone ? job.first : job.second) + i * sizeof(uint16_t), sizeof y);
            const vec pairs = vec_pair(reduce_floats(a, (vec)(x << 16), (vec)(y << 16)),
                                       reduce_floats(a, (vec)(x & 0xffff0000u), (vec)(y & 0xffff0000u)));
            memcpy(job.out + i * sizeof(uint16_t), &pairs, sizeof pairs);
        }
    }
    for (; i < job.count; i += LANES) {
        const vec x = vec_read(job.first, a.first_type, i, LANES);
        const vec y = is_alone ? x : vec_read(job.second, a.second_type, i, LANES);
        vec_write(job.out, a.out_type, i, LANES, reduce_floats(a, x, y));
    }
}

/* No vector instruction divides these, and a scalar one is slow. So it multiplies by a reciprocal that is exact up to
 * 2^63: Granlund and Montgomery, "Division by invariant integers using multiplication", section 4. */
static void divide_i64(int64_t *values, int64_t count, int64_t divisor)
{
    const int shift = 63 - __builtin_clzll((uint64_t)divisor - 1);
    const uint64_t reciprocal = (uint64_t)(((__uint128_t)1 << (64 + shift)) / (uint64_t)divisor) + 1;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t sign = (uint64_t)(values[i] >> 63), size = ((uint64_t)values[i] ^ sign) - sign;
        values[i] = (int64_t)((((uint64_t)((__uint128_t)size * reciprocal >> 64) >> shift) ^ sign) - sign);
    }
}

/* For the types that are never cast. */
VECTOR_INLINE void combine_alike(combine_job job)
{
    const int32_t type = job.a.out_type;
    const size_t bytes = (size_t)job.count * (type == PTK_I32 ? sizeof(int32_t) : sizeof(int64_t));
    for (size_t at = 0; at < bytes; at += sizeof(vec)) {
        vec_bits v, other;
        memcpy(&v, job.first + at, sizeof v);
        if (job.a.rule != COMBINE_NOTHING) {
            memcpy(&other, job.second + at, sizeof other);
            v = apply_rule(type, job.a.rule, v, other);
        }
        if (job.a.divisor > 1 && type == PTK_F64)
            v = (vec_bits)((vec_f64)v / (double)job.a.divisor);
        if (job.a.divisor > 1 && type == PTK_I32) /* a double holds the quotient well enough to tell its whole part */
            v = (vec_bits) __builtin_convertvector(
                __builtin_convertvector((vec_i32)v, two_vec_f64) / (double)job.a.divisor, vec_i32);
        memcpy(job.out + at, &v, sizeof v);
    }
    if (job.a.divisor > 1 && type == PTK_I64)
        divide_i64((int64_t *)job.out, job.count, job.a.divisor);
}

VECTOR_INLINE void fix_second_type(combine_job job)
{
    if (job.a.rule == COMBINE_NOTHING)
        combine_floats(job);
    else
        FOR_ITS_FLOAT_TYPE(job.a.second_type, combine_floats(job))
}

VECTOR_INLINE void fix_first_type(combine_job job){FOR_ITS_FLOAT_TYPE(job.a.first_type, fix_second_type(job))}

VECTOR_INLINE void fix_out_type(combine_job job)
{
    AS(job.a.out_type, PTK_I32, combine_alike(job))
    AS(job.a.out_type, PTK_I64, combine_alike(job))
    AS(job.a.out_type, PTK_F64, combine_alike(job))
    FOR_ITS_FLOAT_TYPE(job.a.out_type, fix_first_type(job))
}

__attribute__((noinline)) static void combine_vectors(combine_job job)
{
    if (!job.second)
        job.a.rule = COMBINE_NOTHING;
    AS(job.a.rule, PTK_COMBINE_ADD, fix_out_type(job))
    AS(job.a.rule, PTK_COMBINE_MINIMUM, fix_out_type(job))
    AS(job.a.rule, PTK_COMBINE_MAXIMUM, fix_out_type(job))
    AS(job.a.rule, COMBINE_NOTHING, fix_out_type(job))
}

VECTOR_KERNEL(combine)
{
    const combine_job job = {call->buffers[0], call->buffers[1], call->buffers[2], call->items / LANES * LANES,
                             *(const ptk_combine_args *)call->args};
    if (job.count > 0)
        combine_vectors(job);
    for (int64_t i = job.count; i < call->items; i++)
        ptk_item_combine(i, job.first, job.second, job.out, job.a);
    return PTK_OK;
}

enum { BLOCK_VECTORS = PTK_SCALED_BLOCK / LANES };

VECTOR_INLINE void encode_blocks(const void *plain, int32_t type, uint16_t *coded, int64_t blocks)
{
    for (int64_t block = 0; block < blocks; block++, coded += PTK_SCALED_STRIDE) {
        vec values[BLOCK_VECTORS], largest = vec_zero();
        PTK_UNROLL
        for (int v = 0; v < BLOCK_VECTORS; v++) {
            values[v] = vec_read(plain, type, block * PTK_SCALED_BLOCK + v * LANES, LANES);
            const vec size = (vec)((vec_bits)values[v] & 0x7fffffffu);
            largest = vec_max(vec_if_less(size, vec_set(INFINITY), size, vec_zero()), largest);
        }
        /* Each round halves the number of lanes that differ. */
        PTK_UNROLL
        for (int round = 0; round < __builtin_ctz(LANES); round++) {
            vec low, high;
            vec_zip(largest, largest, &low, &high);
            largest = vec_max(low, high);
        }
        const float scale = ptk_block_scale(largest[0]), inverse = 1.0f / scale;
        PTK_UNROLL
        for (int v = 0; v < BLOCK_VECTORS; v++)
            vec_store_halves(coded + v * LANES, PTK_F16, values[v] * inverse);
        coded[PTK_SCALED_BLOCK] = ptk_to_bf16(scale);
    }
}

VECTOR_KERNEL(scaled_encode)
{
    ptk_scaled_args a = *(const ptk_scaled_args *)call->args;
    const int64_t whole = ptk_min(a.count / PTK_SCALED_BLOCK, call->items);
    FOR_ITS_FLOAT_TYPE(a.type, encode_blocks(call->buffers[0], a.type, call->buffers[1], whole))
    for (int64_t block = whole; block < call->items; block++)
        ptk_item_scaled_encode(block, call->buffers[0], call->buffers[1], a);
    return PTK_OK;
}

VECTOR_INLINE void decode_blocks(const uint16_t *coded, void *plain, int32_t type, int64_t blocks)
{
    for (int64_t block = 0; block < blocks; block++, coded += PTK_SCALED_STRIDE) {
        const float scale = ptk_from_bf16(coded[PTK_SCALED_BLOCK]);
        PTK_UNROLL
        for (int v = 0; v < BLOCK_VECTORS; v++)
            vec_write(plain, type, block * PTK_SCALED_BLOCK + v * LANES, LANES,
                      vec_load_halves(coded + v * LANES, PTK_F16) * scale);
    }
}

VECTOR_KERNEL(scaled_decode)
{
    ptk_scaled_args a = *(const ptk_scaled_args *)call->args;
    const int64_t whole = call->items / PTK_SCALED_BLOCK;
    FOR_ITS_FLOAT_TYPE(a.type, decode_blocks(call->buffers[0], call->buffers[1], a.type, whole))
    for (int64_t i = whole * PTK_SCALED_BLOCK; i < call->items; i++)
        ptk_item_scaled_decode(i, call->buffers[0], call->buffers[1], a);
    return PTK_OK;
}
