/* Sums go through parts of 64 pixels, and longer ones from 32,768 pixels on. */
#include "ops/channels/channels.h"
#include "conformance/cases/recipe.h"

enum { X = 1, GAIN, BIAS, RESIDUAL, MOMENTS };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int pixels, channels;
    float slope;
    ptk_dtype type;
    bool has_residual;
    bool is_plain; /* a map then has neither moments nor gain */
    bool inference_only;
    distribution x;
} recipe;

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(2, 0, 1), 4, 3, .has_residual = true},
    {"no live rows", SEGMENTS(0), 5, 3},
    {"a pixel for each row", NO_OFFSETS(5), 1, 17, 0.3f, .is_plain = true},
    {"no rectifier, in several parts", SEGMENTS(2), 77, 35, 1, .has_residual = true},
    {"a mean far above the spread", SEGMENTS(1), 70, 5, 1, .x.centre = 40.0},
    {"a spread below epsilon", SEGMENTS(1), 20, 5, .x.spread = 1e-3},
    {"longer parts", SEGMENTS(1), 33001, 1, 1, .inference_only = true},
    {"bf16", SEGMENTS(3), 30, 21, 0, PTK_BF16, true},
    {"fp16", SEGMENTS(3), 30, 16, 0.3f, PTK_F16, .is_plain = true},
};

static void build_norm(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_channel_attributes){.slope = r.slope, .epsilon = 1e-5f});
    c->inference_only = r.inference_only;
    c->in[X] = per_row(r.type, (int64_t)r.pixels * r.channels, r.x);
    c->in[GAIN] = c->in[BIAS] = (operand_spec){PTK_F32, 1, r.channels, STANDARD_NORMAL};
    if (r.has_residual)
        c->in[RESIDUAL] = per_row(r.type, c->in[X].cols, STANDARD_NORMAL);
}

static void build_map(op_case *c, recipe r)
{
    build_norm(c, r);
    if (r.is_plain)
        c->in[GAIN] = (operand_spec){0};
    else
        c->in[MOMENTS] = (operand_spec){PTK_F32, 2, r.channels, {.draw = draw_uniform}};
}

static void build_running(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_running_attributes){0.1f});
    c->segments = (segment_list){1, {1}, 1, false};
    c->in[X] = per_row(PTK_F32, r.channels, r.x);
}

static recipe draw_recipe(ptk_random *random)
{
    static const float SLOPES[] = {0, 0.3f, 1};
    recipe r = {.segments = random_segments(random, 2)};
    r.pixels = random_between(random, 1, 40);
    r.channels = random_between(random, 1, 40);
    r.slope = SLOPES[random_between(random, 0, 2)];
    r.type = random_type(random);
    r.has_residual = random_flag(random);
    r.is_plain = random_flag(random);
    return r;
}

static const recipe RUNNING_RECIPES[] = {{"a few channels", .channels = 5}, {"many channels", .channels = 300}};

DEFINE_CASES(batch_norm, recipe, RECIPES, build_norm, draw_recipe);
DEFINE_CASES(channel_map, recipe, RECIPES, build_map, draw_recipe);
DEFINE_CASES(running_mean, recipe, RUNNING_RECIPES, build_running, draw_recipe);
