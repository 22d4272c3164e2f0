#include "ops/mlpf/mlpf.h"
#include "conformance/cases/recipe.h"

enum { X = 1, FIRST_HEAD };
enum { TARGETS = 1, BINARY, PID, MOMENTUM, SCALES, TASK_WEIGHTS };
enum { PILEUP = 2, PILEUP_SCALE };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int features, classes;
    int impact_column;
    int form_shift; /* from the usual form of each head, round the list of forms */
    bool odd_elements, is_calibrated, keeps_all;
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
    if (e->col == PTK_TARGET_IS_PILEUP)
        return random_flag(e->random);
    return e->col == PTK_TARGET_WEIGHT ? 3.0 * draw_uniform(e) : ptk_random_normal(e->random);
}

/* From the parameter's column on, every third row has zeros, as a cluster does. The other angles go round twice. */
static double draw_with_impact(const entry *e)
{
    const int64_t part = e->col - (int64_t)e->parameter;
    return part >= 0 && e->row % 3 == 0 ? 0.0 : part == 0 && e->row % 3 == 1 ? 0.0 : 26.0 * draw_uniform(e) - 13.0;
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

static const recipe COORDINATE_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"tracks with an impact", SEGMENTS(200, 0, 100), 55, .impact_column = 10},
    {"an impact in the last columns", SEGMENTS(9), 8, .impact_column = 6},
};

static const recipe MOMENTUM_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"elements without a massless energy", SEGMENTS(60), 17, .odd_elements = true},
    {"heads whose exponential overflows", SEGMENTS(20), 17, .heads.centre = 1000.0},
    {"additive pt and energy, direct angles", SEGMENTS(20), 17, .form_shift = 1},
    {"multiplicative pt and energy, additive angles", SEGMENTS(20), 17, .form_shift = 2},
    {"linear pt and energy, multiplicative angles", SEGMENTS(20), 17, .form_shift = 3},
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
    {"task weights, and all errors weighted", SEGMENTS(30), 17, 6, .is_calibrated = true},
};

/* An odd number of classes stands for a single logit. */
static const recipe PILEUP_RECIPES[] = {
    FOR_EVERY_OPERATOR,
    {"one confident logit, right and wrong", SEGMENTS(40), 17, 3, .heads.spread = 60.0},
    {"two of them", SEGMENTS(40), 17, 2, .heads.spread = 60.0},
};

static operand_spec features(recipe r)
{
    return per_row(PTK_F32, r.features, (distribution){.draw = draw_feature, .parameter = r.odd_elements});
}

static void build_coordinates(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_coordinate_attributes){150.0f, r.impact_column});
    c->in[X] = per_row(PTK_F32, r.features,
                       (distribution){.draw = r.impact_column ? draw_with_impact : NULL, .parameter = r.impact_column});
}

static void build_momentum(op_case *c, recipe r)
{
    c->in[X] = features(r);
    ptk_momentum_attributes attributes;
    for (int column = 0; column < PTK_MOMENTUM_COLUMNS; column++) {
        const int usual = column == PTK_PT || column == PTK_ENERGY ? PTK_FORM_DIRECT : PTK_FORM_LINEAR;
        attributes.forms[column] = (usual + r.form_shift) % (PTK_FORM_LINEAR + 1);
        c->in[FIRST_HEAD + column] = per_row(PTK_F32, attributes.forms[column] == PTK_FORM_LINEAR ? 2 : 1, r.heads);
    }
    set_attributes(c, &attributes);
}

static void add_predictions(op_case *c, recipe r)
{
    c->in[BINARY] = per_row(PTK_F32, 2, r.heads);
    c->in[PID] = per_row(PTK_F32, r.classes, r.heads);
    c->in[MOMENTUM] = per_row(PTK_F32, PTK_MOMENTUM_COLUMNS, r.heads);
}

static void build_select(op_case *c, recipe r)
{
    enum { ORDER = 1, IS_WANTED = BINARY + 1 };
    c->in[ORDER] = per_row(PTK_I32, 1, (distribution){.draw = draw_permutation});
    c->in[BINARY] = per_row(PTK_F32, 2, r.heads);
    c->in[IS_WANTED] = (operand_spec){PTK_I32, 1, 1, {.draw = draw_whole, .parameter = 1, .centre = !r.keeps_all}};
}

static void build_decode(op_case *c, recipe r)
{
    c->in[X] = features(r);
    add_predictions(c, r);
}

static operand_spec targets(recipe r)
{
    return per_row(PTK_F32, PTK_TARGET_COLUMNS, (distribution){.draw = draw_target, .parameter = r.classes});
}

static operand_spec factors(int count)
{
    return (operand_spec){PTK_F32, count, 1, {.draw = draw_uniform, .centre = 0.5}};
}

static void build_loss(op_case *c, recipe r)
{
    set_attributes(c, &(ptk_loss_attributes){r.is_calibrated});
    c->in[TARGETS] = targets(r);
    add_predictions(c, r);
    c->in[SCALES] = factors(PTK_LOSS_TERMS);
    if (r.is_calibrated)
        c->in[TASK_WEIGHTS] = factors(PTK_LOSS_TERMS);
}

static void build_pileup_loss(op_case *c, recipe r)
{
    c->in[TARGETS] = targets(r);
    c->in[PILEUP] = per_row(PTK_F32, 2 - r.classes % 2, r.heads);
    c->in[PILEUP_SCALE] = factors(1);
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 20)};
    r.features = random_between(random, 6, 20);
    r.classes = random_between(random, 2, 12);
    r.odd_elements = random_flag(random);
    r.is_calibrated = random_flag(random);
    r.impact_column = random_between(random, 0, r.features - 2);
    r.keeps_all = r.classes % 4 == 0;
    return r;
}

DEFINE_CASES(mlpf_coordinates, recipe, COORDINATE_RECIPES, build_coordinates, draw_recipe);
DEFINE_CASES(mlpf_momentum, recipe, MOMENTUM_RECIPES, build_momentum, draw_recipe);
DEFINE_CASES(mlpf_select, recipe, DECODE_RECIPES, build_select, draw_recipe);
DEFINE_CASES(mlpf_decode, recipe, DECODE_RECIPES, build_decode, draw_recipe);
DEFINE_CASES(mlpf_loss, recipe, LOSS_RECIPES, build_loss, draw_recipe);
DEFINE_CASES(mlpf_pileup_loss, recipe, PILEUP_RECIPES, build_pileup_loss, draw_recipe);
