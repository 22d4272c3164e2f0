#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { GATE = 1, OPEN, SHUT };

static void silu_forward(const reference_call *call)
{
    const tensor *gate = &call->in[GATE], *open = &call->in[OPEN];
    FOR_ROWS (call, segment, row) {
        for (int64_t c = 0; c < gate->cols; c++) {
            const real z = at(gate, row, c);
            put(call->out, row, c, times(times(z, sigmoid(z)), at(open, row, c)));
        }
    }
}

static void silu_backward(const reference_call *call)
{
    const tensor *gate = &call->in[GATE], *open = &call->in[OPEN];
    FOR_ROWS (call, segment, row) {
        for (int64_t c = 0; c < gate->cols; c++) {
            const real z = at(gate, row, c), s = sigmoid(z), silu = times(z, s), dy = at(&call->dy, row, c);
            const real slope = plus(s, times(silu, one_minus(s)));
            add_gradient(gate, row, c, times(times(dy, at(open, row, c)), slope));
            add_gradient(open, row, c, times(dy, silu));
        }
    }
}

const reference reference_silu_gate = {silu_forward, silu_backward};

static real mix(const reference_call *call, int64_t row, int64_t col)
{
    const real t = sigmoid(at(&call->in[GATE], row, col));
    return plus(times(t, at(&call->in[OPEN], row, col)), times(one_minus(t), at(&call->in[SHUT], row, col)));
}

static void highway_forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t c = 0; c < call->in[GATE].cols; c++)
            put(call->out, row, c, elu(mix(call, row, c)));
}

static void highway_backward(const reference_call *call)
{
    const tensor *gate = &call->in[GATE], *open = &call->in[OPEN], *shut = &call->in[SHUT];
    FOR_ROWS (call, segment, row) {
        for (int64_t c = 0; c < gate->cols; c++) {
            const real t = sigmoid(at(gate, row, c));
            const real dmix = times(at(&call->dy, row, c), elu_slope(mix(call, row, c), gate->type));
            const real dt = times(dmix, minus(at(open, row, c), at(shut, row, c)));
            add_gradient(gate, row, c, times(dt, times(t, one_minus(t))));
            add_gradient(open, row, c, times(dmix, t));
            add_gradient(shut, row, c, times(dmix, one_minus(t)));
        }
    }
}

const reference reference_highway = {highway_forward, highway_backward};
