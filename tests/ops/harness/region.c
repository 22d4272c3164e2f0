#include "conformance/harness/region.h"

#include "base/memory.h"
#include "support/testing.h"

#include <string.h>

/* They differ, and are signalling in fp32 and bf16, so a NaN that a kernel computed or copied does not pass for
 * untouched memory. No pattern is signalling in both bf16 and fp16. */
enum { INPUT_POISON = 0xff93, OUTPUT_POISON = 0x7fa5 };

static size_t whole_bytes(const region *r)
{
    return r->bytes + 2 * r->guard;
}

static void fill(region *r, uint16_t poison)
{
    uint16_t *halves = (void *)r->mirror;
    for (size_t i = 0; i < whole_bytes(r) / sizeof poison; i++)
        halves[i] = poison;
}

static void upload(ptk_queue *queue, const region *r)
{
    assert_ok(ptk_upload(queue, (ptk_view){r->buffer, 0}, r->mirror, whole_bytes(r)));
}

typedef union float_bits {
    float value;
    uint32_t bits;
} float_bits;

/* fp16 from its definition, since the product's conversions are under test. */
enum { F16_SIGN = 0x8000, F16_INFINITY = 0x7c00, F16_NAN = 0x7e00, F16_STEPS = 1024, F16_BIAS = 15 };

static uint16_t encode_f16(double value)
{
    const int sign = signbit(value) ? F16_SIGN : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? F16_NAN : F16_INFINITY));
    const int exponent = ilogb(fmax(fabs(value), ldexp(1.0, 1 - F16_BIAS)));
    const int steps = (int)ldexp(fabs(value) * F16_STEPS, -exponent); /* with the leading 1, unless subnormal */
    return (uint16_t)(sign | ((exponent + F16_BIAS - 1) * F16_STEPS + steps));
}

static double decode_f16(uint16_t stored)
{
    const int size = stored & ~F16_SIGN, field = size / F16_STEPS;
    const double sign = stored & F16_SIGN ? -1.0 : 1.0, fraction = (double)(size % F16_STEPS) / F16_STEPS;
    if (size >= F16_INFINITY)
        return size == F16_INFINITY ? sign * INFINITY : NAN;
    return sign * (field ? ldexp(1.0 + fraction, field - F16_BIAS) : ldexp(fraction, 1 - F16_BIAS));
}

/* The value fits its type exactly. */
static void encode_value(void *values, ptk_dtype type, int64_t place, double value)
{
    if (type == PTK_I32)
        ((int32_t *)values)[place] = (int32_t)value;
    else if (type == PTK_BF16)
        ((uint16_t *)values)[place] = (uint16_t)((float_bits){(float)value}.bits >> 16);
    else if (type == PTK_F16)
        ((uint16_t *)values)[place] = encode_f16(value);
    else
        ((float *)values)[place] = (float)value;
}

double decode_value(const void *values, ptk_dtype type, int64_t place)
{
    if (type == PTK_I32)
        return ((const int32_t *)values)[place];
    if (type == PTK_BF16)
        return (float_bits){.bits = (uint32_t)((const uint16_t *)values)[place] << 16}.value;
    if (type == PTK_F16)
        return decode_f16(((const uint16_t *)values)[place]);
    return ((const float *)values)[place];
}

region create_region(ptk_queue *queue, region_options options)
{
    region r = {.guard = options.guard, .live = options.live, .bytes = options.bytes};
    assert_true(r.live <= r.bytes);
    assert_ok(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, whole_bytes(&r), &r.buffer));
    assert_ok(PTK_ALLOCATE(r.mirror, whole_bytes(&r)));
    fill(&r, options.is_input ? INPUT_POISON : OUTPUT_POISON);
    const tensor *t = options.contents;
    for (int64_t i = 0; t && i < t->rows * t->cols; i++)
        encode_value(r.mirror + r.guard, t->type, i, t->values[i].value);
    upload(queue, &r);
    return r;
}

void destroy_region(region *r)
{
    ptk_buffer_destroy(r->buffer);
    free(r->mirror);
}

ptk_view region_view(const region *r)
{
    return (ptk_view){r->buffer, r->guard};
}

void poison_region(ptk_queue *queue, region *r)
{
    if (!r->buffer)
        return;
    fill(r, INPUT_POISON);
    upload(queue, r);
}

bool refresh_region(ptk_queue *queue, region *r, bool may_write_live, ptrdiff_t *offset)
{
    if (!r->buffer)
        return true;
    unsigned char *now;
    assert_ok(PTK_ALLOCATE(now, whole_bytes(r)));
    assert_ok(ptk_download(queue, now, (ptk_view){r->buffer, 0}, whole_bytes(r)));
    if (may_write_live)
        memcpy(r->mirror + r->guard, now + r->guard, r->live);
    const bool intact = memcmp(r->mirror, now, whole_bytes(r)) == 0;
    size_t first = 0;
    while (!intact && r->mirror[first] == now[first])
        first++;
    *offset = (ptrdiff_t)first - (ptrdiff_t)r->guard;
    free(now);
    return intact;
}

void *copy_live_values(const region *r)
{
    if (!r->buffer)
        return NULL;
    unsigned char *copy;
    assert_ok(PTK_ALLOCATE(copy, r->live));
    return memcpy(copy, r->mirror + r->guard, r->live);
}
