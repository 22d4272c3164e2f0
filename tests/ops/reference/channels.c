#include "ops/channels/channels.h"
#include "base/arithmetic.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { X = 1, GAIN, BIAS, RESIDUAL, MOMENTS };
enum { Y, OWN_MOMENTS, UNBIASED };

typedef struct channel {
    const reference_call *call;
    int64_t number, channels, pixels; /* the last of all rows */
    real mean, squares, inverse_spread, gain;
} channel;

static bool is_batch_norm(const reference_call *call)
{
    return call->out[OWN_MOMENTS].values != NULL;
}

static int64_t place_in(const channel *c, int64_t pixel)
{
    return pixel * c->channels + c->number;
}

static real divided(real x, int64_t count)
{
    return over(x, exact((double)ptk_max(1, count)));
}

static channel open_channel(const reference_call *call, int64_t number)
{
    const ptk_channel_attributes *attributes = call->attributes;
    const tensor *x = &call->in[X], *given = &call->in[MOMENTS];
    const int64_t channels = call->in[BIAS].cols;
    channel c = {call, number, channels, x->rows * x->cols / channels, .inverse_spread = exact(1.0)};
    c.gain = call->in[GAIN].values ? at(&call->in[GAIN], 0, number) : exact(1.0);
    if (!is_batch_norm(call) && !given->values)
        return c;
    sum values = {0}, squares = {0};
    for (int64_t pixel = 0; pixel < c.pixels; pixel++)
        add(&values, x->values[place_in(&c, pixel)]);
    c.mean = given->values ? at(given, 0, number) : divided(total(values), c.pixels);
    for (int64_t pixel = 0; pixel < c.pixels; pixel++)
        add(&squares, square(minus(x->values[place_in(&c, pixel)], c.mean)));
    c.squares = total(squares);
    const real variance = given->values ? at(given, 1, number) : divided(c.squares, c.pixels);
    c.inverse_spread = over(exact(1.0), root(plus(variance, exact(attributes->epsilon))));
    return c;
}

static real normalised(const channel *c, int64_t pixel)
{
    return times(minus(c->call->in[X].values[place_in(c, pixel)], c->mean), c->inverse_spread);
}

static real rectified(const channel *c, int64_t pixel)
{
    const ptk_channel_attributes *attributes = c->call->attributes;
    const tensor *residual = &c->call->in[RESIDUAL];
    sum terms = {0};
    add(&terms, times(normalised(c, pixel), c->gain));
    add(&terms, at(&c->call->in[BIAS], 0, c->number));
    if (residual->values)
        add(&terms, residual->values[place_in(c, pixel)]);
    const real z = total(terms);
    return z.value > z.error ? z : plus(relu(z), times(exact(attributes->slope), clamped(z, -INFINITY, 0.0)));
}

static void forward(const reference_call *call)
{
    const tensor *y = &call->out[Y];
    for (int64_t number = 0; number < call->in[BIAS].cols; number++) {
        const channel c = open_channel(call, number);
        for (int64_t pixel = 0; pixel < c.pixels; pixel++)
            y->values[place_in(&c, pixel)] = stored_as(y->type, rectified(&c, pixel));
        for (int output = OWN_MOMENTS; output <= UNBIASED; output++) {
            put(&call->out[output], 0, number, c.mean);
            put(&call->out[output], 0, c.channels + number, divided(c.squares, c.pixels - (output == UNBIASED)));
        }
    }
}

/* A kernel may read the rectifier's side off the stored output. A 0 that ReLU gave is certain to within its underflow.
 */
static real gradient_before_rectifier(const channel *c, int64_t pixel)
{
    const double slope = ((const ptk_channel_attributes *)c->call->attributes)->slope;
    const real y = perhaps_stored_as(c->call->out[Y].type, rectified(c, pixel));
    const real side = y.value == 0.0 && y.error < 8 * UNDERFLOW_ERROR ? exact(0.0) : above(y, 0.0);
    const real factor = {side.value ? 1.0 : slope, side.error * fabs(1.0 - slope)};
    return times(c->call->dy.values[place_in(c, pixel)], factor);
}

/* With n the normalised value and g its gradient, dx = (g - mean(g) - n mean(g n)) / spread, if those are the batch's.
 */
static void differentiate_channel(const channel *c)
{
    const reference_call *call = c->call;
    const real factor = times(c->gain, c->inverse_spread);
    sum plain = {0}, projected = {0};
    for (int64_t pixel = 0; pixel < c->pixels; pixel++) {
        const real g = gradient_before_rectifier(c, pixel), weighted = times(g, normalised(c, pixel));
        add_gradient(&call->in[GAIN], 0, c->number, weighted);
        add_gradient(&call->in[BIAS], 0, c->number, g);
        add(&call->in[X].gradient[place_in(c, pixel)], times(g, factor));
        if (call->in[RESIDUAL].values)
            add(&call->in[RESIDUAL].gradient[place_in(c, pixel)], g);
        add(&plain, g);
        add(&projected, weighted);
    }
    const real shift = divided(total(plain), c->pixels), tilt = divided(total(projected), c->pixels);
    for (int64_t pixel = 0; pixel < c->pixels && is_batch_norm(call); pixel++)
        add(&call->in[X].gradient[place_in(c, pixel)],
            negative(times(plus(shift, times(normalised(c, pixel), tilt)), factor)));
}

static void backward(const reference_call *call)
{
    for (int64_t number = 0; number < call->in[BIAS].cols; number++) {
        const channel c = open_channel(call, number);
        differentiate_channel(&c);
    }
}

const reference reference_channel_map = {forward, backward};
const reference reference_batch_norm = {forward, backward};

static void update_mean(const reference_call *call)
{
    const real share = exact(((const ptk_running_attributes *)call->attributes)->share);
    FOR_ROWS (call, segment, row)
        for (int64_t c = 0; c < call->out->cols; c++)
            put(call->out, row, c,
                plus(times(one_minus(share), at(call->out, row, c)), times(share, at(&call->in[X], row, c))));
}

const reference reference_running_mean = {.forward = update_mean};
