#include "ops/convolution/convolution.h"
#include "base/arithmetic.h"
#include "conformance/reference/reference.h"
#include "ops/pixels/pixels.h"
#include "support/testing.h"

enum { X = 1, WEIGHT };

/* A convolution goes from the fine image to the coarse one, and its transpose the other way. */
typedef struct layer {
    const reference_call *call;
    const ptk_convolution_attributes *attributes;
    bool is_depthwise;
    int32_t fine[PTK_AXES], coarse[PTK_AXES], padding[PTK_AXES];
    int64_t taps, inputs, outputs;
} layer;

static layer open_layer(const reference_call *call, bool is_depthwise)
{
    const ptk_convolution_attributes *own = call->attributes;
    layer l = {call, own, is_depthwise, .taps = ptk_count_pixels(own->taps)};
    for (int axis = 0; axis < PTK_AXES; axis++) {
        const int32_t extent = own->extents[axis], stride = own->strides[axis];
        const int32_t reach = own->dilations[axis] * (own->taps[axis] - 1);
        l.padding[axis] = own->has_halo[axis] ? 0 : reach / 2;
        l.fine[axis] = own->is_transposed ? extent * stride : extent;
        l.coarse[axis] = own->is_transposed ? extent : (extent - 1 - (own->has_halo[axis] ? reach : 0)) / stride + 1;
    }
    l.inputs = call->in[X].cols / ptk_count_pixels(own->extents);
    l.outputs = is_depthwise ? l.inputs : call->in[WEIGHT].rows * call->in[WEIGHT].cols / l.taps / l.inputs;
    assert_int_equal(call->out->cols, ptk_count_pixels(own->is_transposed ? l.fine : l.coarse) * l.outputs);
    return l;
}

/* -1 on the padding. */
static int64_t find_fine_pixel(const layer *l, int64_t coarse, int64_t tap)
{
    const ptk_convolution_attributes *own = l->attributes;
    int64_t found = 0, step = 1;
    for (int axis = PTK_AXES - 1; axis >= 0;
         coarse /= l->coarse[axis], tap /= own->taps[axis], step *= l->fine[axis--]) {
        const int64_t at = coarse % l->coarse[axis] * own->strides[axis] +
                           tap % own->taps[axis] * own->dilations[axis] - l->padding[axis];
        if (at < 0 || at >= l->fine[axis])
            return -1;
        found += at * step;
    }
    return found;
}

static int64_t find_weight(const layer *l, int64_t tap, int64_t input, int64_t output)
{
    if (l->is_depthwise)
        return l->attributes->has_taps_first ? tap * l->outputs + output : output * l->taps + tap;
    if (l->attributes->has_taps_first)
        return (tap * l->inputs + input) * l->outputs + output;
    return (l->attributes->is_transposed ? input * l->outputs + output : output * l->inputs + input) * l->taps + tap;
}

static real *list_operands(const reference_call *call, const tensor *t)
{
    const ptk_dtype type = call->in[X].type;
    real *operands = new_reals(t->rows * t->cols);
    for (int64_t i = 0; i < t->rows * t->cols; i++)
        operands[i] = stored_operand(call, type, stored_as(type, t->values[i]));
    return operands;
}

/* Goes through all products x weight that are added to y. It gives them to `y`, or else differentiates them. */
static void visit_products(const layer *l, sum *y)
{
    const reference_call *call = l->call;
    real *x = list_operands(call, &call->in[X]), *weight = list_operands(call, &call->in[WEIGHT]);
    real *dy = y ? NULL : list_operands(call, &call->dy);
    const int64_t pixels = ptk_count_pixels(l->coarse), feeders = l->is_depthwise ? 1 : l->inputs;
    for (int64_t pair = 0; pair < call->in[X].rows * pixels * l->taps; pair++) {
        const int64_t tap = pair % l->taps, coarse = pair / l->taps % pixels, row = pair / l->taps / pixels;
        const int64_t fine = find_fine_pixel(l, coarse, tap);
        const bool goes_up = l->attributes->is_transposed;
        for (int64_t link = 0; fine >= 0 && link < feeders * l->outputs; link++) {
            const int64_t output = link / feeders, input = l->is_depthwise ? output : link % feeders;
            const int64_t from = place_of(&call->in[X], row, (goes_up ? coarse : fine) * l->inputs + input);
            const int64_t to = place_of(call->out, row, (goes_up ? fine : coarse) * l->outputs + output);
            const int64_t by = find_weight(l, tap, input, output);
            if (y) {
                add(&y[to], times(x[from], weight[by]));
            } else {
                add(&call->in[X].gradient[from], times(dy[to], weight[by]));
                add(&call->in[WEIGHT].gradient[by], times(dy[to], x[from]));
            }
        }
    }
    free(x);
    free(weight);
    free(dy);
}

static void forward(const reference_call *call, bool is_depthwise)
{
    const layer l = open_layer(call, is_depthwise);
    const tensor *y = call->out;
    sum *sums = calloc((size_t)(y->rows * y->cols + 1), sizeof *sums);
    assert_non_null(sums);
    visit_products(&l, sums);
    for (int64_t i = 0; i < y->rows * y->cols; i++)
        put(y, i / y->cols, i % y->cols, total(sums[i]));
    free(sums);
}

static void forward_dense(const reference_call *call)
{
    forward(call, false);
}

static void backward_dense(const reference_call *call)
{
    const layer l = open_layer(call, false);
    visit_products(&l, NULL);
}

static void forward_depthwise(const reference_call *call)
{
    forward(call, true);
}

static void backward_depthwise(const reference_call *call)
{
    const layer l = open_layer(call, true);
    visit_products(&l, NULL);
}

const reference reference_convolution = {forward_dense, backward_dense};
const reference reference_depthwise = {forward_depthwise, backward_depthwise};

/* stored_as gives the middle of what rounding could give, which differs between equal sums. */
static real round_and_keep_ties(ptk_dtype type, real x)
{
    const real stored = stored_as(type, x);
    const double nearest = stored_as(type, exact(x.value)).value;
    return (real){nearest, stored.error + fabs(stored.value - nearest)};
}

/* The two operators in turn. Cases must leave no maximum to rounding. */
static void convolve_and_pool(const reference_call *call, bool is_backward)
{
    const ptk_convolution_attributes *own = call->attributes;
    const tensor *y = call->out;
    const int64_t count = 8 * y->rows * y->cols;
    const tensor whole = {PTK_F32, y->rows, 8 * y->cols, new_reals(count),
                          .gradient = calloc((size_t)count + 1, sizeof(sum))};
    ptk_pixel_attributes larger = {0};
    for (int axis = 0; axis < PTK_AXES; axis++)
        larger.extents[axis] = own->extents[axis] - (own->has_halo[axis] ? own->taps[axis] - 1 : 0);
    reference_call first = *call, second = *call;
    first.out[0] = first.dy = second.in[X] = whole;
    second.attributes = &larger;
    forward_dense(&first);
    for (int64_t i = 0; i < count; i++)
        whole.values[i] = round_and_keep_ties(y->type, whole.values[i]);
    (is_backward ? find_reference(&ptk_op_max_pool)->backward : find_reference(&ptk_op_max_pool)->forward)(&second);
    for (int64_t i = 0; i < count; i++)
        whole.values[i] = total(whole.gradient[i]);
    if (is_backward)
        backward_dense(&first);
    free(whole.values);
    free(whole.gradient);
}

static void forward_pooled(const reference_call *call)
{
    convolve_and_pool(call, false);
}

static void backward_pooled(const reference_call *call)
{
    convolve_and_pool(call, true);
}

const reference reference_pooled_convolution = {forward_pooled, backward_pooled};
