/* A block is ZFP's cube of 4 x 4 x 4, which shares one exponent among the most values. */
#include "collectives/data/zfp.h"

#ifdef PTK_HAS_ZFP
#include "base/arithmetic.h"
#include "base/library.h"
#include "ops/storage.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <zfp.h>

#define ZFP_FUNCTIONS(X)        \
    X(stream_close)             \
    X(stream_flush)             \
    X(stream_open)              \
    X(stream_rseek)             \
    X(stream_wseek)             \
    X(zfp_decode_block_float_3) \
    X(zfp_encode_block_float_3) \
    X(zfp_stream_close)         \
    X(zfp_stream_open)          \
    X(zfp_stream_set_rate)

static struct {
    ZFP_FUNCTIONS(PTK_FUNCTION_MEMBER)
} zfp;
static char load_failure[PTK_VALUE_SIZE];

/* ZFP would scale a block of smaller numbers by more than a float can hold. */
static const float SMALLEST = 0x1p-96f;
/* A block of only these bytes stands for NaN. ZFP gives it to no values that can be added. */
enum { NOT_FINITE = 0xff };

static void load(void)
{
#define SYMBOL(name) PTK_FUNCTION_SYMBOL(zfp, name)
    const ptk_symbol symbols[] = {ZFP_FUNCTIONS(SYMBOL){0}};
    if (ptk_load_library((const char *[]){"libzfp.so.1", NULL}, symbols) != PTK_OK)
        snprintf(load_failure, sizeof load_failure, "%s", ptk_error_message());
}

ptk_status ptk_zfp_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!*load_failure)
        return PTK_OK;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "ZFP cannot be loaded (%s). Install libzfp1, or choose bf16", load_failure);
}

typedef struct coder {
    bitstream *bits;
    zfp_stream *stream;
    unsigned char *bytes;
    size_t block_bytes;
} coder;

static void encode_block(const coder *c, int64_t block, ptk_values plain, int64_t count)
{
    float values[PTK_ZFP_BLOCK] = {0}, largest = 0;
    bool is_finite = true;
    for (int64_t i = 0; i < count; i++) {
        values[i] = ptk_load(plain.address, plain.type, i);
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
        is_finite &= isfinite(values[i]) != 0;
    }
    const size_t offset = (size_t)block * c->block_bytes;
    if (!is_finite || largest < SMALLEST) {
        memset(c->bytes + offset, is_finite ? 0 : NOT_FINITE, c->block_bytes);
        return;
    }
    zfp.stream_wseek(c->bits, 8 * offset);
    zfp.zfp_encode_block_float_3(c->stream, values);
    zfp.stream_flush(c->bits);
}

static void decode_block(const coder *c, int64_t block, ptk_values plain, int64_t count)
{
    float values[PTK_ZFP_BLOCK] = {0};
    const size_t offset = (size_t)block * c->block_bytes;
    const unsigned char *bytes = c->bytes + offset;
    const bool is_finite = bytes[0] != NOT_FINITE || memcmp(bytes, bytes + 1, c->block_bytes - 1) != 0;
    if (is_finite) {
        zfp.stream_rseek(c->bits, 8 * offset);
        zfp.zfp_decode_block_float_3(c->stream, values);
    }
    for (int64_t i = 0; i < count; i++)
        ptk_store(plain.address, plain.type, i, is_finite ? values[i] : NAN);
}

static ptk_status for_each_block(int bits, void *coded, ptk_values plain, int64_t count,
                                 void (*code)(const coder *, int64_t, ptk_values, int64_t))
{
    const int64_t blocks = ptk_ceil_div(count, PTK_ZFP_BLOCK);
    coder c = {.bytes = coded, .block_bytes = ptk_zfp_block_bytes(bits)};
    c.bits = zfp.stream_open(coded, (size_t)blocks * c.block_bytes);
    c.stream = c.bits ? zfp.zfp_stream_open(c.bits) : NULL;
    if (c.stream) {
        zfp.zfp_stream_set_rate(c.stream, bits, zfp_type_float, 3, zfp_false);
        for (int64_t b = 0; b < blocks; b++)
            code(&c, b, ptk_values_at(plain, b * PTK_ZFP_BLOCK), ptk_min(PTK_ZFP_BLOCK, count - b * PTK_ZFP_BLOCK));
        zfp.zfp_stream_close(c.stream);
    }
    zfp.stream_close(c.bits);
    return c.stream ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "ZFP cannot allocate a stream");
}

ptk_status ptk_zfp_encode(int bits, void *coded, ptk_values plain, int64_t count)
{
    return for_each_block(bits, coded, plain, count, encode_block);
}

ptk_status ptk_zfp_decode(int bits, ptk_values plain, const void *coded, int64_t count)
{
    return for_each_block(bits, (void *)coded, plain, count, decode_block);
}
#else
ptk_status ptk_zfp_load(void)
{
    return ptk_fail(PTK_ERR_UNSUPPORTED, "this build has no ZFP. Install libzfp-dev and build again, or choose bf16");
}

ptk_status ptk_zfp_encode(int bits, void *coded, ptk_values plain, int64_t count)
{
    (void)bits, (void)coded, (void)plain, (void)count;
    return ptk_zfp_load();
}

ptk_status ptk_zfp_decode(int bits, ptk_values plain, const void *coded, int64_t count)
{
    return ptk_zfp_encode(bits, (void *)coded, plain, count);
}
#endif
