/* The vector kernels sum 64 columns at a time, broadcast ranges of about 16,384 entries, and undo a pooling in slabs of
 * 192 rows. Pooling's products are tiled as in linear.c. */
#include "ops/segment/segment.h"
#include "conformance/cases/recipe.h"

enum { X = 1, SHARED, WEIGHTS = SHARED };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int cols;
    int heads; /* for pooling, or the slots for flattening */
    ptk_dtype type;
    distribution x;
} recipe;

static const recipe RECIPES[] = {
    {"below every tile", SEGMENTS(0, 3, 0, 1, 2, 0), 3, 2},
    {"one of everything", NO_OFFSETS(1), 1, 1},
    {"no live rows", SEGMENTS(0, 0), 5, 2},
    {"one wide vector and one block of depth", NO_OFFSETS(128), 16, 6},
    {"one task and one slab", SEGMENTS(192), 64, 2},
    {"several tasks, slabs and ranges", SEGMENTS(193, 0, 70), 131, 3},
    {"columns of several blocks", SEGMENTS(7, 2), 259, 17},
    {"many short segments", REPEATED(30, 1, 0, 2), 9, 8},
    {"bf16", SEGMENTS(130, 0, 5), 67, 7, PTK_BF16},
    {"heads of several blocks in bf16", SEGMENTS(7), 9, 130, PTK_BF16},
    {"fp16", SEGMENTS(130, 0, 5), 67, 7, PTK_F16},
    {"quads over several parts in bf16", SEGMENTS(2, 530), 72, 4, PTK_BF16},
    {"a long sum of one sign", SEGMENTS(12000), 2, 1, .x = {.centre = 1.0, .spread = 0.1}},
};

static const recipe SOFTMAX_RECIPES[] = {
    {"short and empty segments", SEGMENTS(0, 3, 0, 1, 2, 0), 3},
    {"one of everything", NO_OFFSETS(1), 1},
    {"no live rows", SEGMENTS(0, 0), 5},
    {"long segments", SEGMENTS(300, 70), 17},
    {"scores far apart", SEGMENTS(40), 8, .x.spread = 200.0},
    {"scores all far below zero", SEGMENTS(40), 8, .x.centre = -500.0},
};

static const recipe FLATTEN_RECIPES[] = {
    {"segments shorter and longer than the slots", SEGMENTS(0, 3, 4, 1, 7, 0), 3, 4},
    {"one of everything", NO_OFFSETS(1), 1, 1},
    {"no live rows", SEGMENTS(0, 0), 5, 2},
};

static void build_flatten(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_flatten_attributes){r.heads});
    c->in[X] = per_row(PTK_F32, r.cols, r.x);
}

static void build_sum(op_case *c, recipe r)
{
    c->in[X] = per_row(r.type, r.cols, r.x);
}

static void build_add(op_case *c, recipe r)
{
    build_sum(c, r);
    c->in[SHARED] = per_segment(c, PTK_F32, r.cols, STANDARD_NORMAL);
}

static void build_softmax(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_softmax_attributes){0.35f});
    c->in[X] = per_row(PTK_F32, r.cols, r.x);
}

static void build_pool(op_case *c, recipe r)
{
    build_sum(c, r);
    c->in[WEIGHTS] = per_row(PTK_F32, r.heads, (distribution){.draw = draw_uniform});
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 20)};
    r.cols = random_between(random, 1, 70);
    r.heads = random_between(random, 1, 17);
    r.type = random_type(random);
    return r;
}

DEFINE_CASES(segment_sum, recipe, RECIPES, build_sum, draw_recipe);
DEFINE_CASES(segment_add, recipe, RECIPES, build_add, draw_recipe);
DEFINE_CASES(segment_softmax, recipe, SOFTMAX_RECIPES, build_softmax, draw_recipe);
DEFINE_CASES(segment_pool, recipe, RECIPES, build_pool, draw_recipe);
DEFINE_CASES(segment_flatten, recipe, FLATTEN_RECIPES, build_flatten, draw_recipe);
