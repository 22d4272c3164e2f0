#include "conformance/harness/reduce.h"

#include "base/random.h"
#include "conformance/reference/reduce.h"
#include "ops/launch.h"
#include "ops/op.h"
#include "support/testing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VALUES = 5 * PTK_SCALED_STRIDE, MOST_SHIFT = 16, GUARD = 128, FILLING = 0xa5 };
enum { SLOT_BYTES = (MOST_VALUES + MOST_SHIFT) * sizeof(uint64_t) + 2 * GUARD, SLOTS = 3 };
enum { THOROUGH_ROUNDS = 30 };
static const char *const NAMES[] = {"fp32", "bf16", "fp16", "int32", "fp64", "int64"};

/* One buffer on the device holds all arrays of a launch, each in a slot with guard bands. */
typedef struct bench {
    ptk_queue *queue;
    ptk_buffer *buffer;
    ptk_random random;
    char launch[160]; /* its description */
    unsigned char want[SLOTS * SLOT_BYTES], got[SLOTS * SLOT_BYTES];
} bench;

typedef struct array {
    ptk_dtype type;
    size_t offset;
} array;

static void open_bench(bench *b, ptk_queue *queue)
{
    *b = (bench){.queue = queue, .random = ptk_random_stream(1, 0)};
    assert_ok(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, sizeof b->want, &b->buffer));
}

static int64_t draw_below(bench *b, int64_t bound)
{
    return (int64_t)ptk_random_below(&b->random, (uint64_t)bound);
}

/* It is aligned only to its element. */
static array place_array(bench *b, int slot, ptk_dtype type)
{
    memset(b->want + slot * SLOT_BYTES, FILLING, SLOT_BYTES);
    return (array){type, slot * SLOT_BYTES + GUARD + (size_t)draw_below(b, MOST_SHIFT) * ptk_dtype_size(type)};
}

static ptk_view view_of(const bench *b, array a)
{
    return (ptk_view){b->buffer, a.offset};
}

static uint64_t get(const unsigned char *memory, array a, int64_t i)
{
    uint64_t bits = 0;
    memcpy(&bits, memory + a.offset + (size_t)i * ptk_dtype_size(a.type), ptk_dtype_size(a.type));
    return bits;
}

static void set(bench *b, array a, int64_t i, uint64_t bits)
{
    memcpy(b->want + a.offset + (size_t)i * ptk_dtype_size(a.type), &bits, ptk_dtype_size(a.type));
}

/* Any bits at all; values near 1 and near 0, whose sums round, cancel and are subnormal; and the edges of the type. */
static uint64_t draw_value(bench *b, ptk_dtype type, int64_t kind)
{
    static const uint64_t INFINITIES[] = {
        [PTK_F32] = 0x7f800000,         [PTK_BF16] = 0x7f80,  [PTK_F16] = 0x7c00, [PTK_I32] = INT32_MAX,
        [PTK_F64] = 0x7ff0000000000000, [PTK_I64] = INT64_MAX};
    const int width = 8 * (int)ptk_dtype_size(type);
    const uint64_t top = UINT64_C(1) << (width - 1), sign = draw_below(b, 2) ? top : 0, infinity = INFINITIES[type];
    const uint64_t any = ptk_random_bits(&b->random) >> (64 - width), least_normal = infinity & -infinity;
    const uint64_t edges[] = {0, 0, 1, least_normal, infinity - 1, infinity, infinity + 1, top - 1};
    const uint64_t kinds[] = {any, sign | top >> 1 | (any & (4 * least_normal - 1)), sign | any % (2 * least_normal),
                              sign | edges[draw_below(b, PTK_COUNT(edges))]};
    return kinds[kind];
}

enum { VALUE_KINDS = 4 };

/* Arrays with the same `pattern` have values of one kind at each place, in runs of that length. */
static void fill_array(bench *b, array a, int64_t count, uint64_t pattern, int64_t run)
{
    for (int64_t i = 0; i < count; i++)
        set(b, a, i, draw_value(b, a.type, (int64_t)(ptk_mix(pattern, (uint64_t)(i / run)) % VALUE_KINDS)));
}

static void upload(bench *b)
{
    assert_ok(ptk_upload(b->queue, (ptk_view){b->buffer, 0}, b->want, sizeof b->want));
}

static void compare(bench *b, array out, int64_t count)
{
    assert_ok(ptk_download(b->queue, b->got, (ptk_view){b->buffer, 0}, sizeof b->got));
    for (int64_t i = 0; i < count; i++) {
        const uint64_t got = get(b->got, out, i), want = get(b->want, out, i);
        if (got != want && !(is_nan_of(out.type, got) && is_nan_of(out.type, want)))
            test_fail("%s: value %" PRId64 " of %" PRId64 " is %#" PRIx64 ", expected %#" PRIx64, b->launch, i, count,
                      got, want);
        set(b, out, i, got);
    }
    if (memcmp(b->got, b->want, sizeof b->got) != 0)
        test_fail("%s: it wrote outside its %" PRId64 " values", b->launch, count);
}

static void check_one_combine(bench *b, ptk_combine_args a, bool has_second, int64_t count)
{
    const array first = place_array(b, 0, a.first_type), second = place_array(b, 1, a.second_type);
    const array places[] = {place_array(b, 2, a.out_type), first, second};
    const int64_t wish = draw_below(b, PTK_COUNT(places)), slot = places[wish].type == places[0].type ? wish : 0;
    const array out = places[slot];
    snprintf(b->launch, sizeof b->launch, "combine of %s and %s to %s in slot %d, rule %d, divisor %d",
             NAMES[first.type], has_second ? NAMES[second.type] : "nothing", NAMES[out.type], (int)slot, a.rule,
             (int)a.divisor);
    const uint64_t pattern = ptk_random_bits(&b->random);
    fill_array(b, first, count, pattern, 1);
    fill_array(b, second, count, pattern + (draw_below(b, 4) == 0), 1);
    upload(b);
    assert_ok(ptk_launch_combine(b->queue, count, view_of(b, first), has_second ? view_of(b, second) : PTK_NO_VIEW,
                                 view_of(b, out), a));
    for (int64_t i = 0; i < count; i++) {
        const uint64_t other = get(b->want, second, i);
        set(b, out, i, combine_exactly(a, get(b->want, first, i), has_second ? &other : NULL));
    }
    compare(b, out, count);
}

static void check_rules(bench *b, ptk_dtype first, ptk_dtype second, ptk_dtype out)
{
    static const int64_t DIVISORS[] = {2, 3, 7, 8, 13, 641, 1168, (1 << 20) - 1, 1 << 24};
    enum { NO_SECOND = PTK_COMBINE_MAXIMUM + 1 };
    for (int rule = 0; rule <= NO_SECOND; rule++) {
        ptk_combine_args a = {first, second, out, rule % NO_SECOND, 1};
        check_one_combine(b, a, rule != NO_SECOND, 1 + draw_below(b, 33));
        check_one_combine(b, a, rule != NO_SECOND, MOST_VALUES - draw_below(b, 33));
        const bool takes_all = first == second && second == out && rule == PTK_COMBINE_ADD;
        for (int d = 0; d < (takes_all ? PTK_COUNT(DIVISORS) : 1); d++) {
            a.divisor = DIVISORS[takes_all ? d : draw_below(b, PTK_COUNT(DIVISORS))];
            check_one_combine(b, a, rule != NO_SECOND, MOST_VALUES - draw_below(b, 33));
        }
    }
}

void check_combine(ptk_queue *queue, bool is_thorough)
{
    bench b;
    open_bench(&b, queue);
    for (int round = 0; round < (is_thorough ? THOROUGH_ROUNDS : 1); round++) {
        for (ptk_dtype type = PTK_I32; type <= PTK_I64; type++)
            check_rules(&b, type, type, type);
        for (ptk_dtype first = PTK_F32; first <= PTK_F16; first++)
            for (ptk_dtype second = PTK_F32; second <= PTK_F16; second++)
                for (ptk_dtype out = PTK_F32; out <= PTK_F16; out++)
                    check_rules(&b, first, second, out);
    }
    ptk_buffer_destroy(b.buffer);
}

static void check_one_coding(bench *b, ptk_dtype type, ptk_dtype decoded_type, int64_t count)
{
    const array plain = place_array(b, 0, type), coded = place_array(b, 1, PTK_F16);
    const array decoded = place_array(b, 2, decoded_type);
    const int64_t blocks = ptk_ceil_div(count, PTK_SCALED_BLOCK);
    fill_array(b, plain, count, ptk_random_bits(&b->random), PTK_SCALED_BLOCK);
    /* Whichever lane holds a block's largest value must set the scale. */
    set(b, plain, draw_below(b, count), draw_value(b, type, 0));
    upload(b);

    snprintf(b->launch, sizeof b->launch, "scaled_encode of %s", NAMES[type]);
    assert_ok(ptk_launch_scaled_encode(b->queue, blocks, view_of(b, plain), view_of(b, coded),
                                       (ptk_scaled_args){.count = count, .type = type}));
    for (int64_t block = 0; block < blocks; block++) {
        uint64_t values[PTK_SCALED_BLOCK], words[PTK_SCALED_STRIDE];
        const int64_t live = ptk_min(PTK_SCALED_BLOCK, count - block * PTK_SCALED_BLOCK);
        for (int64_t k = 0; k < live; k++)
            values[k] = get(b->want, plain, block * PTK_SCALED_BLOCK + k);
        encode_block_exactly(type, values, live, words);
        for (int k = 0; k < PTK_SCALED_STRIDE; k++)
            set(b, coded, block * PTK_SCALED_STRIDE + k, words[k]);
    }
    compare(b, coded, blocks * PTK_SCALED_STRIDE);

    snprintf(b->launch, sizeof b->launch, "scaled_decode to %s", NAMES[decoded_type]);
    assert_ok(ptk_launch_scaled_decode(b->queue, count, view_of(b, coded), view_of(b, decoded),
                                       (ptk_scaled_args){.count = count, .type = decoded_type}));
    for (int64_t i = 0; i < count; i++) {
        const int64_t start = i / PTK_SCALED_BLOCK * PTK_SCALED_STRIDE;
        set(b, decoded, i,
            decode_exactly(decoded_type, get(b->want, coded, start + i % PTK_SCALED_BLOCK),
                           get(b->want, coded, start + PTK_SCALED_BLOCK)));
    }
    compare(b, decoded, count);
}

void check_scaled_coding(ptk_queue *queue, bool is_thorough)
{
    static const int64_t COUNTS[] = {1, 63, 64, 65, 129, 256, 281, 303, 319, 320};
    bench b;
    open_bench(&b, queue);
    for (int round = 0; round < (is_thorough ? THOROUGH_ROUNDS : 1); round++)
        for (ptk_dtype type = PTK_F32; type <= PTK_F16; type++)
            for (ptk_dtype decoded_type = PTK_F32; decoded_type <= PTK_F16; decoded_type++)
                for (int c = 0; c < PTK_COUNT(COUNTS); c++)
                    check_one_coding(&b, type, decoded_type, COUNTS[c]);
    ptk_buffer_destroy(b.buffer);
}
