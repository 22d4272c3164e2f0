#include "ops/segment/segment.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { X = 1, SHARED, WEIGHTS = SHARED };

static void sum_forward(const reference_call *call)
{
    for (int64_t segment = 0; segment < call->segments; segment++) {
        for (int64_t c = 0; c < call->in[X].cols; c++) {
            sum y = {0};
            for (int64_t row = call->offsets[segment]; row < call->offsets[segment + 1]; row++)
                add(&y, at(&call->in[X], row, c));
            put(call->out, segment, c, compensated_total(y));
        }
    }
}

static void sum_backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t c = 0; c < call->in[X].cols; c++)
            add_gradient(&call->in[X], row, c, at(&call->dy, segment, c));
}

const reference reference_segment_sum = {sum_forward, sum_backward};

static void add_forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t c = 0; c < call->in[X].cols; c++)
            put(call->out, row, c, plus(at(&call->in[X], row, c), at(&call->in[SHARED], segment, c)));
}

static void add_backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        for (int64_t c = 0; c < call->in[X].cols; c++) {
            add_gradient(&call->in[X], row, c, at(&call->dy, row, c));
            add_gradient(&call->in[SHARED], segment, c, at(&call->dy, row, c));
        }
    }
}

const reference reference_segment_add = {add_forward, add_backward};

static real softmax_scale(const reference_call *call)
{
    const ptk_softmax_attributes *attributes = call->attributes;
    return exact(attributes->scale);
}

static void softmax_forward(const reference_call *call)
{
    real *scores = new_reals(call->in[X].rows);
    for (int64_t segment = 0; segment < call->segments; segment++) {
        const int64_t first = call->offsets[segment], length = call->offsets[segment + 1] - first;
        for (int64_t c = 0; c < call->in[X].cols && length > 0; c++) {
            for (int64_t i = 0; i < length; i++)
                scores[i] = times(softmax_scale(call), at(&call->in[X], first + i, c));
            const real log_sum = log_sum_exp(scores, length);
            for (int64_t i = 0; i < length; i++)
                put(call->out, first + i, c, exponential(minus(scores[i], log_sum)));
        }
    }
    free(scores);
}

static void softmax_backward(const reference_call *call)
{
    const tensor *y = call->out, *dy = &call->dy;
    for (int64_t segment = 0; segment < call->segments; segment++) {
        for (int64_t c = 0; c < y->cols; c++) {
            sum mean = {0};
            for (int64_t row = call->offsets[segment]; row < call->offsets[segment + 1]; row++)
                add(&mean, times(at(y, row, c), at(dy, row, c)));
            for (int64_t row = call->offsets[segment]; row < call->offsets[segment + 1]; row++) {
                const real dscore = times(at(y, row, c), minus(at(dy, row, c), total(mean)));
                add_gradient(&call->in[X], row, c, times(softmax_scale(call), dscore));
            }
        }
    }
}

const reference reference_segment_softmax = {softmax_forward, softmax_backward};

static void pool_forward(const reference_call *call)
{
    const tensor *x = &call->in[X], *weights = &call->in[WEIGHTS];
    for (int64_t segment = 0; segment < call->segments; segment++) {
        for (int64_t head = 0; head < weights->cols; head++) {
            for (int64_t c = 0; c < x->cols; c++) {
                sum y = {0};
                for (int64_t row = call->offsets[segment]; row < call->offsets[segment + 1]; row++)
                    add(&y, times(at(weights, row, head), at(x, row, c)));
                put(call->out, segment, head * x->cols + c, total(y));
            }
        }
    }
}

static void pool_backward(const reference_call *call)
{
    const tensor *x = &call->in[X], *weights = &call->in[WEIGHTS];
    FOR_ROWS (call, segment, row) {
        for (int64_t head = 0; head < weights->cols; head++) {
            for (int64_t c = 0; c < x->cols; c++) {
                const real dy = at(&call->dy, segment, head * x->cols + c);
                add_gradient(x, row, c, times(dy, at(weights, row, head)));
                add_gradient(weights, row, head, times(dy, at(x, row, c)));
            }
        }
    }
}

const reference reference_segment_pool = {pool_forward, pool_backward};

/* -1 in an empty segment. */
static int64_t row_in_slot(const reference_call *call, int64_t segment, int64_t slot)
{
    const int64_t first = call->offsets[segment], end = call->offsets[segment + 1];
    return first == end ? -1 : first + slot < end ? first + slot : end - 1;
}

static void flatten_forward(const reference_call *call)
{
    const tensor *x = &call->in[X];
    for (int64_t segment = 0; segment < call->segments; segment++) {
        for (int64_t c = 0; c < call->out->cols; c++) {
            const int64_t row = row_in_slot(call, segment, c / x->cols);
            put(call->out, segment, c, row < 0 ? exact(0.0) : at(x, row, c % x->cols));
        }
    }
}

static void flatten_backward(const reference_call *call)
{
    const tensor *x = &call->in[X];
    for (int64_t segment = 0; segment < call->segments; segment++) {
        for (int64_t c = 0; c < call->out->cols; c++) {
            const int64_t row = row_in_slot(call, segment, c / x->cols);
            if (row >= 0)
                add_gradient(x, row, c % x->cols, at(&call->dy, segment, c));
        }
    }
}

const reference reference_segment_flatten = {flatten_forward, flatten_backward};
