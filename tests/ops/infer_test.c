/* An operator refuses operands that do not fit, and says which. */
#include "conformance/harness/problem.h"
#include "operators.h"
#include "support/testing.h"

#include <string.h>

/* A listed case with one input in another shape. With no rows the input is left out. */
typedef struct misfit {
    const ptk_op *op;
    const char *purpose;
    int input;
    int64_t rows, cols;
    const char *message;
} misfit;

enum { CAPACITY = 20 };

static const misfit MISFITS[] = {
    {&ptk_op_linear, "below every tile", 1, CAPACITY, 0, "x must be a floating-point tensor with at least one value"},
    {&ptk_op_linear, "below every tile", 2, 5, 4, "weight has 20 fp32 values, expected 18"},
    {&ptk_op_linear, "below every tile", 2, 0, 0, "weight is missing"},
    {&ptk_op_linear, "below every tile", 3, 6, 1, "bias has 6 fp32 values, expected 5"},
    {&ptk_op_linear, "below every tile", 4, CAPACITY, 3, "residual has 60 fp32 values, expected 100"},
    {&ptk_op_linear, "column blocks", 1, CAPACITY, 19, "x has 380 fp32 values, expected 360"},
    {&ptk_op_linear, "a matrix for each segment", 0, 3, 1, "more weight groups than segments"},
    {&ptk_op_norm, "below a vector", 2, 1, 6, "gain has 6 fp32 values, expected 5"},
    {&ptk_op_norm, "below a vector", 3, 2, 5, "bias has 10 fp32 values, expected 5"},
    {&ptk_op_norm, "gains for each segment", 0, 3, 1, "more rows of gains than segments"},
    {&ptk_op_silu_gate, "below a vector", 2, CAPACITY, 4, "open has 80 fp32 values, expected 60"},
    {&ptk_op_highway, "below a vector", 3, 0, 0, "shut is missing"},
    {&ptk_op_attention, "pad keys", 1, CAPACITY, 7, "2 heads do not divide a width of 7"},
    {&ptk_op_attention, "pad keys", 2, CAPACITY, 8, "kv has 160 fp32 values, expected 320"},
    {&ptk_op_attention, "pad keys", 3, 2, 16, "pad_kv has 32 fp32 values, expected 16"},
    {&ptk_op_attention, "pad keys", 4, 0, 0, "pad_counts is missing"},
    {&ptk_op_attention, "pad keys", 4, 5, 1, "pad_counts has 5 int32 values, expected 6"},
    {&ptk_op_attention, "dropout below every tile", 5, CAPACITY, 1, "noise_keys has 20 int32 values, expected 40"},
    {&ptk_op_signed_argmax, "no offsets", 2, 2, 1, "used_counts has 2 int32 values, expected 1"},
    {&ptk_op_segment_sort, "many ties", 1, CAPACITY, 2, "keys has 40 int32 values, expected 20"},
    {&ptk_op_bin_product, "below every tile", 2, 19, 3, "adjacency has 57 fp32 values, expected 60"},
    {&ptk_op_bin_product, "below every tile", 2, 0, 0, "adjacency is missing"},
    {&ptk_op_bin_product, "heads", 1, CAPACITY, 10, "x has 200 fp32 values, expected 180"},
    {&ptk_op_bin_product, "heads", 2, CAPACITY, 16, "adjacency has 320 fp32 values, expected 300"},
    {&ptk_op_bin_attention, "below every tile", 1, CAPACITY, 5, "q has 100 fp32 values, expected 80"},
    {&ptk_op_bin_attention, "below every tile", 2, CAPACITY, 2, "k has 40 fp32 values, expected 80"},
    {&ptk_op_signed_argmax, "three digits", 1, CAPACITY, 16, "x has 320 fp32 values, expected 300"},
    {&ptk_op_signed_argmax, "three digits", 1, CAPACITY, 18, "the base is below twice the columns"},
    {&ptk_op_norm, "heads, over two slabs", 1, CAPACITY, 13, "x has 260 fp32 values, expected 240"},
    {&ptk_op_permute, "below a vector", 2, 19, 1, "order has 19 int32 values, expected 20"},
    {&ptk_op_dropout, "below a vector", 2, CAPACITY, 1, "keys has 20 int32 values, expected 40"},
    {&ptk_op_dropout, "below a vector", 3, 19, 1, "order has 19 int32 values, expected 20"},
    {&ptk_op_dropout, "below a vector", 4, CAPACITY, 4, "residual has 80 fp32 values, expected 60"},
    {&ptk_op_segment_add, "below every tile", 2, 5, 3, "shared has 15 fp32 values, expected 18"},
    {&ptk_op_segment_pool, "below every tile", 2, 19, 2, "weights has 38 fp32 values, expected 40"},
    {&ptk_op_sgd, "below a vector", 1, CAPACITY, 2, "gradients has 40 fp32 values, expected 20"},
    {&ptk_op_adamw, "below a vector", 2, 3, 1, "hyper has 3 fp32 values, expected 8"},
    {&ptk_op_lamb, "below a vector", 0, 0, 0, "offsets of the chunks or of the tensors are missing"},
    {&ptk_op_lamb, "below a vector", 3, 0, 0, "offsets of the chunks or of the tensors are missing"},
    {&ptk_op_mlpf_momentum, "CLIC's columns", 1, CAPACITY, 5, "x is too narrow"},
    {&ptk_op_mlpf_momentum, "CLIC's columns", 4, CAPACITY, 1, "sin_phi has 20 fp32 values, expected 40"},
    {&ptk_op_mlpf_decode, "CLIC's columns", 2, CAPACITY, 3, "binary has 60 fp32 values, expected 40"},
    {&ptk_op_mlpf_decode, "CLIC's columns", 3, 19, 6, "pid has 114 fp32 values, expected 120"},
    {&ptk_op_mlpf_loss, "CLIC's columns", 1, CAPACITY, 14, "targets has 280 fp32 values, expected 160"},
    {&ptk_op_mlpf_loss, "CLIC's columns", 4, CAPACITY, 4, "momentum has 80 fp32 values, expected 100"},
    {&ptk_op_mlpf_loss, "CLIC's columns", 5, 0, 0, "scales is missing"},
    {&ptk_op_mlpf_loss, "CLIC's columns", 6, 6, 1, "task weights has 6 fp32 values, expected 7"},
    {&ptk_op_mlpf_pileup_loss, "CLIC's columns", 2, CAPACITY, 3, "logits has 60 fp32 values, expected 40"},
    {&ptk_op_concat, "a scale and a shift", 2, 19, 1, "right has 19 fp32 values, expected 20"},
    {&ptk_op_concat_channels, "a scale and a shift", 2, CAPACITY, 7, "right does not have the pixels of left"},
    {&ptk_op_convolution, "a flat image", 1, CAPACITY, 61, "a row of 61 values is no image of 20 pixels"},
    {&ptk_op_convolution, "a flat image", 2, 5, 28, "weight has 140 fp32 values, expected 135"},
    {&ptk_op_depthwise, "a flat image", 2, 2, 27, "weight has 54 fp32 values, expected 27"},
    {&ptk_op_batch_norm, "below a vector", 2, 0, 0, "gain is missing"},
    {&ptk_op_batch_norm, "below a vector", 4, CAPACITY, 3, "residual has 60 fp32 values, expected 240"},
    {&ptk_op_channel_map, "below a vector", 5, 1, 3, "moments has 3 fp32 values, expected 6"},
    {&ptk_op_max_pool, "below a vector", 1, CAPACITY, 50, "a row of 50 values is no image of 48 pixels"},
    {&ptk_op_pixel_entropy, "a few pixels", 1, CAPACITY, 20, "logits has 400 fp32 values, expected 420"},
    {&ptk_op_squared_error, "a few rows", 2, CAPACITY, 3, "targets has 60 fp32 values, expected 80"},
};

static op_case find_case(const ptk_op *op, const char *purpose)
{
    const case_list *cases = find_cases(op);
    for (int index = 0; index < cases->count; index++)
        if (strcmp(cases->listed(index).purpose, purpose) == 0)
            return cases->listed(index);
    test_fail("%s has no case \"%s\"", op->name, purpose);
}

static void a_wrong_shape_is_named(void **state)
{
    (void)state;
    for (const misfit *m = MISFITS; m < MISFITS + PTK_COUNT(MISFITS); m++) {
        const op_case spec = find_case(m->op, m->purpose);
        ptk_call call = describe_call(&spec, CAPACITY, true);
        ptk_shape *shape = &call.in[m->input].shape;
        *shape = m->rows ? ptk_matrix(shape->type, m->rows, m->cols) : (ptk_shape){0};
        assert_fails(m->op->infer(&call), PTK_ERR_ARGUMENT, m->message);
    }
}

static void a_size_of_zero_is_refused(void **state)
{
    (void)state;
    const struct {
        const ptk_op *op;
        const char *message;
    } sized[] = {
        {&ptk_op_attention, "0 heads"},
        {&ptk_op_signed_argmax, "0 digits in base 0 make no int32 key"},
        {&ptk_op_segment_sort, "0 digits in base 0 make no int32 key"},
        {&ptk_op_bin_attention, "bin_size and heads must be at least 1"},
        {&ptk_op_bin_adjacency, "bin_size must be at least 1"},
        {&ptk_op_edges, "the widths are 0, 0 and 0"},
        {&ptk_op_convolution, "axis 0 needs 1 to 7 taps"},
        {&ptk_op_pixel_spread, "no pixels"},
        {&ptk_op_segment_flatten, "at least one slot"},
    };
    for (int i = 0; i < PTK_COUNT(sized); i++) {
        op_case spec = find_cases(sized[i].op)->listed(0);
        memset(spec.attributes, 0, sizeof spec.attributes);
        ptk_call call = describe_call(&spec, CAPACITY, true);
        assert_fails(spec.op->infer(&call), PTK_ERR_ARGUMENT, sized[i].message);
    }
}

static void dropout_must_keep_something(void **state)
{
    (void)state;
    const float rates[] = {1.0f, -0.1f, NAN};
    for (int i = 0; i < PTK_COUNT(rates); i++) {
        const op_case spec = find_cases(&ptk_op_dropout)->listed(0);
        ptk_call call = describe_call(&spec, CAPACITY, true);
        call.attributes = &(ptk_dropout_attributes){.rate = rates[i]};
        assert_fails(ptk_op_dropout.infer(&call), PTK_ERR_ARGUMENT, "expected at least 0 and below 1");
    }
}

static void check_refused(const op_case *spec, int input, ptk_shape shape, const char *flaw)
{
    ptk_call call = describe_call(spec, CAPACITY, true);
    call.in[input].shape = shape;
    if (spec->op->infer(&call) != PTK_ERR_ARGUMENT)
        test_fail("%s, %s: input %d is accepted %s", spec->op->name, spec->purpose, input, flaw);
}

static void every_operator_refuses_missing_rows_and_wrong_types(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++) {
        const case_list *cases = find_cases(OPERATORS[i]);
        for (int index = 0; index < cases->count; index++) {
            const op_case spec = cases->listed(index);
            const ptk_call call = infer_call(&spec, CAPACITY, true);
            check_refused(&spec, 1, (ptk_shape){0}, "when left out");
            for (int input = 1; input < PTK_MAX_INPUTS; input++) {
                ptk_shape shape = call.in[input].shape;
                shape.type = shape.type == PTK_I32 ? PTK_F32 : PTK_I32;
                if (shape.rank)
                    check_refused(&spec, input, shape, "with integers and floats exchanged");
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_shape_is_named),
        cmocka_unit_test(a_size_of_zero_is_refused),
        cmocka_unit_test(dropout_must_keep_something),
        cmocka_unit_test(every_operator_refuses_missing_rows_and_wrong_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
