#include "conformance/harness/region.h"

#include "base/memory.h"
#include "support/testing.h"

#include <string.h>

/* Both are signalling, and they differ, so a NaN that a kernel computed or copied never passes for untouched memory. */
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

/* The value fits its type exactly. */
static void encode_value(void *values, ptk_dtype type, int64_t place, double value)
{
    if (type == PTK_I32)
        ((int32_t *)values)[place] = (int32_t)value;
    else if (type == PTK_BF16)
        ((uint16_t *)values)[place] = (uint16_t)((float_bits){(float)value}.bits >> 16);
    else
        ((float *)values)[place] = (float)value;
}

double decode_value(const void *values, ptk_dtype type, int64_t place)
{
    if (type == PTK_I32)
        return ((const int32_t *)values)[place];
    if (type == PTK_BF16)
        return (float_bits){.bits = (uint32_t)((const uint16_t *)values)[place] << 16}.value;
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
