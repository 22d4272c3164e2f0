/* The vector kernels take tiles of 24 or 64 queries in slabs of up to 512, and pad heads to 16 columns. Keys go in
 * chunks of 384: by 4 in blocks of 64 forward, and by 12 or 16 in blocks of 48 backward. A group kernel takes heads of
 * 16 and 32: it owns 64 or 128 rows, and streams the others by 32 or 64. */
#include "ops/attention/attention.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int heads, head_size;
    ptk_dtype type;
    int pads;   /* if not 0, there is a pad key, of which the segments have 0, 1 and this many in turn */
    float rate; /* if not 0, there are noise keys */
    bool inference_only;
    distribution q, kv;
} recipe;

static double draw_pad_count(const entry *e)
{
    return e->row % 3 == 2 ? e->parameter : (double)(e->row % 3);
}

/* Only the first column of the keys moves, so that the gradients of the others stay well conditioned. */
static double draw_drifting_keys(const entry *e)
{
    return ptk_random_normal(e->random) + (e->col == 0 ? e->parameter * (double)e->row : 0.0);
}

static double draw_shifted_keys(const entry *e)
{
    return ptk_random_normal(e->random) + (e->col == 0 ? e->parameter : 0.0);
}

#define POSITIVE_QUERIES .q = {.centre = 1.0, .spread = 0.25}
#define DRIFTING(step) .kv = {.draw = draw_drifting_keys, .parameter = (step)}
#define SHIFTED(shift) .kv = {.draw = draw_shifted_keys, .parameter = (shift)}

#define ON_TILES(name, type)                                                                                     \
    {"short segments with heads of 16 in " name, SEGMENTS(3, 0, 17, 1), 2, 16, type, .pads = 9},                 \
        {"short segments with heads of 32 in " name, SEGMENTS(0, 18, 2), 1, 32, type, .pads = 9},                \
        {"dropout with heads of 16 in " name, SEGMENTS(3, 0, 17), 2, 16, type, .pads = 9, .rate = 0.3f},         \
        {"dropout with heads of 32 in " name, SEGMENTS(2, 5), 1, 32, type, .pads = 9, .rate = 0.8f},             \
        {"several groups with heads of 16 in " name, SEGMENTS(5, 129), 1, 16, type},                             \
        {"a pad key in a group of its own in " name, SEGMENTS(1, 0, 128), 1, 32, type, .pads = 300},             \
        {"rising scores on tiles in " name, SEGMENTS(135), 1, 16, type, POSITIVE_QUERIES, DRIFTING(0.5)},        \
    {                                                                                                            \
        "scores far below zero on tiles in " name, SEGMENTS(1, 2, 30), 1, 16, type, .pads = 3, POSITIVE_QUERIES, \
                                                                                    SHIFTED(-240.0)              \
    }

static const recipe RECIPES[] = {
    {"below every tile", SEGMENTS(3, 0, 1, 2), 2, 4},
    {"one of everything", NO_OFFSETS(1), 1, 1},
    {"no live rows", SEGMENTS(0, 0), 2, 8, .pads = 3},
    {"whole rows of keys", SEGMENTS(4, 12, 13), 3, 8},
    {"at and past a narrow tile", SEGMENTS(24, 25), 2, 16},
    {"at and past a backward block", SEGMENTS(48, 49), 1, 16},
    {"at and past a wide tile and a forward block", SEGMENTS(64, 65), 1, 16},
    {"several tiles and blocks", NO_OFFSETS(150), 2, 16},
    {"past a slab", SEGMENTS(2, 770, 5), 1, 2},
    {"past a slab in bf16, with dropout and pad keys", SEGMENTS(0, 531), 1, 3, PTK_BF16, .pads = 4, .rate = 0.2f},
    {"a pad key in a chunk of its own", SEGMENTS(0, 384), 1, 2, .pads = 2},
    {"heads of 5", SEGMENTS(27), 3, 5},
    {"heads of 24", SEGMENTS(67, 5), 2, 24},
    {"heads of 32", SEGMENTS(67), 2, 32},
    {"heads of 37", SEGMENTS(14), 1, 37},
    {"bf16", SEGMENTS(70, 9), 2, 16, PTK_BF16},
    {"bf16 with heads of 5", SEGMENTS(27), 3, 5, PTK_BF16},
    {"fp16", SEGMENTS(70, 9), 2, 16, PTK_F16},
    {"fp16 with heads of 5", SEGMENTS(27), 3, 5, PTK_F16},

    ON_TILES("fp32", PTK_F32),
    ON_TILES("bf16", PTK_BF16),
    ON_TILES("fp16", PTK_F16),

    {"scores that overflow a whole later block in fp16", SEGMENTS(130), 1, 16, PTK_F16, POSITIVE_QUERIES,
     DRIFTING(1.0)},
    {"scores that just fit a whole later block in fp16", SEGMENTS(130), 1, 16, PTK_F16, POSITIVE_QUERIES,
     DRIFTING(0.25)},
    {"an absent pad key whose weights overflow", NO_OFFSETS(3), 1, 16, .pads = 1, POSITIVE_QUERIES, SHIFTED(-500.0)},

    {"pad keys", SEGMENTS(3, 5, 7, 2, 0, 1), 2, 4, .pads = 16},
    {"pad keys with a count of 0 only", NO_OFFSETS(9), 2, 8, .pads = 1},
    {"pad keys that end or begin a block", SEGMENTS(0, 47, 48, 0, 63, 64), 1, 16, .pads = 5000},
    {"pad keys with heads of 24", SEGMENTS(1, 11, 12), 2, 24, .pads = 40},
    {"pad keys in bf16", SEGMENTS(5, 3, 26), 3, 8, PTK_BF16, .pads = 7},
    {"pad keys in fp16", SEGMENTS(5, 3, 26), 3, 8, PTK_F16, .pads = 7},

    {"dropout below every tile", SEGMENTS(3, 0, 4, 2), 2, 4, .pads = 5, .rate = 0.5f},
    {"dropout over several tiles and blocks", SEGMENTS(2, 70), 1, 16, .rate = 0.1f},

    {"scores that outgrow every block", SEGMENTS(200), 1, 4, POSITIVE_QUERIES, DRIFTING(1.0)},
    {"scores that overflow within a block", SEGMENTS(70), 1, 16, POSITIVE_QUERIES, DRIFTING(7.0)},
    {"scores that outgrow a block for some queries", SEGMENTS(135), 1, 4, DRIFTING(1.0)},
    {"scores that grow without outgrowing a block", SEGMENTS(135), 1, 4, POSITIVE_QUERIES, DRIFTING(0.15)},
    {"scores that fall steeply", SEGMENTS(70), 1, 4, POSITIVE_QUERIES, DRIFTING(-4.0)},
    {"peaked weights", SEGMENTS(70), 1, 4, .q.spread = 10.0},
    /* One key takes all the weight, so the gradients would be nothing but rounding. */
    {"very large scores", SEGMENTS(70), 1, 4, .q.spread = 30.0, .kv.spread = 30.0, .inference_only = true},
    {"scores all far above zero", SEGMENTS(30), 1, 4, POSITIVE_QUERIES, SHIFTED(240.0)},
    {"scores all far below zero", SEGMENTS(1, 2, 30), 1, 4, .pads = 3, POSITIVE_QUERIES, SHIFTED(-240.0)},
};

static void build(op_case *c, recipe r)
{
    enum { Q = 1, KV, PAD_KV, PAD_COUNTS, NOISE_KEYS };
    const int64_t width = r.heads * r.head_size;
    set_attributes(c, &(ptk_attention_attributes){r.heads, {r.rate, (uint32_t)ptk_mix(0, (uint64_t)width)}});
    c->inference_only = r.inference_only;
    c->in[Q] = per_row(r.type, width, r.q);
    c->in[KV] = per_row(r.type, 2 * width, r.kv);
    if (r.pads) {
        c->in[PAD_KV] = (operand_spec){r.type, 1, 2 * width, r.kv};
        c->in[PAD_COUNTS] = per_segment(c, PTK_I32, 1, (distribution){.draw = draw_pad_count, .parameter = r.pads});
    }
    if (r.rate > 0)
        c->in[NOISE_KEYS] = noise_keys();
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 30)};
    r.heads = random_between(random, 1, 2);
    r.head_size = random_between(random, 1, 20);
    r.type = random_type(random);
    r.pads = random_flag(random) ? random_between(random, 1, 100) : 0;
    r.q.spread = random_between(random, 1, 10);
    r.rate = random_between(random, 0, 3) ? 0.0f : 0.25f;
    return r;
}

DEFINE_CASES(attention, recipe, RECIPES, build, draw_recipe);
