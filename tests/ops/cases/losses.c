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
