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
