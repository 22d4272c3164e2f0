#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"
#include "ops/mlpf/columns.h"

enum { X = 1, FIRST_HEAD };
enum { TARGETS = 1, BINARY, PID, MOMENTUM, SCALES };

static real finite_or_zero(real x)
{
    return isfinite(x.value) ? x : exact(0.0);
}

static real element_momentum(const reference_call *call, int64_t row, int column)
{
    return at(&call->in[X], row, PTK_ELEMENT_MOMENTUM + column);
}

static const tensor *head_of(const reference_call *call, int column)
{
    return &call->in[FIRST_HEAD + column];
}

static real affine(real own, real scale, real shift)
{
    return plus(times(own, scale), shift);
}

static real massless_log_energy(const reference_call *call, int64_t row)
{
    const tensor *eta_head = head_of(call, PTK_ETA);
    const real eta = affine(element_momentum(call, row, PTK_ETA), held_at(eta_head, row, 0), held_at(eta_head, row, 1));
    const real pt = times(exponential(held_at(head_of(call, PTK_PT), row, 0)), element_momentum(call, row, PTK_PT));
    const real momentum = root(plus(square(pt), square(times(pt, hyperbolic_sine(eta)))));
    return finite_or_zero(logarithm(over(momentum, element_momentum(call, row, PTK_ENERGY))));
}

static void momentum_forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        put(call->out, row, PTK_PT, at(head_of(call, PTK_PT), row, 0));
        for (int c = PTK_ETA; c <= PTK_COS_PHI; c++) {
            const tensor *head = head_of(call, c);
            put(call->out, row, c, affine(element_momentum(call, row, c), at(head, row, 0), at(head, row, 1)));
        }
        put(call->out, row, PTK_ENERGY,
            plus(massless_log_energy(call, row), relu(at(head_of(call, PTK_ENERGY), row, 0))));
    }
}

static void momentum_backward(const reference_call *call)
{
    const tensor *dy = &call->dy, *energy = head_of(call, PTK_ENERGY);
    FOR_ROWS (call, segment, row) {
        add_gradient(head_of(call, PTK_PT), row, 0, at(dy, row, PTK_PT));
        for (int c = PTK_ETA; c <= PTK_COS_PHI; c++) {
            add_gradient(head_of(call, c), row, 0, times(at(dy, row, c), element_momentum(call, row, c)));
            add_gradient(head_of(call, c), row, 1, at(dy, row, c));
        }
        add_gradient(energy, row, 0, times(at(dy, row, PTK_ENERGY), above(at(energy, row, 0), 0.0)));
    }
}

const reference reference_mlpf_momentum = {momentum_forward, momentum_backward};

static int64_t first_largest(const tensor *logits, int64_t row)
{
    int64_t best = logits->cols - 1;
    for (int64_t c = best; c >= 0; c--)
        if (finite_or_zero(at(logits, row, c)).value >= finite_or_zero(at(logits, row, best)).value)
            best = c;
    return best;
}

static bool is_log_ratio(int column)
{
    return column == PTK_PT || column == PTK_ENERGY;
}

static void decode(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        for (int c = 0; c < PTK_PARTICLE_COLUMNS; c++)
            put(call->out, row, c, exact(0.0));
        if (first_largest(&call->in[BINARY], row) == 0)
            continue;
        put(call->out, row, PTK_PARTICLE_CLASS, exact((double)first_largest(&call->in[PID], row)));
        for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
            const real predicted = finite_or_zero(at(&call->in[MOMENTUM], row, c));
            put(call->out, row, PTK_PARTICLE_MOMENTUM + c,
                is_log_ratio(c) ? times(exponential(predicted), element_momentum(call, row, c)) : predicted);
        }
    }
}

const reference reference_mlpf_decode = {.forward = decode};

static real log_probability(const tensor *logits, int64_t row, int64_t label)
{
    return minus(at(logits, row, label), log_sum_exp(&logits->values[place_of(logits, row, 0)], logits->cols));
}

static void differentiate_log_probability(const tensor *logits, int64_t row, int64_t label, real gradient)
{
    for (int64_t c = 0; c < logits->cols; c++)
        add_gradient(logits, row, c,
                     times(gradient, minus(exact(c == label), exponential(log_probability(logits, row, c)))));
}

static real momentum_error(const reference_call *call, int64_t row, int column)
{
    return minus(at(&call->in[MOMENTUM], row, column), at(&call->in[TARGETS], row, PTK_PARTICLE_MOMENTUM + column));
}

static real error_weight(const reference_call *call, int64_t row, int column)
{
    return is_log_ratio(column) ? at(&call->in[TARGETS], row, PTK_TARGET_WEIGHT) : exact(1.0);
}

static void loss_forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const int64_t label = index_at(&call->in[TARGETS], row, PTK_PARTICLE_CLASS);
        real terms[PTK_LOSS_TERMS] = {[PTK_LOSS_BINARY] =
                                          negative(log_probability(&call->in[BINARY], row, label != 0))};
        if (label != 0) {
            const real log_p = log_probability(&call->in[PID], row, label);
            terms[PTK_LOSS_CLASS] = times(square(one_minus(exponential(log_p))), negative(log_p));
            for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++)
                terms[PTK_LOSS_MOMENTUM + c] = times(error_weight(call, row, c), square(momentum_error(call, row, c)));
        }
        for (int t = 0; t < PTK_LOSS_TERMS; t++)
            put(call->out, row, t, times(at(&call->in[SCALES], t, 0), terms[t]));
    }
}

static void loss_backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const int64_t label = index_at(&call->in[TARGETS], row, PTK_PARTICLE_CLASS);
        real dterms[PTK_LOSS_TERMS];
        for (int t = 0; t < PTK_LOSS_TERMS; t++)
            dterms[t] = times(at(&call->dy, row, t), at(&call->in[SCALES], t, 0));
        differentiate_log_probability(&call->in[BINARY], row, label != 0, negative(dterms[PTK_LOSS_BINARY]));
        if (label == 0)
            continue;

        /* The derivative of -(1 - p)^2 ln p by ln p is 2 (1 - p) p ln p - (1 - p)^2. */
        const real log_p = log_probability(&call->in[PID], row, label), p = exponential(log_p), miss = one_minus(p);
        const real slope = minus(times(times(exact(2.0), miss), times(p, log_p)), square(miss));
        differentiate_log_probability(&call->in[PID], row, label, times(dterms[PTK_LOSS_CLASS], slope));
        for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
            const real dsquare = times(dterms[PTK_LOSS_MOMENTUM + c], error_weight(call, row, c));
            add_gradient(&call->in[MOMENTUM], row, c, times(dsquare, times(exact(2.0), momentum_error(call, row, c))));
        }
    }
}

const reference reference_mlpf_loss = {loss_forward, loss_backward};
