/* The vector kernels take ranges of 16,384 entries, whatever the rows. */
#include "ops/gate/gate.h"
#include "conformance/cases/recipe.h"

enum { GATE = 1, OPEN, SHUT };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int cols;
    ptk_dtype type;
    distribution gate;
} recipe;

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(1, 0, 1), 3},
    {"no live rows", SEGMENTS(0), 5},
    {"one wide vector", NO_OFFSETS(2), 8},
    {"several vectors", SEGMENTS(4, 7), 13, .gate.spread = 3.0},
    {"one range", SEGMENTS(128), 128},
    {"several ranges", SEGMENTS(300, 33), 101},
    {"gates whose exponential overflows", SEGMENTS(11), 13, .gate.spread = 80.0},
    {"bf16", SEGMENTS(4, 7), 13, PTK_BF16},
    {"fp16", SEGMENTS(4, 7), 13, PTK_F16},
    {"results that are subnormal in fp16", SEGMENTS(11), 13, PTK_F16, .gate.centre = -12.0},
    {"NaN", SEGMENTS(11), 13, .gate.draw = draw_some_nan},
    {"NaN in bf16", SEGMENTS(11), 13, PTK_BF16, .gate.draw = draw_some_nan},
    {"NaN in fp16", SEGMENTS(11), 13, PTK_F16, .gate.draw = draw_some_nan},
};

static void build_silu(op_case *c, recipe r)
{
    c->inference_only = r.gate.draw == draw_some_nan;
    c->in[GATE] = per_row(r.type, r.cols, r.gate);
    c->in[OPEN] = per_row(r.type, r.cols, STANDARD_NORMAL);
}

static void build_highway(op_case *c, recipe r)
{
    build_silu(c, r);
    c->in[SHUT] = c->in[OPEN];
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 9)};
    r.cols = random_between(random, 1, 40);
    r.type = random_type(random);
    r.gate.spread = random_between(random, 1, 8);
    return r;
}

DEFINE_CASES(silu_gate, recipe, RECIPES, build_silu, draw_recipe);
DEFINE_CASES(highway, recipe, RECIPES, build_highway, draw_recipe);
