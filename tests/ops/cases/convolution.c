/* The vector kernels take chunks of 288 values of a patch, blocks of 288 pixels by 256 channels, and panels of 16
 * or 64. Depthwise they take groups of 32 or 64 channels, and blocks of 256. A weight's gradient has parts from 512
 * pixels on, and depthwise from 64. OpenMP on the host takes slabs of 2^20 values of patches.
 * Winograd's schemes take 3 x 3 taps from 32 channels and 12 squares of 4 x 4 coarse pixels on, with a stride in
 * batches of 42 squares. Up to 4 results from 48 channels or more have a kernel too, as have depthwise 3 x 3 taps with
 * no stride, in runs of 6 pixels. */
#include "ops/convolution/convolution.h"
#include "conformance/cases/recipe.h"

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    int32_t extents[PTK_AXES], taps[PTK_AXES];
    int inputs, outputs;
    int32_t stride, dilation; /* 0 means 1. They apply to the axes with more than one pixel. */
    ptk_dtype x_type, y_type;
    bool is_transposed, has_taps_first;
    bool has_halo[PTK_AXES];
} recipe;

static const recipe RECIPES[] = {
    {"a flat image", SEGMENTS(1, 0, 1), {1, 4, 5}, {1, 3, 3}, 3, 5},
    {"no live rows", SEGMENTS(0), {1, 3, 3}, {1, 3, 3}, 2, 2},
    {"one pixel", SEGMENTS(3), {1, 1, 1}, {1, 1, 1}, 7, 4},
    {"a cube", SEGMENTS(2), {3, 4, 5}, {3, 3, 3}, 4, 3, .has_taps_first = true},
    {"two taps, which reach only upward", NO_OFFSETS(1), {4, 2, 6}, {2, 2, 2}, 4, 8, .has_taps_first = true},
    {"a halo on two axes", SEGMENTS(1), {4, 5, 4}, {3, 3, 3}, 2, 3, .has_taps_first = true, .has_halo = {true, true}},
    {"a stride over odd extents", SEGMENTS(2), {1, 7, 5}, {1, 3, 3}, 3, 4, 2},
    {"a stride that passes pixels over", SEGMENTS(2), {1, 4, 6}, {1, 1, 1}, 5, 3, 2},
    {"a phase whose shifts cancel in memory", SEGMENTS(2), {1, 4, 2}, {1, 2, 2}, 3, 2, 2, 3},
    {"transposed", SEGMENTS(2), {1, 3, 4}, {1, 3, 3}, 5, 3, 2, .is_transposed = true},
    {"bf16", SEGMENTS(2), {1, 4, 5}, {1, 3, 3}, 5, 7, 1, 1, PTK_BF16, PTK_BF16},
    {"transposed from fp16 to fp32", SEGMENTS(1), {1, 3, 4}, {1, 3, 3}, 8, 3, 2, 1, PTK_F16, .is_transposed = true},
    {"parts of the weights' gradient", SEGMENTS(2), {1, 23, 25}, {1, 3, 3}, 2, 3},
    {"several taps in each of several chunks", SEGMENTS(1), {3, 4, 7}, {3, 3, 3}, 32, 19, .has_taps_first = true},
    {"dilated taps that mostly miss", SEGMENTS(2), {1, 8, 15}, {1, 3, 3}, 150, 5, 1, 7},
    {"pointwise across all blocks", SEGMENTS(1), {1, 3, 7}, {1, 1, 1}, 300, 270},
    {"pieces of a tap in bf16", SEGMENTS(1), {1, 3, 3}, {1, 3, 3}, 291, 66, 1, 1, PTK_BF16, PTK_BF16},
    {"transposed across blocks of pixels", SEGMENTS(2), {1, 12, 13}, {1, 3, 3}, 17, 65, 2, .is_transposed = true},
    {"across slabs", SEGMENTS(2), {1, 23, 24}, {1, 3, 3}, 112, 2},
    {"squares over the edges", SEGMENTS(2), {1, 9, 13}, {1, 3, 3}, 35, 33},
    {"squares with no live rows", SEGMENTS(0), {1, 9, 13}, {1, 3, 3}, 32, 32},
    {"squares in bf16", SEGMENTS(1), {1, 9, 13}, {1, 3, 3}, 32, 65, 1, 1, PTK_BF16, PTK_BF16, .has_taps_first = true},
    {"strided squares in batches and parts", SEGMENTS(1), {1, 49, 49}, {1, 3, 3}, 32, 32, 2},
    {"transposed squares from fp16", SEGMENTS(1), {1, 10, 15}, {1, 3, 3}, 32, 32, 2, 1, PTK_F16, .is_transposed = true},
    {"few results across blocks", SEGMENTS(2), {1, 12, 13}, {1, 3, 3}, 50, 3, 2, .is_transposed = true},
    {"few results backward, in bf16", SEGMENTS(2), {1, 4, 5}, {1, 3, 3}, 4, 49, 1, 2, PTK_BF16, PTK_BF16},
};

static const recipe DEPTHWISE_RECIPES[] = {
    {"a flat image", SEGMENTS(1, 0, 1), {1, 4, 5}, {1, 3, 3}, 3},
    {"no live rows", SEGMENTS(0), {1, 3, 3}, {1, 3, 3}, 2},
    {"a stride", SEGMENTS(2), {1, 7, 6}, {1, 3, 3}, 17, 0, 2},
    {"dilated, in parts", SEGMENTS(1), {1, 9, 15}, {1, 3, 3}, 5, 0, 1, 2},
    {"across groups and blocks", NO_OFFSETS(2), {1, 8, 9}, {1, 2, 3}, 256 + 64 + 24},
    {"across runs and vectors", SEGMENTS(2), {1, 5, 13}, {1, 3, 3}, 35},
    {"a run in fp16 to fp32", SEGMENTS(1), {1, 3, 7}, {1, 3, 3}, 17, 0, 1, 1, PTK_F16, .has_taps_first = true},
    {"bf16", SEGMENTS(2), {1, 4, 5}, {1, 3, 3}, 70, 0, 1, 1, PTK_BF16, PTK_BF16},
    {"fp16 to fp32", SEGMENTS(1), {1, 4, 5}, {1, 3, 3}, 9, 0, 2, 1, PTK_F16},
};

static void build(op_case *c, recipe r)
{
    enum { X = 1, WEIGHT };
    ptk_convolution_attributes own = {
        .is_transposed = r.is_transposed, .has_taps_first = r.has_taps_first, .type = r.y_type};
    for (int axis = 0; axis < PTK_AXES; axis++) {
        own.extents[axis] = r.extents[axis];
        own.taps[axis] = r.taps[axis];
        own.strides[axis] = r.extents[axis] > 1 && r.stride ? r.stride : 1;
        own.dilations[axis] = r.extents[axis] > 1 && r.dilation ? r.dilation : 1;
        own.has_halo[axis] = r.has_halo[axis];
    }
    set_attributes(c, &own);
    c->in[X] = per_row(r.x_type, ptk_count_pixels(r.extents) * r.inputs, STANDARD_NORMAL);
    c->in[WEIGHT] = (operand_spec){PTK_F32, c->op == &ptk_op_depthwise ? 1 : r.outputs,
                                   ptk_count_pixels(r.taps) * r.inputs, STANDARD_NORMAL};
}

static recipe draw_recipe(ptk_random *random)
{
    recipe r = {.segments = random_segments(random, 1)};
    r.stride = random_between(random, 1, 3);
    r.dilation = random_between(random, 1, 3);
    r.is_transposed = random_flag(random);
    r.has_taps_first = random_flag(random);
    for (int axis = 0; axis < PTK_AXES; axis++) {
        r.extents[axis] = random_between(random, 1, 2 + axis);
        r.taps[axis] = random_between(random, 1, 2 + axis);
        r.has_halo[axis] = random_flag(random) && !r.is_transposed && r.extents[axis] > r.dilation * (r.taps[axis] - 1);
    }
    r.inputs = random_between(random, 1, 20);
    r.outputs = random_between(random, 1, 20);
    r.x_type = random_type(random);
    r.y_type = random_type(random);
    return r;
}

DEFINE_CASES(convolution, recipe, RECIPES, build, draw_recipe);
DEFINE_CASES(depthwise, recipe, DEPTHWISE_RECIPES, build, draw_recipe);

/* The vector kernels take blocks of 4 x 8 cubes, 32 inputs or backward a vector of them, and up to 128 outputs. */
static const recipe POOLED_RECIPES[] = {
    {"a few cubes", SEGMENTS(1, 0, 1), {2, 4, 4}, {3, 3, 3}, 3, 2},
    {"no live rows", SEGMENTS(0), {2, 2, 2}, {3, 3, 3}, 2, 2},
    {"two taps", NO_OFFSETS(1), {6, 2, 4}, {2, 2, 2}, 2, 3},
    {"a halo on two axes", SEGMENTS(2), {4, 6, 4}, {3, 3, 3}, 5, 3, .has_halo = {true, true}},
    {"a halo for two taps, in bf16",
     SEGMENTS(2),
     {5, 2, 4},
     {2, 2, 2},
     20,
     5,
     1,
     1,
     PTK_BF16,
     PTK_BF16,
     .has_halo = {true}},
    {"across blocks, in parts", SEGMENTS(1), {6, 12, 36}, {3, 3, 3}, 4, 3},
    {"across vectors and groups", SEGMENTS(1), {4, 2, 2}, {3, 3, 3}, 37, 131},
    {"fp16 to fp32", SEGMENTS(1), {2, 4, 2}, {3, 3, 3}, 9, 4, 1, 1, PTK_F16},
    {"across slabs, in fp16", SEGMENTS(1), {6, 14, 14}, {3, 3, 3}, 38, 1, 1, 1, PTK_F16, PTK_F16},
};

/* Small whole numbers are exact in every type, so that rounding chooses no maximum. They have ties, though, where
 * finite differences would fail. */
static void build_pooled(op_case *c, recipe r)
{
    enum { X = 1, WEIGHT };
    r.has_taps_first = true;
    build(c, r);
    if (!r.purpose || r.x_type != PTK_F32)
        c->in[X].values = c->in[WEIGHT].values = (distribution){draw_whole, 3, .centre = -1.0};
}

static recipe draw_pooled_recipe(ptk_random *random)
{
    recipe r = draw_recipe(random);
    r.stride = r.dilation = 1;
    r.is_transposed = false;
    r.taps[0] = r.taps[1] = r.taps[2] = random_between(random, 2, 3);
    for (int axis = 0; axis < PTK_AXES; axis++)
        r.extents[axis] = 2 * random_between(random, 1, axis == 2 ? 2 : 1) + (r.has_halo[axis] ? r.taps[axis] - 1 : 0);
    return r;
}

DEFINE_CASES(pooled_convolution, recipe, POOLED_RECIPES, build_pooled, draw_pooled_recipe);
