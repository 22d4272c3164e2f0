/* The vector kernels take 6 receivers and a vector of senders, tiles of 2 or 4 outputs, tasks of 12 or 60 receivers,
 * and parts of 24 or more. They factor the first layer's exponential for receivers within 60. The group kernels take
 * squares of 8 and tiles of 4, and give way to the item kernels where shared memory ends. */
#include "ops/edges/edges.h"
#include "conformance/cases/recipe.h"

enum { HALVES = 1, WEIGHTS, COUNTS };

typedef struct recipe {
    const char *purpose;
    segment_list segments;
    ptk_edge_layers layers;
    bool has_counts;
    distribution halves;
} recipe;

/* Receivers of either sign, whose senders nearly cancel them. */
static double draw_cancelling(const entry *e)
{
    const double size = e->parameter * (double)(1 + e->col / 2 % 3) * (e->col / 2 % 2 ? 1 : -1);
    return (e->col % 2 ? size : -size) + ptk_random_normal(e->random);
}

static const recipe RECIPES[] = {
    {"below every tile", SEGMENTS(0, 3, 0, 1, 2, 0), {3, 1, 2, PTK_SELU}},
    {"one of everything", NO_OFFSETS(1), {1, 1, 1, PTK_ELU}, true},
    {"no live rows", SEGMENTS(0, 0), {4, 2, 3, PTK_RELU}},
    {"whole strips, squares and tiles", NO_OFFSETS(24), {8, 4, 4, PTK_ELU}},
    {"just past them", SEGMENTS(17, 9), {17, 7, 5, PTK_RELU}, true},
    {"rows that stand for several", SEGMENTS(7, 1, 10), {11, 5, 3, PTK_SELU}, true},
    {"several squares in each part", SEGMENTS(2, 75), {5, 2, 2, PTK_SELU}, true},
    {"long tasks", REPEATED(4, 70, 0, 1), {4, 3, 2, PTK_ELU}},
    {"the paper's widths", SEGMENTS(19), {50, 25, 14, PTK_SELU}},
    {"the widest", SEGMENTS(3), {256, 128, 64, PTK_ELU}},
    {"halves that cancel", SEGMENTS(9), {12, 3, 2, PTK_ELU}, .halves = {.draw = draw_cancelling, .parameter = 29}},
    {"halves far apart", SEGMENTS(13, 4), {9, 4, 3, PTK_SELU}, .halves.spread = 100},
};

/* Weights that shrink their input would hide the first layer's errors, and others would grow all. */
static void build(op_case *c, recipe r)
{
    const ptk_edge_layers n = r.layers;
    set_attributes(c, &n);
    c->in[HALVES] = per_row(PTK_F32, (int64_t)2 * n.first, r.halves);
    c->in[WEIGHTS] = (operand_spec){PTK_F32, n.first + n.second * (n.first + 1) + n.third * (n.second + 1), 1,
                                    (distribution){.spread = 1 / sqrt(n.first)}};
    if (r.has_counts)
        c->in[COUNTS] = per_row(PTK_F32, 1, (distribution){draw_whole, 3, .centre = 1});
}

static recipe draw_recipe(ptk_random *random)
{
    static const ptk_activation ACTIVATIONS[] = {PTK_RELU, PTK_ELU, PTK_SELU};
    recipe r = {.segments = random_segments(random, 20)};
    r.layers.first = random_between(random, 1, 20);
    r.layers.second = random_between(random, 1, 10);
    r.layers.third = random_between(random, 1, 7);
    r.layers.activation = ACTIVATIONS[random_between(random, 0, 2)];
    r.has_counts = random_flag(random);
    r.halves.spread = random_flag(random) ? 1 : 40;
    return r;
}

DEFINE_CASES(edges, recipe, RECIPES, build, draw_recipe);
