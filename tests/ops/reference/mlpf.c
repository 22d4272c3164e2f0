#include "ops/mlpf/mlpf.h"
#include "conformance/reference/formulas.h"
#include "conformance/reference/reference.h"

enum { X = 1, FIRST_HEAD };
enum { TARGETS = 1, BINARY, PID, MOMENTUM, SCALES, TASK_WEIGHTS };
enum { PILEUP = 2, PILEUP_SCALE };

static real finite_or_zero(real x)
{
    return isfinite(x.value) ? x : exact(0.0);
}

static real element_momentum(const reference_call *call, int64_t row, int column)
{
    return at(&call->in[X], row, PTK_ELEMENT_MOMENTUM + column);
}

/* The error is absolute: that of an angle, and so of one that has been moved on by a quarter of a circle. */
static real circular(double (*function)(double), real angle)
{
    return inexact(function(angle.value), FUNCTION_ULPS * ULP * (fabs(angle.value) + 1.0), 1.0);
}

static void find_coordinates(const reference_call *call)
{
    const ptk_coordinate_attributes *attributes = call->attributes;
    FOR_ROWS (call, segment, row) {
        const real eta = at(&call->in[X], row, attributes->impact_column);
        const real phi = at(&call->in[X], row, attributes->impact_column + 1);
        const real impact[PTK_COORDINATES] = {eta, circular(sin, phi), circular(cos, phi)};
        const bool has_impact = attributes->impact_column != 0 && hypot(eta.value, phi.value) > 0.0;
        for (int c = 0; c < PTK_COORDINATES; c++)
            put(call->out, row, c,
                times(exact(attributes->scale), has_impact ? impact[c] : element_momentum(call, row, PTK_ETA + c)));
    }
}

const reference reference_mlpf_coordinates = {.forward = find_coordinates};

static const tensor *head_of(const reference_call *call, int column)
{
    return &call->in[FIRST_HEAD + column];
}

static int form_of(const reference_call *call, int column)
{
    return ((const ptk_momentum_attributes *)call->attributes)->forms[column];
}

/* `read` is at() or held_at(). */
static real apply_head(const reference_call *call, int64_t row, int column,
                       real (*read)(const tensor *, int64_t, int64_t))
{
    const real own = element_momentum(call, row, column), first = read(head_of(call, column), row, 0);
    switch (form_of(call, column)) {
    case PTK_FORM_ADDITIVE:
        return plus(own, first);
    case PTK_FORM_MULTIPLICATIVE:
        return times(own, first);
    case PTK_FORM_LINEAR:
        return plus(times(own, first), read(head_of(call, column), row, 1));
    default:
        return first;
    }
}

static real massless_log_energy(const reference_call *call, int64_t row)
{
    const real eta = apply_head(call, row, PTK_ETA, held_at);
    const real pt = times(exponential(apply_head(call, row, PTK_PT, held_at)), element_momentum(call, row, PTK_PT));
    const real momentum = root(plus(square(pt), square(times(pt, hyperbolic_sine(eta)))));
    return finite_or_zero(logarithm(over(momentum, element_momentum(call, row, PTK_ENERGY))));
}

static void momentum_forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
            const real y = apply_head(call, row, c, at);
            put(call->out, row, c, c == PTK_ENERGY ? plus(massless_log_energy(call, row), relu(y)) : y);
        }
    }
}

static void momentum_backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
            const int form = form_of(call, c);
            real dy = at(&call->dy, row, c);
            if (c == PTK_ENERGY)
                dy = times(dy, above(apply_head(call, row, c, at), 0.0));
            const bool scales = form == PTK_FORM_MULTIPLICATIVE || form == PTK_FORM_LINEAR;
            add_gradient(head_of(call, c), row, 0, scales ? times(dy, element_momentum(call, row, c)) : dy);
            if (form == PTK_FORM_LINEAR)
                add_gradient(head_of(call, c), row, 1, dy);
        }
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

static void select_particles(const reference_call *call)
{
    enum { ORDER = 1, IS_WANTED = BINARY + 1 };
    int64_t kept = 0;
    FOR_ROWS (call, segment, row)
        put(call->out, row, 0, exact(0.0));
    for (int64_t segment = 0, place = 0; segment <= call->segments; segment++) {
        for (; place < call->offsets[segment]; place++) {
            const int64_t row = index_at(&call->in[ORDER], place, 0);
            if (index_at(&call->in[IS_WANTED], 0, 0) == 0 || first_largest(&call->in[BINARY], row) == 1)
                put(call->out, kept++, 0, exact((double)row));
        }
        put(&call->out[1], segment, 0, exact((double)kept));
    }
}

const reference reference_mlpf_select = {.forward = select_particles};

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
    const ptk_loss_attributes *attributes = call->attributes;
    const bool is_weighted = attributes->weighs_all_errors || is_log_ratio(column);
    return is_weighted ? at(&call->in[TARGETS], row, PTK_TARGET_WEIGHT) : exact(1.0);
}

static real term_scale(const reference_call *call, int term)
{
    const real scale = at(&call->in[SCALES], term, 0);
    return call->in[TASK_WEIGHTS].values ? times(scale, at(&call->in[TASK_WEIGHTS], term, 0)) : scale;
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
            put(call->out, row, t, times(term_scale(call, t), terms[t]));
    }
}

static void loss_backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const int64_t label = index_at(&call->in[TARGETS], row, PTK_PARTICLE_CLASS);
        real dterms[PTK_LOSS_TERMS];
        for (int t = 0; t < PTK_LOSS_TERMS; t++)
            dterms[t] = times(at(&call->dy, row, t), term_scale(call, t));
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

/* Of the answer no (0) or yes (1). */
static real pileup_log_probability(const reference_call *call, int64_t row, int64_t answer)
{
    const tensor *head = &call->in[PILEUP];
    const real logits[] = {head->cols == 2 ? at(head, row, 0) : exact(0.0), at(head, row, head->cols - 1)};
    return minus(logits[answer], log_sum_exp(logits, 2));
}

static void pileup_loss_forward(const reference_call *call)
{
    const tensor *targets = &call->in[TARGETS];
    FOR_ROWS (call, segment, row) {
        const real entropy = negative(pileup_log_probability(call, row, index_at(targets, row, PTK_TARGET_IS_PILEUP)));
        const bool is_particle = index_at(targets, row, PTK_PARTICLE_CLASS) != 0;
        put(call->out, row, 0, is_particle ? times(at(&call->in[PILEUP_SCALE], 0, 0), entropy) : exact(0.0));
    }
}

static void pileup_loss_backward(const reference_call *call)
{
    const tensor *targets = &call->in[TARGETS], *head = &call->in[PILEUP];
    FOR_ROWS (call, segment, row) {
        const real dentropy = times(at(&call->dy, row, 0), at(&call->in[PILEUP_SCALE], 0, 0));
        for (int64_t c = 0; c < head->cols && index_at(targets, row, PTK_PARTICLE_CLASS) != 0; c++) {
            const int64_t answer = c + 2 - head->cols;
            const real truth = exact(answer == index_at(targets, row, PTK_TARGET_IS_PILEUP));
            add_gradient(head, row, c,
                         times(dentropy, minus(exponential(pileup_log_probability(call, row, answer)), truth)));
        }
    }
}

const reference reference_mlpf_pileup_loss = {pileup_loss_forward, pileup_loss_backward};
