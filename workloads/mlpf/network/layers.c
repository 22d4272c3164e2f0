#include "mlpf/network/layers.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "ops/attention/attention.h"
#include "ops/concat/concat.h"
#include "ops/dropout/dropout.h"
#include "ops/norm/norm.h"
#include "ops/permute/permute.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

scope ptk_within(scope s, const char *format, ...)
{
    size_t length = strlen(s.prefix);
    if (length > 0 && length + 1 < sizeof s.prefix)
        s.prefix[length++] = '.';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s.prefix + length, sizeof s.prefix - length, format, arguments);
    va_end(arguments);
    return s;
}

ptk_tensor *ptk_trace(scope s, ptk_tensor *tensor, const char *name_format, ...)
{
    if (!s.traced)
        return tensor;
    char name[PTK_NAME_SIZE];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);
    const ptk_permute_attributes widen = {.type = PTK_F32};
    ptk_tensor *copy = ptk_is_16_bit(tensor->shape.type)
                           ? PTK_APPLY(s.graph, ptk_op_permute, &widen, tensor->offsets, tensor)
                           : tensor;
    ptk_tensor_keep(copy, "%s", name);
    return tensor;
}

ptk_shape ptk_vector_shape(int64_t count)
{
    return (ptk_shape){PTK_F32, 1, {count}};
}

static ptk_tensor *declare(scope s, const char *name, ptk_parameter parameter)
{
    memcpy(parameter.name, ptk_within(s, "%s", name).prefix, sizeof parameter.name);
    if (s.by_type)
        return ptk_graph_stack(s.graph, &parameter, s.config->elemtypes.count);
    return ptk_graph_parameter(s.graph, &parameter);
}

ptk_tensor *ptk_weight(scope s, const char *name, ptk_shape shape, ptk_initialiser initialiser)
{
    return declare(s, name, (ptk_parameter){.shape = shape, .initialiser = initialiser});
}

ptk_tensor *ptk_frozen_weight(scope s, const char *name, ptk_shape shape)
{
    return declare(s, name, (ptk_parameter){.shape = shape, .initialiser = {PTK_INIT_NORMAL, 1}, .frozen = true});
}

ptk_initialiser ptk_dense_initialiser(int64_t inputs)
{
    return (ptk_initialiser){PTK_INIT_UNIFORM, 1 / sqrt((double)inputs)};
}

ptk_initialiser ptk_xavier(int64_t inputs, int64_t outputs)
{
    return (ptk_initialiser){PTK_INIT_UNIFORM, sqrt(6.0 / (double)(inputs + outputs))};
}

ptk_activation ptk_configured_activation(scope s)
{
    return PTK_ELU + s.config->activation;
}

/* Narrow results are the heads' own, and take little time. */
static bool suits_int8(scope s, const ptk_linear_attributes *attributes, const ptk_tensor *x, const ptk_tensor *weight)
{
    enum { LEAST_OUTPUTS = 32 };
    const int64_t weights = ptk_shape_count(&weight->shape) / ptk_max(1, attributes->groups);
    return s.config->is_int8 && x->shape.type == PTK_BF16 && x->offsets && weight->role == PTK_TENSOR_PARAMETER &&
           weights >= LEAST_OUTPUTS * ptk_shape_cols(&x->shape);
}

ptk_tensor *ptk_linear(scope s, ptk_linear_attributes attributes, ptk_tensor *x, ptk_tensor *weight, ptk_tensor *bias,
                       ptk_tensor *residual)
{
    if (!suits_int8(s, &attributes, x, weight))
        return PTK_APPLY(s.graph, ptk_op_linear, &attributes, x->offsets, x, weight, bias, residual);
    ptk_parameter gains = {.shape = ptk_vector_shape(ptk_shape_cols(&x->shape)), .frozen = true};
    snprintf(gains.name, sizeof gains.name, "gains/%d/%" PRId64, weight->parameter, weight->skip);
    return PTK_APPLY(s.graph, ptk_op_linear_int8, &attributes, x->offsets, x, weight, bias, residual,
                     ptk_graph_parameter(s.graph, &gains));
}

ptk_tensor *ptk_dense(scope s, ptk_tensor *x, int64_t outputs, dense_options options)
{
    const int64_t inputs = ptk_shape_cols(&x->shape);
    const ptk_initialiser uniform = ptk_dense_initialiser(inputs);
    ptk_tensor *weight = ptk_weight(s, "weight", ptk_matrix(PTK_F32, outputs, inputs), uniform);
    ptk_tensor *bias = options.no_bias ? NULL : ptk_weight(s, "bias", ptk_vector_shape(outputs), uniform);
    const ptk_dtype type = options.residual ? options.residual->shape.type : s.type;
    const ptk_linear_attributes attributes = {
        .groups = s.by_type ? s.config->elemtypes.count : 1,
        .by_segment = s.by_type,
        .activation = options.activation,
        .type = options.in_fp32 ? PTK_F32 : type,
    };
    return ptk_linear(s, attributes, x, weight, bias, options.residual);
}

ptk_tensor *ptk_layer_norm(scope s, ptk_tensor *x, float epsilon)
{
    const ptk_shape shape = ptk_vector_shape(ptk_shape_cols(&x->shape));
    ptk_tensor *gain = ptk_weight(s, "weight", shape, (ptk_initialiser){PTK_INIT_CONSTANT, 1});
    ptk_tensor *bias = ptk_weight(s, "bias", shape, (ptk_initialiser){PTK_INIT_CONSTANT, 0});
    const ptk_norm_attributes attributes = {
        .epsilon = epsilon, .centred = true, .by_segment = s.by_type, .type = s.type};
    return PTK_APPLY(s.graph, ptk_op_norm, &attributes, x->offsets, x, gain, bias);
}

ptk_tensor *ptk_rms_norm(scope s, ptk_tensor *x, int64_t heads)
{
    const ptk_shape shape = ptk_vector_shape(ptk_shape_cols(&x->shape) / heads);
    ptk_tensor *gain = ptk_weight(s, "weight", shape, (ptk_initialiser){PTK_INIT_CONSTANT, 1});
    const ptk_norm_attributes attributes = {.epsilon = PTK_GRAPH_NORM_EPSILON, .type = s.type, .heads = (int)heads};
    return PTK_APPLY(s.graph, ptk_op_norm, &attributes, x->offsets, x, gain);
}

ptk_tensor *ptk_project(scope s, ptk_tensor *x, ptk_tensor *weight, ptk_tensor *bias)
{
    return ptk_linear(s, (ptk_linear_attributes){.type = s.type}, x, weight, bias, NULL);
}

bool ptk_drops(scope s)
{
    return s.noise_keys && s.dropout > 0;
}

static ptk_dropout_attributes dropout_of(scope s)
{
    return (ptk_dropout_attributes){(float)s.dropout, (uint32_t)ptk_mix_text(0, s.prefix)};
}

static ptk_tensor *drop_and_add(scope s, ptk_tensor *x, ptk_tensor *residual)
{
    const ptk_dropout_attributes attributes = dropout_of(s);
    return PTK_APPLY(s.graph, ptk_op_dropout, &attributes, x->offsets, x, s.noise_keys, s.order, residual);
}

ptk_tensor *ptk_dropout(scope s, ptk_tensor *x)
{
    return ptk_drops(s) ? drop_and_add(s, x, NULL) : x;
}

/* Whichever operator comes last adds the residual. */
ptk_tensor *ptk_dense_with_dropout(scope s, const char *name, ptk_tensor *x, dense_options options)
{
    ptk_tensor *residual = options.residual;
    options.in_fp32 = residual->shape.type == PTK_F32;
    options.residual = ptk_drops(s) ? NULL : residual;
    ptk_tensor *y = ptk_dense(ptk_within(s, "%s", name), x, s.dim, options);
    return ptk_drops(s) ? drop_and_add(ptk_within(s, "dropout"), y, residual) : y;
}

ptk_tensor *ptk_mlp_hidden(scope s, ptk_tensor *x)
{
    const dense_options options = {.activation = ptk_configured_activation(s), .in_fp32 = x->shape.type == PTK_F32};
    ptk_tensor *hidden = ptk_dense(ptk_within(s, "0"), x, s.config->width, options);
    return ptk_dropout(ptk_within(s, "3"), ptk_layer_norm(ptk_within(s, "2"), hidden, PTK_LAYER_NORM_EPSILON));
}

ptk_tensor *ptk_mlp(scope s, ptk_tensor *x, int64_t outputs, dense_options last)
{
    return ptk_dense(ptk_within(s, "4"), ptk_mlp_hidden(s, x), outputs, last);
}

static ptk_tensor *unsort(scope s, ptk_tensor *sorted)
{
    return s.stays_sorted ? sorted : ptk_scatter(s, sorted, s.network->type_order, s.network->events);
}

/* Upstream computes every type's outputs for every element, and picks. Here each element meets only its own. */
ptk_tensor *ptk_pick_by_type(scope s, ptk_tensor *sorted, int64_t outputs, ptk_dtype type)
{
    const int types = s.config->elemtypes.count;
    const int64_t width = s.config->width;
    s.order = s.network->type_order;
    ptk_tensor *hidden = ptk_mlp_hidden(s, sorted);
    const ptk_initialiser uniform = ptk_dense_initialiser(width);
    ptk_tensor *weight = ptk_weight(s, "4.weight", ptk_matrix(PTK_F32, types * outputs, width), uniform);
    ptk_tensor *bias = ptk_weight(s, "4.bias", ptk_vector_shape(types * outputs), uniform);
    const ptk_linear_attributes attributes = {.groups = types, .by_segment = true, .type = type};
    return unsort(s, ptk_linear(s, attributes, hidden, weight, bias, NULL));
}

ptk_tensor *ptk_mlp_by_type(scope s, ptk_tensor *sorted, int64_t outputs, dense_options last)
{
    scope own = ptk_within(s, "#");
    own.by_type = true;
    own.order = s.network->type_order;
    return unsort(s, ptk_mlp(own, sorted, outputs, last));
}

ptk_tensor *ptk_feed_forward(scope s, const char *norm_name, const char *name, ptk_tensor *x)
{
    const ptk_activation activation = ptk_configured_activation(s);
    ptk_tensor *normed = ptk_layer_norm(ptk_within(s, "%s", norm_name), x, PTK_LAYER_NORM_EPSILON);
    ptk_tensor *hidden =
        ptk_dense(ptk_within(s, "%s.0", name), normed, s.config->width, (dense_options){.activation = activation});
    char last[PTK_NAME_SIZE];
    snprintf(last, sizeof last, "%s.2", name);
    return ptk_dense_with_dropout(s, last, hidden, (dense_options){.activation = activation, .residual = x});
}

static void declare_unused(scope s, ptk_shape weight, ptk_initialiser for_weight, ptk_initialiser for_bias)
{
    declare(s, "weight", (ptk_parameter){.shape = weight, .initialiser = for_weight, .frozen = true});
    declare(s, "bias",
            (ptk_parameter){.shape = ptk_vector_shape(weight.dims[0]), .initialiser = for_bias, .frozen = true});
}

void ptk_unused_feed_forward(scope s, const char *norm_name, const char *name)
{
    const int64_t width = s.config->width;
    const ptk_initialiser one = {PTK_INIT_CONSTANT, 1}, zero = {PTK_INIT_CONSTANT, 0};
    const ptk_initialiser first = ptk_dense_initialiser(s.dim), second = ptk_dense_initialiser(width);
    declare_unused(ptk_within(s, "%s", norm_name), ptk_vector_shape(s.dim), one, zero);
    declare_unused(ptk_within(s, "%s.0", name), ptk_matrix(PTK_F32, width, s.dim), first, first);
    declare_unused(ptk_within(s, "%s.2", name), ptk_matrix(PTK_F32, s.dim, width), second, second);
}

static attention_weights cut_in_three(scope s, const ptk_tensor *stacked, int64_t cols)
{
    const int64_t rows = s.dim;
    attention_weights parts;
    parts.query = ptk_graph_view(s.graph, stacked, 0, rows, cols);
    parts.key = ptk_graph_view(s.graph, stacked, rows * cols, rows, cols);
    parts.value = ptk_graph_view(s.graph, stacked, 2 * rows * cols, rows, cols);
    parts.key_and_value = ptk_graph_view(s.graph, stacked, rows * cols, 2 * rows, cols);
    return parts;
}

attention_maps ptk_attention_maps(scope s)
{
    const int64_t dim = s.dim;
    const ptk_tensor *weight =
        ptk_weight(s, "in_proj_weight", ptk_matrix(PTK_F32, 3 * dim, dim), ptk_xavier(dim, 3 * dim));
    const ptk_tensor *bias =
        ptk_weight(s, "in_proj_bias", ptk_vector_shape(3 * dim), (ptk_initialiser){PTK_INIT_CONSTANT, 0});
    attention_maps maps = {.weight = cut_in_three(s, weight, dim)};
    maps.bias = cut_in_three(s, bias, 1);
    return maps;
}

ptk_tensor *ptk_attend_within_segments(scope s, int64_t heads, ptk_tensor *q, ptk_tensor *kv, ptk_tensor *pad_kv)
{
    s.dropout = s.attention_dropout;
    const ptk_attention_attributes attributes = {(int)heads, dropout_of(s)};
    return PTK_APPLY(s.graph, ptk_op_attention, &attributes, q->offsets, q, kv, pad_kv,
                     pad_kv ? s.network->pad_counts : NULL, ptk_drops(s) ? s.noise_keys : NULL);
}

ptk_tensor *ptk_concat(scope s, ptk_tensor *left, ptk_tensor *right)
{
    return PTK_APPLY(s.graph, ptk_op_concat, NULL, left->offsets, left, right);
}

ptk_tensor *ptk_gather(scope s, ptk_tensor *x, ptk_tensor *order, ptk_tensor *offsets)
{
    const ptk_permute_attributes attributes = {.type = x->shape.type};
    return PTK_APPLY(s.graph, ptk_op_permute, &attributes, offsets, x, order);
}

ptk_tensor *ptk_scatter(scope s, ptk_tensor *x, ptk_tensor *order, ptk_tensor *offsets)
{
    const ptk_permute_attributes attributes = {.inverse = true, .type = x->shape.type};
    return PTK_APPLY(s.graph, ptk_op_permute, &attributes, offsets, x, order);
}
