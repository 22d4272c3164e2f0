/* The vector kernels take slabs of 64 rows, and sum two vectors of 8 or 16 columns side by side. */
#include "ops/norm/norm.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int cols;
    ptk_dtype x_type, y_type;
    int groups; /* if not 0, the gains go by segment */
    int heads;  /* if not 0, a row has this many of `cols` columns */
    bool rms, no_bias;
    distribution x;
} recipe;

static const recipe RECIPES[] = {
    {"below a vector", SEGMENTS(2, 0, 3), 5},
    {"one column", NO_OFFSETS(3), 1, .rms = true},
    {"no live rows", SEGMENTS(0), 9},
    {"one narrow vector", SEGMENTS(9), 8, .no_bias = true},
    {"one wide vector and one slab", SEGMENTS(64), 16},
    {"a pair of wide vectors", NO_OFFSETS(65), 32},
    {"several slabs and vectors", SEGMENTS(130, 71), 83},
    {"a model's width", SEGMENTS(9), 256},
    {"rms", SEGMENTS(70), 49, .rms = true, .no_bias = true, .x.centre = 1.0},
    {"a mean far above the spread", SEGMENTS(9), 33, .x.centre = 500.0},
    {"a spread below epsilon", SEGMENTS(9), 33, .x.spread = 1e-3},
    {"rows of zeros", SEGMENTS(3), 17, .x.draw = draw_zero},
    {"raw features", SEGMENTS(9), 55, .y_type = PTK_BF16, .x.spread = 1e6},
    {"bf16", SEGMENTS(70), 37, PTK_BF16, PTK_BF16},
    {"several quads for each lane in bf16", SEGMENTS(5, 70), 264, PTK_BF16, PTK_BF16, .groups = 2},
    {"held quads in bf16, with gains for each segment", SEGMENTS(19, 0, 3), 136, PTK_BF16, PTK_BF16, .groups = 2},
    {"held quads in fp16", SEGMENTS(11), 12, PTK_F16, PTK_F16, .rms = true},
    {"held quads of raw features", SEGMENTS(10), 8, .y_type = PTK_BF16, .x.spread = 1e6},
    {"so many rows that parts grow", SEGMENTS(8200), 4},
    {"bf16 to fp32", SEGMENTS(9), 48, PTK_BF16, .rms = true},
    {"raw features to fp16", SEGMENTS(9), 55, .y_type = PTK_F16, .x.spread = 1e6},
    {"fp16", SEGMENTS(70), 37, PTK_F16, PTK_F16},
    {"squares past the range of fp16", SEGMENTS(9), 48, PTK_F16, .rms = true, .x.spread = 1e3},
    {"gains for each segment", SEGMENTS(64, 0, 65, 3), 19, .groups = 4},
    {"segments past the groups", SEGMENTS(5, 2, 0, 70), 19, .groups = 2},
    {"segments past the groups in bf16", SEGMENTS(5, 7), 21, PTK_BF16, PTK_BF16, .groups = 1},
    {"heads, over two slabs", SEGMENTS(2, 0, 21), 4, .heads = 3, .rms = true, .no_bias = true},
    {"heads without offsets", NO_OFFSETS(3), 5, .heads = 2},
    {"heads with gains for each segment", SEGMENTS(3, 2, 1), 9, PTK_BF16, .groups = 2, .heads = 2},
};

static void build(op_case *c, recipe r)
{
    enum { X = 1, GAIN, BIAS };
    set_attributes(c, &(ptk_norm_attributes){r.rms ? 1e-6f : 1e-5f, !r.rms, r.groups > 0, r.y_type, r.heads});
    c->in[X] = per_row(r.x_type, ptk_max(1, r.heads) * r.cols, r.x);
    c->in[GAIN] = (operand_spec){PTK_F32, ptk_max(1, r.groups), r.cols, STANDARD_NORMAL};
    if (!r.no_bias)
        c->in[BIAS] = c->in[GAIN];
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 70)};
    r.cols = random_between(random, 1, 70);
    r.x_type = random_type(random);
    r.y_type = random_type(random);
    r.groups = random_between(random, 0, r.segments.count);
    r.rms = random_flag(random);
    r.no_bias = random_flag(random);
    return r;
}

DEFINE_CASES(norm, recipe, RECIPES, build, draw_recipe);
