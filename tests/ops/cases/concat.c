#include "ops/concat/concat.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int left_cols, right_cols;
    ptk_dtype type;
} recipe;

static const recipe RECIPES[] = {
    {"a scale and a shift", SEGMENTS(4, 0, 5), 1, 1},
    {"no live rows", SEGMENTS(0), 3, 2},
    {"two blocks and a third, in bf16", NO_OFFSETS(9), 24, 12, PTK_BF16},
    {"fp16", SEGMENTS(9), 3, 21, PTK_F16},
};

static void build(op_case *c, recipe r)
{
    enum { LEFT = 1, RIGHT };
    c->in[LEFT] = per_row(r.type, r.left_cols, STANDARD_NORMAL);
    c->in[RIGHT] = per_row(r.type, r.right_cols, STANDARD_NORMAL);
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 12)};
    r.left_cols = random_between(random, 1, 20);
    r.right_cols = random_between(random, 1, 20);
    r.type = random_type(random);
    return r;
}

DEFINE_CASES(concat, recipe, RECIPES, build, draw_recipe);

static void build_images(op_case *c, recipe r)
{
    const ptk_concat_attributes attributes = {{1, 2, 3}};
    set_attributes(c, &attributes);
    r.left_cols *= (int)ptk_count_pixels(attributes.extents);
    r.right_cols *= (int)ptk_count_pixels(attributes.extents);
    build(c, r);
}

DEFINE_CASES(concat_channels, recipe, RECIPES, build_images, draw_recipe);
