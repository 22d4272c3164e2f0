#pragma once

#include "ops/activation.h"
#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_LINEAR_KERNELS(X)                      \
    X(linear_forward, 8, ptk_linear_args)          \
    X(linear_int8, 7, ptk_linear_args)             \
    X(activation_backward, 4, ptk_activation_args) \
    X(linear_backward_input, 5, ptk_linear_args)   \
    X(linear_backward_weight, 5, ptk_linear_args)

enum { PTK_LINEAR_X = 1, PTK_LINEAR_WEIGHT, PTK_LINEAR_BIAS, PTK_LINEAR_RESIDUAL, PTK_LINEAR_GAINS };

typedef struct ptk_linear_args {
    ptk_rows rows;
    int64_t inputs, outputs; /* of one group */
    int64_t groups;
    int64_t x_cols, y_cols;
    int32_t by_segment, transposed, activation;
    int32_t x_type, y_type; /* products take operands of x_type */
    int32_t accumulate;
} ptk_linear_args;

typedef struct ptk_activation_args {
    ptk_rows rows;
    int64_t cols;
    int32_t type;
    int32_t activation; /* PTK_IDENTITY: the saved tensor is the slope itself, not the output */
} ptk_activation_args;

/* `rounded` is optional: the same weights, already in the type of x. */
PTK_FUNCTION float ptk_linear_weight(PTK_IN(float, weight), PTK_IN(void, rounded), ptk_linear_args a, ptk_index group,
                                     ptk_index output, ptk_index input)
{
    const ptk_index within = a.transposed ? input * a.outputs + output : output * a.inputs + input;
    const ptk_index at = group * a.inputs * a.outputs + within;
    return rounded ? ptk_load(rounded, a.x_type, at) : ptk_round_to(a.x_type, weight[at]);
}

/* Item i is an entry of y. */
PTK_KERNEL(linear_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, weight), PTK_IN(float, bias),
           PTK_IN(void, residual), PTK_OUT(void, y), PTK_OUT(void, slope), PTK_IN(void, rounded_weight),
           ptk_linear_args a)
{
    const ptk_index row = i / a.y_cols, block = i % a.y_cols / a.outputs, output = i % a.outputs;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : block;
    float z = 0.0f;
    if (group < a.groups) {
        for (ptk_index k = 0; k < a.inputs; k++)
            z += ptk_load(x, a.x_type, row * a.x_cols + block * a.inputs + k) *
                 ptk_linear_weight(weight, rounded_weight, a, group, output, k);
        if (bias)
            z += bias[group * a.outputs + output];
    }
    const float value = ptk_activate(a.activation, z);
    if (slope)
        ptk_store(slope, a.y_type, i, ptk_slope(a.activation, z, value));
    ptk_store(y, a.y_type, i, residual ? value + ptk_load(residual, a.y_type, i) : value);
}

/* dz, the gradient before the activation. Item i is one of its entries. */
PTK_KERNEL(activation_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, saved), PTK_IN(void, dy), PTK_OUT(void, dz),
           ptk_activation_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const float value = ptk_load(saved, a.type, i);
    const float slope = a.activation == PTK_IDENTITY ? value : ptk_slope_from_output(a.activation, value);
    ptk_store(dz, a.type, i, ptk_load(dy, a.type, i) * slope);
}

/* Item i is an entry of dx. */
PTK_KERNEL(linear_backward_input, i, PTK_IN(int32_t, offsets), PTK_IN(void, dz), PTK_IN(float, weight),
           PTK_OUT(void, dx), PTK_IN(void, rounded_weight), ptk_linear_args a)
{
    const ptk_index row = i / a.x_cols, block = i % a.x_cols / a.inputs, input = i % a.inputs;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : block;
    float sum = 0.0f;
    for (ptk_index n = 0; n < a.outputs && group < a.groups; n++)
        sum += ptk_round_to(a.x_type, ptk_load(dz, a.y_type, row * a.y_cols + block * a.outputs + n)) *
               ptk_linear_weight(weight, rounded_weight, a, group, n, input);
    ptk_put(dx, a.x_type, i, sum, PTK_ACCUMULATES(a, PTK_LINEAR_X));
}

/* The items are the entries of dweight, then those of dbias. */
PTK_KERNEL(linear_backward_weight, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(void, dz),
           PTK_OUT(float, dweight), PTK_OUT(float, dbias), ptk_linear_args a)
{
    const ptk_index size = a.inputs * a.outputs, bias_entry = i - a.groups * size;
    const ptk_index group = bias_entry < 0 ? i / size : bias_entry / a.outputs, block = a.by_segment ? 0 : group;
    const ptk_span span = ptk_group_span(offsets, a.rows, a.by_segment, group);
    float sum = 0.0f;
    if (bias_entry >= 0) {
        for (ptk_index row = span.begin; row < span.end; row++)
            sum += ptk_load(dz, a.y_type, row * a.y_cols + block * a.outputs + bias_entry % a.outputs);
        ptk_put(dbias, PTK_F32, bias_entry, sum, PTK_ACCUMULATES(a, PTK_LINEAR_BIAS));
        return;
    }
    const ptk_index output = a.transposed ? i % a.outputs : i % size / a.inputs;
    const ptk_index input = a.transposed ? i % size / a.outputs : i % a.inputs;
    for (ptk_index row = span.begin; row < span.end; row++)
        sum += ptk_round_to(a.x_type, ptk_load(dz, a.y_type, row * a.y_cols + block * a.outputs + output)) *
               ptk_load(x, a.x_type, row * a.x_cols + block * a.inputs + input);
    ptk_put(dweight, PTK_F32, i, sum, PTK_ACCUMULATES(a, PTK_LINEAR_WEIGHT));
}

#define PTK_INT8_TOP 127.0f

/* To nearest even, and within int8. */
PTK_FUNCTION float ptk_to_int8(float value)
{
    const float lowest = -PTK_INT8_TOP - 1.0f, no_fraction = 12582912.0f;
    return ((value < PTK_INT8_TOP ? (value > lowest ? value : lowest) : PTK_INT8_TOP) + no_fraction) - no_fraction;
}

/* The largest of one output's weights over their inputs' gains. Its own weights are `step` apart. */
PTK_FUNCTION float ptk_find_top_weight(PTK_IN(float, own), ptk_index step, PTK_IN(float, gains), ptk_index inputs)
{
    float top = 0.0f;
    for (ptk_index k = 0; k < inputs; k++)
        top = ptk_max_float(top, ptk_abs(own[k * step] / gains[k]));
    return top;
}

PTK_FUNCTION float ptk_weight_to_int8(float weight, float gain, float top)
{
    return top > 0.0f ? ptk_to_int8(weight / gain / top * PTK_INT8_TOP) : 0.0f;
}

/* Item i is an entry of y. */
PTK_KERNEL(linear_int8, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, weight), PTK_IN(float, bias),
           PTK_IN(void, residual), PTK_IN(float, gains), PTK_OUT(void, y), ptk_linear_args a)
{
    const ptk_index row = i / a.outputs, output = i % a.outputs, step = a.transposed ? a.outputs : 1;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : 0;
    float z = 0.0f;
    if (group < a.groups) {
        PTK_IN(float, own) = weight + group * a.inputs * a.outputs + (a.transposed ? output : output * a.inputs);
        const float top = ptk_find_top_weight(own, step, gains, a.inputs);
        for (ptk_index k = 0; k < a.inputs; k++) {
            const float value = ptk_load(x, a.x_type, row * a.inputs + k) * gains[k];
            z += ptk_to_int8(value) * ptk_weight_to_int8(own[k * step], gains[k], top) + 0.0f * value;
        }
        z = z * (top / PTK_INT8_TOP) + (bias ? bias[group * a.outputs + output] : 0.0f);
    }
    ptk_store(y, a.y_type, i, ptk_activate(a.activation, z) + (residual ? ptk_load(residual, a.y_type, i) : 0.0f));
}
