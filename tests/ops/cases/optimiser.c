/* The vector kernels take ranges of 16,384 weights, or of 32 chunks. */
#include "ops/optimiser/optimiser.h"
#include "conformance/cases/recipe.h"

enum { CHUNKS_PER_TENSOR = 3 };

/* The segments are LAMB's chunks. The others take the same weights without offsets. */
typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int step;
    bool no_decay;
    distribution gradients, weights;
    double loss_scale; /* 0 means 1, and infinity a step that is skipped */
} recipe;

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(1, 2, 1, 3), 7},
    {"one weight", SEGMENTS(1), 2},
    {"the first step", SEGMENTS(8, 16, 17, 5), 1},
    {"one range", REPEATED(32, 512), 7},
    {"several ranges", REPEATED(24, 1024, 333, 31), 1000},
    {"gradients too small to clip", SEGMENTS(8, 16, 17, 5), 7, .gradients.spread = 1e-2},
    {"gradients as small as epsilon", SEGMENTS(8, 16, 17, 5), 1, .gradients.spread = 1e-6},
    {"no decay", SEGMENTS(8, 16, 17, 5), 7, true},
    {"weights of zero", SEGMENTS(8, 16, 17, 5), 1, .weights.draw = draw_zero},
    {"gradients of zero", SEGMENTS(8, 16, 17, 5), 1, .gradients.draw = draw_zero},
    {"scaled gradients", SEGMENTS(8, 16, 17, 5), 7, .gradients.spread = 1024, .loss_scale = 1024},
    {"scaled gradients too small to clip", SEGMENTS(8, 16, 17, 5), 7, .gradients.spread = 10, .loss_scale = 1024},
    {"a skipped step", SEGMENTS(8, 16, 17, 5), 7, .gradients.draw = draw_some_nan, .loss_scale = INFINITY},
    {"a skipped step of several ranges", REPEATED(24, 1024, 333), 7, .loss_scale = INFINITY},
};

/* The optimisers have no attributes, so a case keeps there what its settings follow from. */
typedef struct step_settings {
    double step, decay, unscale;
} step_settings;

/* The rate and the decay are large, so that a mistake stands out from the weights' rounding. */
static double draw_hyper(const entry *e)
{
    const double beta1 = 0.9, beta2 = 0.999;
    step_settings own;
    memcpy(&own, e->owner->attributes, sizeof own);
    const double hyper[PTK_HYPER_COUNT] = {
        [PTK_HYPER_RATE] = 0.3,
        [PTK_HYPER_DECAY] = own.decay,
        [PTK_HYPER_EPSILON] = 1e-6,
        [PTK_HYPER_FIRST_SHARE] = 1.0 - beta1,
        [PTK_HYPER_SECOND_SHARE] = 1.0 - beta2,
        [PTK_HYPER_FIRST_CORRECTION] = 1.0 / (1.0 - pow(beta1, own.step)),
        [PTK_HYPER_SECOND_CORRECTION] = 1.0 / (1.0 - pow(beta2, own.step)),
        [PTK_HYPER_UNSCALE] = own.unscale,
    };
    return hyper[e->row];
}

static double draw_tensor_offset(const entry *e)
{
    return (double)ptk_min(e->row * CHUNKS_PER_TENSOR, count_segments(&e->owner->segments));
}

static void build_step(op_case *c, recipe r)
{
    const step_settings settings = {r.step, r.no_decay ? 0.0 : 0.2, r.loss_scale != 0.0 ? 1.0 / r.loss_scale : 1.0};
    memcpy(c->attributes, &settings, sizeof settings);
    c->in[PTK_STEP_GRADIENTS] = per_row(PTK_F32, 1, r.gradients);
    c->in[PTK_STEP_HYPER] = (operand_spec){PTK_F32, PTK_HYPER_COUNT, 1, {.draw = draw_hyper}};
    c->state[PTK_STEP_WEIGHTS] = r.weights;
    c->state[PTK_STEP_FIRST] = (distribution){.draw = r.step == 1 ? draw_zero : NULL, .spread = 0.1};
    c->state[PTK_STEP_SECOND] = (distribution){.draw = r.step == 1 ? draw_zero : draw_uniform, .spread = 0.01};
}

static void build_flat(op_case *c, recipe r)
{
    build_step(c, r);
    c->segments = (segment_list){1, {(int32_t)count_live_rows(&r.segments)}, 1, false};
}

static void build_lamb(op_case *c, recipe r)
{
    const int64_t tensors = ptk_ceil_div(count_segments(&r.segments), CHUNKS_PER_TENSOR);
    build_step(c, r);
    c->in[PTK_STEP_TENSORS] = (operand_spec){PTK_I32, tensors + 1, 1, {.draw = draw_tensor_offset}};
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {SEGMENTS(0, 0)};
    for (int i = 0; i < r.segments.count; i++)
        r.segments.lengths[i] = random_between(random, 1, 40);
    r.segments.repeats = random_between(random, 1, 20);
    r.step = random_between(random, 1, 5);
    r.no_decay = random_flag(random);
    r.gradients.spread = pow(10.0, random_between(random, -4, 1));
    return r;
}

DEFINE_CASES(sgd, recipe, RECIPES, build_flat, draw_recipe);
DEFINE_CASES(momentum, recipe, RECIPES, build_flat, draw_recipe);
DEFINE_CASES(adam, recipe, RECIPES, build_flat, draw_recipe);
DEFINE_CASES(adamw, recipe, RECIPES, build_flat, draw_recipe);
DEFINE_CASES(lamb, recipe, RECIPES, build_lamb, draw_recipe);

typedef struct scaling_recipe {
    const char *purpose;
    segment_list segments;
    distribution squared_norms;
    double scale, good_steps, skipped_steps;
} scaling_recipe;

static double draw_some_overflow(const entry *e)
{
    const double squared_norms[] = {1.0, INFINITY, 0.0, NAN, 3e38};
    return squared_norms[e->row % PTK_COUNT(squared_norms)];
}

enum { LATE = PTK_SCALER_GROWTH_STEPS, EARLY = PTK_SCALER_FIRST_GROWTH_STEPS };
static const scaling_recipe SCALING_RECIPES[] = {
    {"a good step", NO_OFFSETS(1), {.draw = draw_uniform}, 4096, 0, 3},
    {"norms that are not finite", NO_OFFSETS(7), {.draw = draw_some_overflow}, 4096, 17, 3},
    {"one step short of growth", NO_OFFSETS(3), {.draw = draw_uniform}, 0.5, LATE - 2, 3},
    {"growth", NO_OFFSETS(7), {.draw = draw_some_overflow}, 0.5, LATE - 1, 3},
    {"the largest scale", NO_OFFSETS(7), {.draw = draw_some_overflow}, PTK_SCALER_LARGEST, LATE - 1, 3},
    {"one step short of early growth", NO_OFFSETS(3), {.draw = draw_uniform}, 4096, EARLY - 2, 0},
    {"early growth", NO_OFFSETS(7), {.draw = draw_some_overflow}, 4096, EARLY - 1, 0},
};

static double draw_scaler(const entry *e)
{
    double counts[PTK_SCALER_FIRST_MASS];
    memcpy(counts, e->owner->attributes, sizeof counts);
    return e->col < PTK_COUNT(counts) ? counts[e->col] : draw_uniform(e);
}

static void build_scaling(op_case *c, scaling_recipe r)
{
    const double counts[] = {[PTK_SCALER_SCALE] = r.scale,
                             [PTK_SCALER_GOOD_STEPS] = r.good_steps,
                             [PTK_SCALER_SKIPPED_STEPS] = r.skipped_steps};
    memcpy(c->attributes, counts, sizeof counts);
    c->in[PTK_SCALING_SQUARED_NORM] = per_row(PTK_F32, 1, r.squared_norms);
    c->state[PTK_SCALING_SCALER].draw = draw_scaler;
    c->state[PTK_SCALING_HYPER].draw = draw_uniform;
}

static scaling_recipe draw_scaling_recipe(ptk_random *random)
{
    scaling_recipe r = {NO_OFFSETS(random_between(random, 1, 9)), .squared_norms.draw = draw_some_overflow};
    r.scale = ldexp(1.0, random_between(random, -8, 24));
    r.skipped_steps = random_between(random, 0, 3);
    r.good_steps = (r.skipped_steps > 0 ? LATE : EARLY) - random_between(random, 1, 3);
    return r;
}

DEFINE_CASES(loss_scale, scaling_recipe, SCALING_RECIPES, build_scaling, draw_scaling_recipe);
