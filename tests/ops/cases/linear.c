/* The vector kernels take strips of 6 or 4 rows, slabs of up to 144, and panels of 16 or 64 columns in blocks of up to
 * 256. The weights' gradient takes blocks of 288 x 256, in place or packed by 24 or 48, over 64 or 128 rows at a time
 * in slabs of 1,024. The group kernels take blocks of 32, 64 or 128 each way, depths of 16 to 128, and the weights'
 * gradient by 512 rows. */
#include "ops/linear/linear.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int inputs, outputs; /* of one group */
    ptk_activation activation;
    ptk_dtype x_type, y_type;
    int groups;
    bool by_segment, transposed, no_bias, residual, has_nan;
} recipe;

#define BF16 .x_type = PTK_BF16, .y_type = PTK_BF16
#define FP16 .x_type = PTK_F16, .y_type = PTK_F16
/* The slope is read off the output, or stored because of the residual; NaN must come through. */
#define WITH_ACTIVATION(name, activation)                                                                 \
    {name, SEGMENTS(7, 6), 9, 21, activation}, {name " in bf16", SEGMENTS(13), 10, 21, activation, BF16}, \
        {name " and a residual", SEGMENTS(13), 9, 21, activation, .residual = true},                      \
        {name " and a residual in bf16", SEGMENTS(13), 9, 21, activation, BF16, .residual = true},        \
        {name " of NaN", SEGMENTS(13), 9, 21, activation, .has_nan = true},                               \
    {                                                                                                     \
        name " of NaN in bf16", SEGMENTS(13), 9, 21, activation, BF16, .has_nan = true                    \
    }

static const recipe RECIPES[] = {
    {"below every tile", SEGMENTS(2, 0, 3), 3, 5},
    {"one of everything", NO_OFFSETS(1), 1, 1},
    {"no live rows", SEGMENTS(0, 0), 4, 6, PTK_ELU},
    {"no bias", NO_OFFSETS(7), 8, 8, .no_bias = true},
    {"one narrow panel", SEGMENTS(6), 16, 16},
    {"one wide panel and one slab", SEGMENTS(96), 64, 64},
    {"just past a panel and a slab", SEGMENTS(97), 65, 65, .residual = true},
    {"one block of the weights' gradient", SEGMENTS(6), 256, 288},
    {"several blocks", SEGMENTS(7), 530, 290},
    {"several blocks, transposed", SEGMENTS(7), 290, 530, .transposed = true},
    {"several blocks in bf16", SEGMENTS(7), 258, 290, BF16},
    {"so deep that blocks get narrower", SEGMENTS(7), 1101, 131, BF16},
    {"one depth of the weights' gradient", SEGMENTS(128), 24, 48},
    {"one slab of the weights' gradient", SEGMENTS(512), 5, 9, .transposed = true},
    {"several slabs and ranges", SEGMENTS(700, 459), 7, 17, PTK_ELU},
    {"several slabs in bf16", SEGMENTS(1159), 6, 17, BF16},
    {"so many rows that slabs grow", SEGMENTS(33000), 2, 3},

    {"just past the largest slab", SEGMENTS(1025), 3, 4},
    {"whole tiles of both heights", SEGMENTS(70), 128, 14, PTK_ELU},
    {"whole tiles that store their slopes", SEGMENTS(14), 20, 128, PTK_ELU, .residual = true},
    {"a weights' gradient of two short strips", SEGMENTS(66), 64, 8},
    {"whole tiles of the weights' gradient in bf16", SEGMENTS(131), 64, 20, BF16},
    {"few columns over a long depth in fp16", SEGMENTS(13), 70, 2, PTK_ELU, FP16, .residual = true},

    {"bf16 with even depths", SEGMENTS(14), 32, 70, BF16},
    {"bf16 with odd depths", SEGMENTS(13), 33, 71, BF16},
    {"bf16 with a depth of one", SEGMENTS(1), 1, 1, BF16},
    {"bf16, transposed", SEGMENTS(131), 35, 18, BF16, .transposed = true},
    {"fp32 to bf16", SEGMENTS(13), 17, 66, PTK_GELU, .y_type = PTK_BF16},
    {"bf16 to fp32", SEGMENTS(13), 66, 17, PTK_ELU, PTK_BF16},
    {"bf16 to fp32, transposed", SEGMENTS(13), 19, 34, .x_type = PTK_BF16, .transposed = true, .residual = true},

    {"fp16", SEGMENTS(13), 33, 71, PTK_ELU, FP16},
    {"several blocks in fp16", SEGMENTS(7), 258, 290, FP16},
    {"fp16, transposed", SEGMENTS(131), 35, 18, FP16, .transposed = true},
    {"gelu and a residual in fp16", SEGMENTS(13), 9, 21, PTK_GELU, FP16, .residual = true},
    {"NaN in fp16", SEGMENTS(13), 9, 21, PTK_RELU, FP16, .has_nan = true},
    {"fp32 to fp16", SEGMENTS(13), 17, 66, .y_type = PTK_F16},
    {"fp16 to fp32", SEGMENTS(13), 66, 17, PTK_ELU, PTK_F16},

    {"whole chunks over several blocks", SEGMENTS(131), 40, 136, PTK_ELU},
    {"whole chunks over several blocks in bf16", SEGMENTS(131), 40, 136, PTK_ELU, BF16, .residual = true},
    {"whole chunks around the ring of stages in fp16", SEGMENTS(18), 168, 136, FP16, .residual = true},
    {"whole chunks around a ring of deep stages in bf16", SEGMENTS(33), 648, 8, PTK_ELU, BF16},
    {"whole chunks in bf16, transposed", SEGMENTS(66, 3), 72, 24, BF16, .groups = 2, .by_segment = true,
     .transposed = true},
    {"column blocks of whole chunks in fp16", SEGMENTS(9), 8, 16, PTK_GELU, FP16, .groups = 3},

    {"column blocks", SEGMENTS(5, 9), 6, 19, PTK_ELU, .groups = 3},
    {"column blocks, transposed", NO_OFFSETS(100), 17, 5, .groups = 4, .transposed = true},
    {"column blocks with no live rows", SEGMENTS(0), 4, 4, .groups = 2},
    {"column blocks of even width in bf16", SEGMENTS(13), 6, 10, BF16, .groups = 3},
    {"column blocks of odd width in bf16", SEGMENTS(13), 7, 3, BF16, .groups = 2},
    {"column blocks over several slabs", SEGMENTS(600), 3, 4, .groups = 2},

    {"a matrix for each segment", SEGMENTS(7, 0, 1, 13), 9, 18, PTK_ELU, .groups = 4, .by_segment = true},
    {"segments past the groups", SEGMENTS(3, 8, 7, 0, 2), 5, 18, PTK_RELU, .groups = 2, .by_segment = true,
     .residual = true},
    {"segments past the groups in bf16", SEGMENTS(0, 8, 13), 6, 70, BF16, .groups = 2, .by_segment = true,
     .transposed = true},
    {"only segments past the groups", SEGMENTS(0, 9), 4, 5, .by_segment = true},
    {"a matrix for each segment in fp16", SEGMENTS(7, 0, 13), 6, 18, FP16, .groups = 3, .by_segment = true},
    {"one segment that is its own group", NO_OFFSETS(9), 4, 5, .by_segment = true},
    {"segments of several slabs", SEGMENTS(1025, 0, 1024, 100, 520), 3, 5, .groups = 4, .by_segment = true},

    WITH_ACTIVATION("identity", PTK_IDENTITY),
    WITH_ACTIVATION("elu", PTK_ELU),
    WITH_ACTIVATION("relu", PTK_RELU),
    WITH_ACTIVATION("relu6", PTK_RELU6),
    WITH_ACTIVATION("leaky relu", PTK_LEAKY_RELU),
    WITH_ACTIVATION("gelu", PTK_GELU),
    WITH_ACTIVATION("selu", PTK_SELU),
};

static void build(op_case *c, recipe r)
{
    enum { X = 1, WEIGHT, BIAS, RESIDUAL };
    const int64_t groups = ptk_max(1, r.groups), blocks = r.by_segment ? 1 : groups;
    const distribution weights = {.spread = 4.0 / sqrt(r.inputs)}; /* wide enough to reach the top of relu6 */
    set_attributes(c, &(ptk_linear_attributes){r.groups, r.by_segment, r.transposed, r.activation, r.y_type});
    c->inference_only = r.has_nan;
    c->in[X] = per_row(r.x_type, blocks * r.inputs, (distribution){.draw = r.has_nan ? draw_some_nan : NULL});
    c->in[WEIGHT] = r.transposed ? (operand_spec){PTK_F32, groups * r.inputs, r.outputs, weights}
                                 : (operand_spec){PTK_F32, groups * r.outputs, r.inputs, weights};
    if (!r.no_bias)
        c->in[BIAS] = (operand_spec){PTK_F32, groups * r.outputs, 1, STANDARD_NORMAL};
    if (r.residual)
        c->in[RESIDUAL] = per_row(r.y_type, blocks * r.outputs, STANDARD_NORMAL);
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 20)};
    r.inputs = random_between(random, 1, 40);
    r.outputs = random_between(random, 1, 70);
    r.activation = (ptk_activation)random_between(random, PTK_IDENTITY, PTK_SELU);
    r.x_type = random_type(random);
    r.y_type = random_type(random);
    r.by_segment = random_flag(random);
    r.groups = random_between(random, 0, r.by_segment ? r.segments.count : 2);
    r.transposed = random_flag(random);
    r.no_bias = random_flag(random);
    r.residual = random_flag(random);
    return r;
}

DEFINE_CASES(linear, recipe, RECIPES, build, draw_recipe);

static const recipe INT8_RECIPES[] = {
    {"below every tile", SEGMENTS(2, 0, 3), 3, 5},
    {"one of everything", NO_OFFSETS(1), 1, 1, .no_bias = true},
    {"no live rows", SEGMENTS(0, 0), 4, 6, PTK_ELU},
    {"whole tiles and words", SEGMENTS(14), 128, 64, PTK_ELU, BF16, .residual = true},
    {"just past them, transposed", SEGMENTS(13), 65, 97, PTK_GELU, .transposed = true},
    {"NaN", SEGMENTS(13), 70, 64, PTK_ELU, BF16, .has_nan = true},
    {"several blocks", SEGMENTS(5), 70, 290, BF16},
    {"segments past the groups", SEGMENTS(6, 8, 7), 20, 64, BF16, .groups = 2, .by_segment = true},
};

/* The gains are large enough that some inputs are clipped. */
static void build_int8(op_case *c, recipe r)
{
    enum { GAINS = 5 };
    r.x_type = PTK_BF16;
    r.groups = r.by_segment ? r.groups : 0;
    build(c, r);
    c->in[GAINS] = (operand_spec){PTK_F32, r.inputs, 1, {.draw = draw_uniform, .centre = 10, .spread = 70}};
}

DEFINE_CASES(linear_int8, recipe, INT8_RECIPES, build_int8, draw_recipe);
