/* The vector kernel sums blocks of 256 channels. */
#include "ops/pixels/pixels.h"
#include "conformance/cases/recipe.h"

enum { X = 1 };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int32_t extents[PTK_AXES];
    int channels;
    ptk_dtype type;
    distribution x;
    bool inference_only;
} recipe;

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(1, 0, 2), {2, 4, 6}, 3},
    {"no live rows", SEGMENTS(0), {2, 2, 2}, 3},
    {"across blocks of channels", NO_OFFSETS(2), {4, 2, 2}, 275},
    {"many ties, in bf16", SEGMENTS(2), {4, 4, 2}, 20, PTK_BF16, {.draw = draw_whole, .parameter = 3}},
    {"fp16", SEGMENTS(1), {2, 6, 4}, 16, PTK_F16},
    {"NaN passes", SEGMENTS(2), {2, 2, 2}, 5, .x.draw = draw_some_nan, .inference_only = true},
};

static void build(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_pixel_attributes){{r.extents[0], r.extents[1], r.extents[2]}, r.type});
    c->in[X] = c->op == &ptk_op_pixel_spread ? per_row(PTK_F32, r.channels, r.x)
                                             : per_row(r.type, ptk_count_pixels(r.extents) * r.channels, r.x);
    c->inference_only = r.inference_only;
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 2)};
    for (int axis = 0; axis < PTK_AXES; axis++)
        r.extents[axis] = 2 * random_between(random, 1, 2);
    r.channels = random_between(random, 1, 20);
    r.type = random_type(random);
    return r;
}

DEFINE_CASES(max_pool, recipe, RECIPES, build, draw_recipe);
DEFINE_CASES(pixel_mean, recipe, RECIPES, build, draw_recipe);
DEFINE_CASES(pixel_spread, recipe, RECIPES, build, draw_recipe);
