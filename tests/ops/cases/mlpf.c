#include "ops/mlpf/mlpf.h"
#include "conformance/cases/recipe.h"

enum { X = 1, FIRST_HEAD };
enum { TARGETS = 1, BINARY, PID, MOMENTUM, SCALES };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int features, classes;
    bool odd_elements;
    distribution heads;
} recipe;

/* An element, with pt and energy over several decades. With a parameter, some have one of the two at or below zero. */
static double draw_feature(const entry *e)
{
    const int64_t column = e->col - PTK_ELEMENT_MOMENTUM;
    const double normal = ptk_random_normal(e->random);
    if (column != PTK_PT && column != PTK_ENERGY)
        return normal;
    return exp(2.0 * normal) * (e->parameter != 0.0 ? random_between(e->random, -1, 1) : 1);
}

/* The parameter is the number of classes. As in real events, many rows have no particle. */
static double draw_target(const entry *e)
{
    if (e->col == PTK_PARTICLE_CLASS)
        return e->row % 3 == 1 ? 0.0 : draw_whole(e);
    return e->col == PTK_TARGET_WEIGHT ? 3.0 * draw_uniform(e) : ptk_random_normal(e->random);
}

static double draw_often_not_finite(const entry *e)
{
    const double choices[] = {NAN, INFINITY, -INFINITY, -1.5, 0.5};
    return choices[random_between(e->random, 0, PTK_COUNT(choices) - 1)];
}

#define FOR_EVERY_OPERATOR                                                                    \
    {"CLIC's columns", SEGMENTS(9, 0, 30), 17, 6}, {"CMS's columns", NO_OFFSETS(300), 55, 9}, \
        {"the fewest columns", NO_OFFSETS(1), 6, 2},                                          \
    {                                                                                         \
        "no live rows", SEGMENTS(0), 17, 6                                                    \
    }

static const recipe MOMENTUM_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"elements without a massless energy", SEGMENTS(60), 17, .odd_elements = true},
    {"heads whose exponential overflows", SEGMENTS(20), 17, .heads.centre = 1000.0},
};

static const recipe DECODE_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"logits that tie", SEGMENTS(60), 17, 6, .heads = {.draw = draw_whole, .parameter = 2}},
    {"values that are not finite", SEGMENTS(100), 17, 3, .heads.draw = draw_often_not_finite},
};

static const recipe LOSS_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"confident logits, right and wrong", SEGMENTS(100), 17, 3, .heads.spread = 60.0},
    {"logits all far below zero", SEGMENTS(30), 17, 6, .heads.centre = -200.0},
};

static operand_spec features(recipe r)
{
    return per_row(PTK_F32, r.features, (distribution){.draw = draw_feature, .parameter = r.odd_elements});
}

static void build_momentum(op_case *c, recipe r)
{
    c->in[X] = features(r);
    for (int column = 0; column < PTK_MOMENTUM_COLUMNS; column++)
        c->in[FIRST_HEAD + column] = per_row(PTK_F32, column == PTK_PT || column == PTK_ENERGY ? 1 : 2, r.heads);
}

static void add_predictions(op_case *c, recipe r)
{
    c->in[BINARY] = per_row(PTK_F32, 2, r.heads);
    c->in[PID] = per_row(PTK_F32, r.classes, r.heads);
    c->in[MOMENTUM] = per_row(PTK_F32, PTK_MOMENTUM_COLUMNS, r.heads);
}

static void build_decode(op_case *c, recipe r)
{
    c->in[X] = features(r);
    add_predictions(c, r);
}

static void build_loss(op_case *c, recipe r)
{
    c->in[TARGETS] = per_row(PTK_F32, PTK_TARGET_COLUMNS, (distribution){.draw = draw_target, .parameter = r.classes});
    add_predictions(c, r);
    c->in[SCALES] = (operand_spec){PTK_F32, PTK_LOSS_TERMS, 1, {.draw = draw_uniform, .centre = 0.5}};
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 20)};
    r.features = random_between(random, 6, 20);
    r.classes = random_between(random, 2, 12);
    r.odd_elements = random_flag(random);
    return r;
}

DEFINE_CASES(mlpf_momentum, recipe, MOMENTUM_RECIPES, build_momentum, draw_recipe);
DEFINE_CASES(mlpf_decode, recipe, DECODE_RECIPES, build_decode, draw_recipe);
DEFINE_CASES(mlpf_loss, recipe, LOSS_RECIPES, build_loss, draw_recipe);
