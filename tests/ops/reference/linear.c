#include "ops/linear/linear.h"
#include "base/arithmetic.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { X = 1, WEIGHT, BIAS, RESIDUAL, GAINS };
enum { Y, SLOPE };

typedef struct layer {
    const reference_call *call;
    const ptk_linear_attributes *attributes;
    const tensor *x, *bias;
    tensor weight; /* rounded to the type of x */
    int64_t groups, inputs, outputs, y_cols;
} layer;

static layer open_layer(const reference_call *call)
{
    const ptk_linear_attributes *attributes = call->attributes;
    layer l = {call, attributes, &call->in[X], &call->in[BIAS], call->in[WEIGHT], ptk_max(1, attributes->groups), 0,
               0,    0};
    const int64_t blocks = attributes->by_segment ? 1 : l.groups, count = l.weight.rows * l.weight.cols;
    l.inputs = l.x->cols / blocks;
    l.outputs = count / l.groups / l.inputs;
    l.y_cols = blocks * l.outputs;
    l.weight.values = new_reals(count);
    for (int64_t i = 0; i < count; i++)
        l.weight.values[i] = stored_operand(call, l.x->type, stored_as(l.x->type, call->in[WEIGHT].values[i]));
    return l;
}

/* What one entry of y is made of. Past the last group that is nothing. */
typedef struct neuron {
    int64_t inputs, first_input;
    int64_t first_weight, weight_step, bias;
} neuron;

static neuron find_neuron(const layer *l, int64_t segment, int64_t col)
{
    const int64_t block = col / l->outputs, output = col % l->outputs;
    const int64_t group = l->attributes->by_segment ? segment : block, matrix = group * l->outputs * l->inputs;
    const bool transposed = l->attributes->transposed;
    return (neuron){
        .inputs = group < l->groups ? l->inputs : 0,
        .first_input = block * l->inputs,
        .first_weight = matrix + (transposed ? output : output * l->inputs),
        .weight_step = transposed ? l->outputs : 1,
        .bias = group * l->outputs + output,
    };
}

static real input_at(const layer *l, int64_t row, int64_t col)
{
    return stored_operand(l->call, l->x->type, at(l->x, row, col));
}

static real weigh_inputs(const layer *l, neuron n, int64_t row)
{
    sum z = {0};
    for (int64_t k = 0; k < n.inputs; k++)
        add(&z, times(input_at(l, row, n.first_input + k), l->weight.values[n.first_weight + k * n.weight_step]));
    if (n.inputs && l->bias->values)
        add(&z, at(l->bias, n.bias, 0));
    return total(z);
}

/* Where rounding decides, the error admits both. */
static real to_int8(real x)
{
    if (!isfinite(x.value))
        return exact(NAN);
    const real within = clamped(x, -128.0, 127.0);
    return (real){rint(within.value), rint(within.value + within.error) - rint(within.value - within.error)};
}

static real scaled_weight(const layer *l, neuron n, int64_t k)
{
    return over(l->call->in[WEIGHT].values[n.first_weight + k * n.weight_step], at(&l->call->in[GAINS], k, 0));
}

static real weigh_inputs_in_int8(const layer *l, neuron n, int64_t row)
{
    real top = exact(0.0);
    for (int64_t k = 0; k < n.inputs; k++) {
        const real weight = scaled_weight(l, n, k);
        top = (real){fmax(top.value, fabs(weight.value)), fmax(top.error, weight.error)};
    }
    const real step = over(top, exact(127.0));
    sum z = {0};
    for (int64_t k = 0; k < n.inputs && top.value > 0; k++)
        add(&z, times(to_int8(times(at(l->x, row, k), at(&l->call->in[GAINS], k, 0))),
                      to_int8(over(scaled_weight(l, n, k), step))));
    const real product = times(total(z), step);
    return n.inputs && l->bias->values ? plus(product, at(l->bias, n.bias, 0)) : product;
}

static void forward(const reference_call *call)
{
    const layer l = open_layer(call);
    const tensor *residual = &call->in[RESIDUAL];
    FOR_ROWS (call, segment, row) {
        for (int64_t col = 0; col < l.y_cols; col++) {
            const real z =
                (call->in[GAINS].values ? weigh_inputs_in_int8 : weigh_inputs)(&l, find_neuron(&l, segment, col), row);
            const real y = activated(l.attributes->activation, z);
            put(&call->out[Y], row, col, residual->values ? plus(y, at(residual, row, col)) : y);
            if (call->out[SLOPE].values)
                put(&call->out[SLOPE], row, col, slope_at(l.attributes->activation, z, l.attributes->type));
        }
    }
    free(l.weight.values);
}

static real gradient_before_activation(const layer *l, neuron n, int64_t row, real dy)
{
    const ptk_dtype type = l->attributes->type;
    if (l->attributes->activation == PTK_IDENTITY)
        return dy;
    const real slope = slope_at(l->attributes->activation, weigh_inputs(l, n, row), type);
    return perhaps_stored_as(type, times(dy, perhaps_stored_as(type, slope)));
}

static void backward(const reference_call *call)
{
    const layer l = open_layer(call);
    FOR_ROWS (call, segment, row) {
        for (int64_t col = 0; col < l.y_cols; col++) {
            const neuron n = find_neuron(&l, segment, col);
            const real dy = at(&call->dy, row, col), dz = gradient_before_activation(&l, n, row, dy);
            const real operand = stored_operand(call, l.x->type, stored_as(l.x->type, dz));
            add_gradient(&call->in[RESIDUAL], row, col, dy);
            if (n.inputs)
                add_gradient(l.bias, n.bias, 0, dz);
            for (int64_t k = 0; k < n.inputs; k++) {
                const int64_t weight = n.first_weight + k * n.weight_step;
                add_gradient(l.x, row, n.first_input + k, times(operand, l.weight.values[weight]));
                add(&l.weight.gradient[weight], times(operand, input_at(&l, row, n.first_input + k)));
            }
        }
    }
    free(l.weight.values);
}

const reference reference_linear = {forward, backward};
const reference reference_linear_int8 = {.forward = forward};
