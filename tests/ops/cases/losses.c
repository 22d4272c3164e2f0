#include "ops/losses/losses.h"
#include "conformance/cases/recipe.h"

enum { LOGITS = 1, LABELS, SCALE };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int classes;
    distribution logits;
} recipe;

static const recipe RECIPES[] = {
    {"a few rows", SEGMENTS(0, 7, 2), 5},
    {"two classes", NO_OFFSETS(300), 2},
    {"no live rows", SEGMENTS(0, 0), 3},
    {"logits past the exponential's range", SEGMENTS(40), 8, {.centre = 120.0, .spread = 3.0}},
    {"logits far apart", SEGMENTS(40), 30, {.spread = 100.0}},
};

static void build(op_case *c, recipe r)
{
    c->in[LOGITS] = per_row(PTK_F32, r.classes, r.logits);
    c->in[LABELS] = per_row(PTK_I32, 1, (distribution){.draw = draw_whole, .parameter = r.classes});
    c->in[SCALE] = (operand_spec){PTK_F32, 1, 1, {.draw = draw_uniform}};
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 20)};
    r.classes = random_between(random, 1, 12);
    return r;
}

DEFINE_CASES(cross_entropy, recipe, RECIPES, build, draw_recipe);

typedef struct pixel_recipe {
    const char *purpose;
    segment_list segments;
    int pixels, classes;
    distribution logits;
} pixel_recipe;

static const pixel_recipe PIXEL_RECIPES[] = {
    {"a few pixels", SEGMENTS(0, 2, 1), 7, 3},
    {"no live rows", SEGMENTS(0), 4, 3},
    {"several parts", NO_OFFSETS(2), 600, 3},
    {"ties", SEGMENTS(1), 40, 4, {.draw = draw_whole, .parameter = 2}},
};

static void build_pixels(op_case *c, pixel_recipe r)
{
    build(c, (recipe){.classes = r.classes, .logits = r.logits});
    c->in[LOGITS].cols *= r.pixels;
    c->in[LABELS].cols = r.pixels;
    c->in[SCALE + 1] = (operand_spec){PTK_F32, 1, r.classes, {.draw = draw_uniform, .centre = 1.0}};
}

static pixel_recipe draw_pixel_recipe(ptk_random *random)
{
    pixel_recipe r = {.segments = random_segments(random, 2)};
    r.pixels = random_between(random, 1, 300);
    r.classes = random_between(random, 1, 4);
    return r;
}

DEFINE_CASES(pixel_entropy, pixel_recipe, PIXEL_RECIPES, build_pixels, draw_pixel_recipe);

/* For these two, `classes` counts the targets or the weights. */
static const recipe REGRESSION_RECIPES[] = {
    {"a few rows", SEGMENTS(0, 7, 2), 4},
    {"no live rows", SEGMENTS(0), 4},
    {"across parts", NO_OFFSETS(2), 2100},
};

static void build_error(op_case *c, recipe r)
{
    build(c, r);
    set_attributes(c, &(ptk_squared_error_attributes){1.2f});
    c->in[LABELS] = c->in[LOGITS];
}

static void build_penalty(op_case *c, recipe r)
{
    enum { LOSSES = 1, WEIGHTS };
    build(c, r);
    set_attributes(c, &(ptk_penalty_attributes){0.25f});
    c->in[LOSSES].cols = 1;
    c->in[WEIGHTS] = (operand_spec){PTK_F32, 1, r.classes, STANDARD_NORMAL};
}

DEFINE_CASES(squared_error, recipe, REGRESSION_RECIPES, build_error, draw_recipe);
DEFINE_CASES(weight_penalty, recipe, REGRESSION_RECIPES, build_penalty, draw_recipe);
