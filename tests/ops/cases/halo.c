#include "ops/halo/halo.h"
#include "conformance/cases/recipe.h"

enum { X = 1 };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int32_t axis, low, high;
    int channels;
    ptk_dtype type;
} recipe;

static const recipe RECIPES[] = {
    {"both sides of the depth", SEGMENTS(1, 0, 1), 0, 1, 1, 3},
    {"no live rows", SEGMENTS(0), 1, 1, 1, 2},
    {"one side of the height, in bf16", NO_OFFSETS(2), 1, 0, 1, 9, PTK_BF16},
    {"wider than the image", SEGMENTS(1), 2, 8, 4, 5},
};

static void build(op_case *c, recipe r)
{
    const ptk_halo_attributes attributes = {{2, 3, 4}, r.axis, r.low, r.high, .peers = NULL};
    set_attributes(c, &attributes);
    c->in[X] = per_row(r.type, ptk_count_pixels(attributes.extents) * r.channels, STANDARD_NORMAL);
}

static void build_sum(op_case *c, recipe r)
{
    c->in[X] = per_row(PTK_F32, r.channels, STANDARD_NORMAL);
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 2)};
    r.axis = random_between(random, 0, PTK_AXES - 1);
    r.low = random_between(random, 0, 2);
    r.high = random_between(random, 0, 2);
    r.channels = random_between(random, 1, 9);
    r.type = random_type(random);
    return r;
}

DEFINE_CASES(halo, recipe, RECIPES, build, draw_recipe);
DEFINE_CASES(rank_sum, recipe, RECIPES, build_sum, draw_recipe);
