/* Problems of several tiles each way go through the matrix units, and match the float64 reference of the same rounded
 * inputs. The conformance suite's bounds are for each entry; this limit is on the whole result. */
#include "gpu.h"
#include "hal/backend.h"

#include "conformance/cases/recipe.h"
#include "conformance/harness/region.h"
#include "conformance/harness/run.h"
#include "conformance/harness/suite.h"
#include "ops/attention/attention.h"
#include "ops/bins/bins.h"
#include "ops/convolution/convolution.h"
#include "ops/linear/linear.h"

static const char *const BLOCK_SETS[] = {"tiny", "small", "large"};
static const double LIMITS[] = {[PTK_F32] = 1e-5, [PTK_BF16] = 2e-2, [PTK_F16] = 2e-2};

/* The largest difference over the largest wanted value. */
typedef struct distance {
    double largest, scale;
} distance;

static void compare(distance *d, double got, double wanted)
{
    d->largest = isfinite(got) ? fmax(d->largest, fabs(got - wanted)) : INFINITY;
    d->scale = fmax(d->scale, fabs(wanted));
}

static double measure(const problem *p, const run_result *result)
{
    distance y = {0};
    for (int64_t i = 0; i < count_values(p->call.out); i++)
        compare(&y, decode_value(result->out[0], p->call.out[0].type, i), p->call.out[0].values[i].value);
    double worst = y.largest / y.scale;
    for (int input = 0; input < PTK_MAX_INPUTS; input++) {
        distance d = {0};
        for (int64_t i = 0; result->gradients[input] && i < count_values(&p->call.in[input]); i++)
            compare(&d, decode_value(result->gradients[input], p->call.in[input].type, i),
                    p->call.in[input].gradient[i].value);
        worst = result->gradients[input] ? fmax(worst, d.largest / d.scale) : worst;
    }
    return worst;
}

/* `kernels` are parts of names, ended by NULL. */
static void check_on_tiles(const op_case *spec, const char *set, const char *const *kernels)
{
    const ptk_dtype type = spec->in[1].type;
    test_target target;
    assert_ok(open_gpu_target(&target, set));
    ptk_queue *queue = target.queues[ONE_THREAD];
    problem *p = draw_problem(spec, 1);
    solve(p);
    run_result result = run_problem(p, queue, (run_options){.training = true, .dead_rows = 3});
    const double error = measure(p, &result);
    print_message("%s, %s: %.1e\n", ptk_image_name(PTK_IMAGE_OF_fp32 + type), spec->purpose, error);
    assert_true(error <= LIMITS[type]);
    for (; *kernels; kernels++)
        if (count_starts(queue, PTK_IMAGE_OF_fp32 + type, *kernels) == 0)
            test_fail("%s did not start %s", result.label, *kernels);
    assert_int_equal(count_starts(queue, PTK_IMAGE_OF_items, spec->op->name), 0);
    assert_int_equal(count_starts(queue, PTK_IMAGE_OF_items, "convolve"), 0);
    assert_int_equal(count_starts(queue, PTK_IMAGE_OF_items, "correlate"), 0);
    free_result(&result);
    free_problem(p);
    close_target(&target);
}

static void attention_in(ptk_dtype type)
{
    enum { HEADS = 2, Q = 1, KV, PAD_KV, PAD_COUNTS };
    for (int head_size = 16; head_size <= 32; head_size *= 2) {
        op_case c = {&ptk_op_attention, test_text("attention with heads of %d", head_size), SEGMENTS(270, 1, 0, 77)};
        set_attributes(&c, &(ptk_attention_attributes){.heads = HEADS});
        c.in[Q] = per_row(type, HEADS * head_size, STANDARD_NORMAL);
        c.in[KV] = per_row(type, 2 * HEADS * head_size, STANDARD_NORMAL);
        c.in[PAD_KV] = (operand_spec){type, 1, 2 * HEADS * head_size, STANDARD_NORMAL};
        c.in[PAD_COUNTS] =
            per_segment(&c, PTK_I32, 1, (distribution){.draw = draw_whole, .parameter = 50, .centre = 1});
        check_on_tiles(&c, "group",
                       (const char *[]){test_text("forward_%d", head_size), test_text("queries_%d", head_size),
                                        test_text("keys_%d", head_size), NULL});
    }
}

static void attention_with_dropout_in(ptk_dtype type)
{
    enum { Q = 1, KV, NOISE_KEYS = 5 };
    op_case c = {&ptk_op_attention, "attention with dropout", SEGMENTS(2, 133)};
    set_attributes(&c, &(ptk_attention_attributes){1, {.rate = 0.25f}});
    c.in[Q] = per_row(type, 16, STANDARD_NORMAL);
    c.in[KV] = per_row(type, 32, STANDARD_NORMAL);
    c.in[NOISE_KEYS] = noise_keys();
    check_on_tiles(&c, "group", (const char *[]){"forward_16_dropout", "queries_16_dropout", "keys_16_dropout", NULL});
}

static void linear_in(ptk_dtype type)
{
    enum { INPUTS = 136, OUTPUTS = 144, X = 1, WEIGHT, BIAS, RESIDUAL };
    for (const char *const *set = BLOCK_SETS; set < BLOCK_SETS + PTK_COUNT(BLOCK_SETS); set++) {
        op_case c = {&ptk_op_linear, test_text("linear by type in %s blocks", *set), SEGMENTS(530, 19)};
        set_attributes(&c,
                       &(ptk_linear_attributes){.groups = 2, .by_segment = true, .activation = PTK_ELU, .type = type});
        c.in[X] = per_row(type, INPUTS, STANDARD_NORMAL);
        c.in[WEIGHT] = (operand_spec){PTK_F32, 2 * OUTPUTS, INPUTS, {.spread = 0.1}};
        c.in[BIAS] = (operand_spec){PTK_F32, 2 * OUTPUTS, 1, STANDARD_NORMAL};
        c.in[RESIDUAL] = per_row(type, OUTPUTS, STANDARD_NORMAL);
        check_on_tiles(
            &c, *set,
            (const char *[]){test_text("%s_dd", *set), test_text("%s_dx", *set), test_text("%s_xx", *set), NULL});
    }
}

/* The size of the blocks depends on the capacity. */
static void block_sizes_in(ptk_dtype type)
{
    enum { INPUTS = 40, OUTPUTS = 72, X = 1, WEIGHT, BIAS };
    op_case c = {&ptk_op_linear, "linear in all blocks", SEGMENTS(150)};
    set_attributes(&c, &(ptk_linear_attributes){.type = type});
    c.in[X] = per_row(type, INPUTS, STANDARD_NORMAL);
    c.in[WEIGHT] = (operand_spec){PTK_F32, OUTPUTS, INPUTS, STANDARD_NORMAL};
    c.in[BIAS] = (operand_spec){PTK_F32, OUTPUTS, 1, STANDARD_NORMAL};
    problem *p = draw_problem(&c, 1);
    solve(p);
    run_result results[PTK_COUNT(BLOCK_SETS)];
    for (int set = 0; set < PTK_COUNT(BLOCK_SETS); set++) {
        test_target target;
        assert_ok(open_gpu_target(&target, BLOCK_SETS[set]));
        results[set] = run_problem(p, target.queues[ONE_THREAD], (run_options){.training = true});
        close_target(&target);
        assert_memory_equal(results[set].out[0], results[0].out[0],
                            (size_t)count_values(p->call.out) * ptk_dtype_size(type));
        for (int input = X; input <= BIAS; input++)
            assert_memory_equal(results[set].gradients[input], results[0].gradients[input],
                                (size_t)count_values(&p->call.in[input]) * ptk_dtype_size(p->call.in[input].type));
    }
    for (int set = 0; set < PTK_COUNT(BLOCK_SETS); set++)
        free_result(&results[set]);
    free_problem(p);
}

static void messages_in(ptk_dtype type)
{
    enum { X = 1, ADJACENCY };
    op_case c = {&ptk_op_bin_product, "messages in bins of 100", SEGMENTS(100, 100, 37)};
    c.in[X] = per_row(type, 128, STANDARD_NORMAL);
    c.in[ADJACENCY] = per_row(PTK_F32, 100, (distribution){.draw = draw_uniform});
    check_on_tiles(&c, "group", (const char *[]){"_dd", "_dx", "_xx", NULL});
}

/* Both have several blocks of pixels, and several stages of depth. The weights' gradient of the first has parts. */
static void convolutions_in(ptk_dtype type)
{
    enum { X = 1, WEIGHT };
    op_case up = {&ptk_op_convolution, "a transposed convolution in small blocks", SEGMENTS(2)};
    set_attributes(&up, &(ptk_convolution_attributes){
                            {1, 17, 16}, {1, 3, 3}, {1, 2, 2}, {1, 1, 1}, .is_transposed = true, .type = type});
    up.in[X] = per_row(type, 17 * 16 * 20, STANDARD_NORMAL);
    up.in[WEIGHT] = (operand_spec){PTK_F32, 20, 9 * 9, STANDARD_NORMAL};
    check_on_tiles(&up, "small", (const char *[]){"patches_small_dd", "patches_small_xx", NULL});

    /* Whole numbers, so that rounding chooses no maximum. */
    const distribution whole = {draw_whole, 3, .centre = -1.0};
    op_case pooled = {&ptk_op_pooled_convolution, "a pooled convolution in large blocks", SEGMENTS(1)};
    set_attributes(&pooled, &(ptk_convolution_attributes){
                                {4, 6, 6}, {3, 3, 3}, {1, 1, 1}, {1, 1, 1}, .has_taps_first = true, .type = type});
    pooled.in[X] = per_row(type, 4 * 6 * 6 * 6, whole);
    pooled.in[WEIGHT] = (operand_spec){PTK_F32, 27 * 6, 70, whole};
    check_on_tiles(&pooled, "large", (const char *[]){"patches_large_dd", "patches_large_xx", NULL});
}

static void in_every_type(void (*check)(ptk_dtype))
{
    require_gpu();
    assert_true(gpu_has_type(PTK_F16));
    for (ptk_dtype type = PTK_F32; type <= PTK_F16; type++)
        if (gpu_has_type(type))
            check(type);
}

static void attention_goes_through_tiles(void **state)
{
    (void)state;
    in_every_type(attention_in);
    in_every_type(attention_with_dropout_in);
}

static void linear_layers_go_through_tiles(void **state)
{
    (void)state;
    in_every_type(linear_in);
}

static void the_size_of_the_blocks_changes_no_bit(void **state)
{
    (void)state;
    in_every_type(block_sizes_in);
}

static void messages_go_through_tiles(void **state)
{
    (void)state;
    in_every_type(messages_in);
}

static void convolutions_go_through_tiles(void **state)
{
    (void)state;
    in_every_type(convolutions_in);
}

/* Otherwise the conformance suite could pass without having tested one. */
static void the_listed_cases_start_every_group_kernel(void **state)
{
    (void)state;
    require_gpu();
    static int64_t starts[PTK_IMAGE_COUNT][PTK_MAX_IMAGE_KERNELS];
    for (int set = 0; set < PTK_COUNT(BLOCK_SETS); set++) {
        test_target target;
        assert_ok(open_gpu_target(&target, BLOCK_SETS[set]));
        run_small_cases(target.queues[ONE_THREAD]);
        const ptk_simt *ran = ptk_gpu_simt(target.queues[ONE_THREAD]);
        for (ptk_image image = PTK_IMAGE_OF_groups; image < PTK_IMAGE_COUNT; image++)
            for (int kernel = 0; kernel < ptk_count_entries(image) && ran->device->has_image[image]; kernel++) {
                starts[image][kernel] += ran->starts[image][kernel];
                if (set == PTK_COUNT(BLOCK_SETS) - 1 && starts[image][kernel] == 0)
                    test_fail("no small case starts %s", ptk_name_entry(image, kernel).text);
            }
        close_target(&target);
    }
}

static ptk_status start_nothing(ptk_queue *queue, const ptk_grid *grid)
{
    (void)queue, (void)grid;
    return PTK_OK;
}

static void an_image_without_fp64_refuses_to_reduce_it(void **state)
{
    (void)state;
    ptk_simt simt = {
        .device = &(ptk_simt_device){.lanes = 1, .lacks_fp64 = true}, .queue = &(ptk_queue){0}, .start = start_nothing};
    ptk_combine_args args = {PTK_I64, PTK_I64, PTK_I64, .divisor = 1};
    const ptk_kernel_launch launch = {PTK_KERNEL_combine, 1, .args = &args};
    assert_ok(ptk_simt_launch(&simt, &launch));
    args = (ptk_combine_args){PTK_F64, PTK_F64, PTK_F64, .divisor = 1};
    assert_fails(ptk_simt_launch(&simt, &launch), PTK_ERR_UNSUPPORTED, "no float64");
}

/* usage: test_gpu_tiles [PATTERN] */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attention_goes_through_tiles),
        cmocka_unit_test(linear_layers_go_through_tiles),
        cmocka_unit_test(the_size_of_the_blocks_changes_no_bit),
        cmocka_unit_test(messages_go_through_tiles),
        cmocka_unit_test(convolutions_go_through_tiles),
        cmocka_unit_test(the_listed_cases_start_every_group_kernel),
        cmocka_unit_test(an_image_without_fp64_refuses_to_reduce_it),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
