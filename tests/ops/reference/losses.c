#include "ops/losses/losses.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { LOGITS = 1, LABELS, SCALE };

static real log_sum_of_row(const tensor *logits, int64_t row)
{
    return log_sum_exp(logits->values + place_of(logits, row, 0), logits->cols);
}

static void forward(const reference_call *call)
{
    const tensor *logits = &call->in[LOGITS];
    FOR_ROWS (call, segment, row) {
        const real own = at(logits, row, index_at(&call->in[LABELS], row, 0));
        put(call->out, row, 0, times(at(&call->in[SCALE], 0, 0), minus(log_sum_of_row(logits, row), own)));
    }
}

static void backward(const reference_call *call)
{
    const tensor *logits = &call->in[LOGITS];
    FOR_ROWS (call, segment, row) {
        const real factor = times(at(&call->in[SCALE], 0, 0), at(&call->dy, row, 0));
        for (int64_t c = 0; c < logits->cols; c++) {
            const real share = exponential(minus(at(logits, row, c), log_sum_of_row(logits, row)));
            add_gradient(logits, row, c, times(factor, minus(share, exact(c == index_at(&call->in[LABELS], row, 0)))));
        }
    }
}

const reference reference_cross_entropy = {forward, backward};

enum { CLASS_WEIGHTS = SCALE + 1, PART_PIXELS = 256 };

static real weigh_pixel(const reference_call *call, int64_t row, int64_t pixel)
{
    return times(at(&call->in[SCALE], 0, 0), at(&call->in[CLASS_WEIGHTS], 0, index_at(&call->in[LABELS], row, pixel)));
}

static void forward_pixels(const reference_call *call)
{
    const tensor *labels = &call->in[LABELS], *confusion = &call->out[1];
    const int64_t classes = call->in[CLASS_WEIGHTS].cols;
    for (int64_t i = 0; i < confusion->rows * confusion->cols; i++)
        confusion->values[i] = exact(0.0);
    FOR_ROWS (call, segment, row) {
        sum terms = {0};
        for (int64_t pixel = 0; pixel < labels->cols; pixel++) {
            const real *logits = call->in[LOGITS].values + place_of(&call->in[LOGITS], row, pixel * classes);
            const int64_t label = index_at(labels, row, pixel), part = pixel / PART_PIXELS;
            int64_t guess = 0;
            for (int64_t c = 1; c < classes; c++)
                guess = logits[c].value > logits[guess].value ? c : guess;
            confusion->values[place_of(confusion, row, (part * classes + label) * classes + guess)].value++;
            terms = pixel % PART_PIXELS ? terms : (sum){0};
            add(&terms, times(weigh_pixel(call, row, pixel), minus(log_sum_exp(logits, classes), logits[label])));
            put(call->out, row, part, total(terms));
        }
    }
}

static void backward_pixels(const reference_call *call)
{
    const int64_t classes = call->in[CLASS_WEIGHTS].cols;
    FOR_ROWS (call, segment, row) {
        for (int64_t col = 0; col < call->in[LOGITS].cols; col++) {
            const int64_t pixel = col / classes, label = index_at(&call->in[LABELS], row, pixel);
            const real *logits = call->in[LOGITS].values + place_of(&call->in[LOGITS], row, pixel * classes);
            const real share = exponential(minus(logits[col % classes], log_sum_exp(logits, classes)));
            const real factor = times(weigh_pixel(call, row, pixel), at(&call->dy, row, pixel / PART_PIXELS));
            add_gradient(&call->in[LOGITS], row, col, times(factor, minus(share, exact(col % classes == label))));
        }
    }
}

const reference reference_pixel_entropy = {forward_pixels, backward_pixels};

enum { Z = 1, TARGETS };

static real bound_of(const reference_call *call)
{
    return exact(((const ptk_squared_error_attributes *)call->attributes)->bound);
}

/* OpenCL allows it 5 units in the last place. */
static real tangent_at(const reference_call *call, int64_t row, int64_t col)
{
    return inexact(tanh(at(&call->in[Z], row, col).value), 0.0, 5.0);
}

static real miss_at(const reference_call *call, int64_t row, int64_t col)
{
    return minus(times(bound_of(call), tangent_at(call, row, col)), at(&call->in[TARGETS], row, col));
}

static void forward_error(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        sum squares = {0};
        for (int64_t col = 0; col < call->in[Z].cols; col++) {
            put(&call->out[1], row, col, times(bound_of(call), tangent_at(call, row, col)));
            add(&squares, square(miss_at(call, row, col)));
        }
        put(call->out, row, 0, times(at(&call->in[SCALE], 0, 0), total(squares)));
    }
}

static void backward_error(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const real factor = times(exact(2.0), times(at(&call->in[SCALE], 0, 0), at(&call->dy, row, 0)));
        for (int64_t col = 0; col < call->in[Z].cols; col++) {
            const real slope = times(bound_of(call), one_minus(square(tangent_at(call, row, col))));
            add_gradient(&call->in[Z], row, col, times(factor, times(miss_at(call, row, col), slope)));
        }
    }
}

const reference reference_squared_error = {forward_error, backward_error};

enum { LOSSES = 1, WEIGHTS };

static real penalty_factor(const reference_call *call)
{
    return times(exact(((const ptk_penalty_attributes *)call->attributes)->factor), at(&call->in[SCALE], 0, 0));
}

static void forward_penalty(const reference_call *call)
{
    sum squares = {0};
    for (int64_t w = 0; w < call->in[WEIGHTS].cols; w++)
        add(&squares, square(at(&call->in[WEIGHTS], 0, w)));
    FOR_ROWS (call, segment, row)
        put(call->out, row, 0, plus(at(&call->in[LOSSES], row, 0), times(penalty_factor(call), total(squares))));
}

static void backward_penalty(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const real dy = at(&call->dy, row, 0), factor = times(exact(2.0), times(penalty_factor(call), dy));
        add_gradient(&call->in[LOSSES], row, 0, dy);
        for (int64_t w = 0; w < call->in[WEIGHTS].cols; w++)
            add_gradient(&call->in[WEIGHTS], 0, w, times(factor, at(&call->in[WEIGHTS], 0, w)));
    }
}

const reference reference_weight_penalty = {forward_penalty, backward_penalty};
