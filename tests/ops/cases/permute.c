/* The vector kernel takes ranges of whole rows, of about 16,384 entries. */
#include "ops/permute/permute.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int cols;
    ptk_dtype x_type, y_type;
    bool inverse, no_order;
    distribution x;
} recipe;

/* From 256 in bf16 and from 2,048 in fp16, every other whole number lies halfway between two values. */
#define HALFWAY(from) .x = {.draw = draw_whole, .parameter = 257, .centre = (from)}

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(4, 0, 5), 3},
    {"no live rows", SEGMENTS(0), 3},
    {"the inverse, of one wide vector", NO_OFFSETS(9), 16, .inverse = true},
    {"several ranges", SEGMENTS(500), 67},
    {"the inverse, over several ranges in bf16", SEGMENTS(500), 67, PTK_BF16, PTK_BF16, .inverse = true},
    {"bf16 to fp32", SEGMENTS(9), 21, PTK_BF16},
    {"only a change of type", SEGMENTS(9), 21, .y_type = PTK_BF16, .no_order = true},
    {"ties that round to even", SEGMENTS(9), 21, .y_type = PTK_BF16, HALFWAY(256)},
    {"NaN to bf16", SEGMENTS(9), 21, .y_type = PTK_BF16, .x.draw = draw_some_nan},
    {"fp16", SEGMENTS(9), 21, PTK_F16, PTK_F16},
    {"rows of quads, longer than a subgroup", SEGMENTS(4, 5), 264, PTK_BF16, PTK_F32},
    {"rows of several pieces", SEGMENTS(3), 2052, .y_type = PTK_BF16},
    {"all rows as one, of several pieces", NO_OFFSETS(31), 67, .y_type = PTK_F16, .no_order = true},
    {"fp16 to bf16", SEGMENTS(9), 21, PTK_F16, PTK_BF16},
    {"ties that round to even in fp16", SEGMENTS(9), 21, .y_type = PTK_F16, HALFWAY(2048)},
    {"to subnormals of fp16", SEGMENTS(9), 21, .y_type = PTK_F16, .x.spread = 0x1p-20},
    {"from subnormals of fp16", SEGMENTS(9), 21, PTK_F16, .x.spread = 0x1p-16},
    {"around the overflow of fp16", SEGMENTS(9), 21, .y_type = PTK_F16,
     .x = {.draw = draw_whole, .parameter = 32, .centre = 65504.0}},
    {"NaN to fp16", SEGMENTS(9), 21, .y_type = PTK_F16, .x.draw = draw_some_nan},
};

static void build(op_case *c, recipe r)
{
    enum { X = 1, ORDER };
    set_attributes(c, &(ptk_permute_attributes){r.inverse, r.y_type});
    c->in[X] = per_row(r.x_type, r.cols, r.x);
    if (!r.no_order)
        c->in[ORDER] = per_row(PTK_I32, 1, (distribution){.draw = draw_permutation});
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 12)};
    r.cols = random_between(random, 1, 40);
    r.x_type = random_type(random);
    r.y_type = random_type(random);
    r.inverse = random_flag(random);
    r.no_order = random_flag(random);
    return r;
}

DEFINE_CASES(permute, recipe, RECIPES, build, draw_recipe);
