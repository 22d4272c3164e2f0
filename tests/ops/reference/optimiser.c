#include "ops/optimiser/optimiser.h"
#include "conformance/reference/reference.h"

enum { GRADIENTS = PTK_STEP_GRADIENTS, HYPER, TENSORS };
enum { WEIGHTS = PTK_STEP_WEIGHTS, FIRST, SECOND };

static real hyper(const reference_call *call, int setting)
{
    return at(&call->in[HYPER], setting, 0);
}

/* The outputs hold the old state, so a skipped step has nothing to do. */
static bool is_skipped(const reference_call *call)
{
    return hyper(call, PTK_HYPER_UNSCALE).value == 0.0;
}

/* The scale is a power of 2, so this is exact. */
static real unscaled(const reference_call *call, real x)
{
    const double factor = hyper(call, PTK_HYPER_UNSCALE).value;
    return (real){factor * x.value, factor * x.error};
}

static real gradient_at(const reference_call *call, int64_t i)
{
    return unscaled(call, at(&call->in[GRADIENTS], i, 0));
}

static real with_decay(const reference_call *call, int64_t i, real direction)
{
    return plus(direction, times(hyper(call, PTK_HYPER_DECAY), at(&call->out[WEIGHTS], i, 0)));
}

static void descend(const reference_call *call, int64_t i, real direction)
{
    const tensor *weights = &call->out[WEIGHTS];
    put(weights, i, 0, minus(at(weights, i, 0), times(hyper(call, PTK_HYPER_RATE), direction)));
}

static void sgd(const reference_call *call)
{
    if (is_skipped(call))
        return;
    FOR_ROWS (call, chunk, i)
        descend(call, i, with_decay(call, i, gradient_at(call, i)));
}

const reference reference_sgd = {.forward = sgd};

static void momentum(const reference_call *call)
{
    if (is_skipped(call))
        return;
    const tensor *weights = &call->out[WEIGHTS], *velocities = &call->out[FIRST];
    FOR_ROWS (call, chunk, i) {
        const real kept = times(minus(exact(1.0), hyper(call, PTK_HYPER_FIRST_SHARE)), at(velocities, i, 0));
        put(velocities, i, 0,
            minus(kept, times(hyper(call, PTK_HYPER_RATE), with_decay(call, i, gradient_at(call, i)))));
        put(weights, i, 0, plus(at(weights, i, 0), at(velocities, i, 0)));
    }
}

const reference reference_momentum = {.forward = momentum};

/* moment = beta moment + (1 - beta) sample, where `share` is 1 - beta. */
static real update_moment(const tensor *moments, int64_t i, real share, real sample)
{
    sum terms = {0};
    add(&terms, at(moments, i, 0));
    add(&terms, negative(times(share, at(moments, i, 0))));
    add(&terms, times(share, sample));
    put(moments, i, 0, total(terms));
    return total(terms);
}

/* Updates both moments, and gives the direction of the step. */
static real plain_direction(const reference_call *call, int64_t i, real gradient)
{
    const real first = update_moment(&call->out[FIRST], i, hyper(call, PTK_HYPER_FIRST_SHARE), gradient);
    const real second = update_moment(&call->out[SECOND], i, hyper(call, PTK_HYPER_SECOND_SHARE), square(gradient));
    const real mean = times(first, hyper(call, PTK_HYPER_FIRST_CORRECTION));
    const real deviation = root(times(second, hyper(call, PTK_HYPER_SECOND_CORRECTION)));
    return over(mean, plus(deviation, hyper(call, PTK_HYPER_EPSILON)));
}

static real adam_direction(const reference_call *call, int64_t i, real gradient)
{
    return with_decay(call, i, plain_direction(call, i, gradient));
}

static void adam(const reference_call *call)
{
    if (is_skipped(call))
        return;
    FOR_ROWS (call, chunk, i)
        descend(call, i, plain_direction(call, i, with_decay(call, i, gradient_at(call, i))));
}

const reference reference_adam = {.forward = adam};

static void adamw(const reference_call *call)
{
    if (is_skipped(call))
        return;
    FOR_ROWS (call, chunk, i)
        descend(call, i, adam_direction(call, i, gradient_at(call, i)));
}

const reference reference_adamw = {.forward = adamw};

static real norm_of(const real *values, int64_t begin, int64_t end)
{
    sum squares = {0};
    for (int64_t i = begin; i < end; i++)
        add(&squares, square(values[i]));
    return root(total(squares));
}

static void lamb(const reference_call *call)
{
    if (is_skipped(call))
        return;
    const tensor *gradients = &call->in[GRADIENTS], *tensors = &call->in[TENSORS];
    const real clip = clamped(unscaled(call, norm_of(gradients->values, 0, gradients->rows)), 1.0, INFINITY);
    real *directions = new_reals(gradients->rows);
    FOR_ROWS (call, chunk, i)
        directions[i] = adam_direction(call, i, over(gradient_at(call, i), clip));

    for (int64_t t = 0; t + 1 < tensors->rows; t++) {
        const int64_t begin = call->offsets[index_at(tensors, t, 0)], end = call->offsets[index_at(tensors, t + 1, 0)];
        const real weight = norm_of(call->out[WEIGHTS].values, begin, end), direction = norm_of(directions, begin, end);
        const bool is_plain =
            weight.value == 0.0 || direction.value == 0.0 || hyper(call, PTK_HYPER_DECAY).value == 0.0;
        const real trust = is_plain ? exact(1.0) : over(weight, direction);
        for (int64_t i = begin; i < end; i++)
            descend(call, i, times(trust, directions[i]));
    }
    free(directions);
}

const reference reference_lamb = {.forward = lamb};

/* Moves a moment of the constant 1, whose inverse is the correction of the real one. */
static void correct(const reference_call *call, int64_t row, int mass, int share, int correction)
{
    const tensor *scaler = &call->out[PTK_SCALING_SCALER], *settings = &call->out[PTK_SCALING_HYPER];
    const real old = at(scaler, row, mass);
    put(scaler, row, mass, plus(old, times(at(settings, row, share), minus(exact(1.0), old))));
    put(settings, row, correction, over(exact(1.0), at(scaler, row, mass)));
}

static void loss_scale(const reference_call *call)
{
    const tensor *scaler = &call->out[PTK_SCALING_SCALER];
    FOR_ROWS (call, segment, row) {
        const bool is_good = isfinite(at(&call->in[PTK_SCALING_SQUARED_NORM], row, 0).value);
        const double scale = at(scaler, row, PTK_SCALER_SCALE).value;
        const int64_t run = is_good ? index_at(scaler, row, PTK_SCALER_GOOD_STEPS) + 1 : 0;
        const int64_t period =
            index_at(scaler, row, PTK_SCALER_SKIPPED_STEPS) ? PTK_SCALER_GROWTH_STEPS : PTK_SCALER_FIRST_GROWTH_STEPS;
        const double factor = !is_good ? 0.5 : run == period ? 2.0 : 1.0;
        put(scaler, row, PTK_SCALER_SCALE, exact(fmin(factor * scale, PTK_SCALER_LARGEST)));
        put(scaler, row, PTK_SCALER_GOOD_STEPS, exact((double)(run % period)));
        put(scaler, row, PTK_SCALER_SKIPPED_STEPS, exact(at(scaler, row, PTK_SCALER_SKIPPED_STEPS).value + !is_good));
        put(&call->out[PTK_SCALING_HYPER], row, PTK_HYPER_UNSCALE, exact(is_good / scale));
        if (is_good) {
            correct(call, row, PTK_SCALER_FIRST_MASS, PTK_HYPER_FIRST_SHARE, PTK_HYPER_FIRST_CORRECTION);
            correct(call, row, PTK_SCALER_SECOND_MASS, PTK_HYPER_SECOND_SHARE, PTK_HYPER_SECOND_CORRECTION);
        }
    }
}

const reference reference_loss_scale = {.forward = loss_scale};
