#include "conformance/harness/problem.h"

#include "base/memory.h"
#include "support/testing.h"

int64_t capacity_with(const op_case *spec, int64_t dead_rows)
{
    const bool all_rows_live = !spec->segments.has_offsets || spec->op->updates_outputs;
    return ptk_max(1, count_live_rows(&spec->segments) + (all_rows_live ? 0 : dead_rows));
}

ptk_call infer_call(const op_case *spec, int64_t capacity, bool training)
{
    ptk_call call = describe_call(spec, capacity, training);
    assert_ok(spec->op->infer(&call));
    return call;
}

int64_t count_values(const tensor *t)
{
    return t->rows * t->cols;
}

static tensor new_tensor(ptk_dtype type, int64_t rows, int64_t cols)
{
    real *values = new_reals(rows * cols);
    return (tensor){.type = type, .rows = rows, .cols = cols, .values = values, .held = values};
}

static tensor draw_like(const problem *p, const tensor *model, distribution from, ptk_random *random)
{
    const tensor t = new_tensor(model->type, model->rows, model->cols);
    entry e = {.rows = t.rows, .cols = t.cols, .owner = &p->spec, .random = random};
    for (e.row = 0; e.row < t.rows; e.row++)
        for (e.col = 0; e.col < t.cols; e.col++)
            put(&t, e.row, e.col, exact((float)draw_value(&from, e)));
    return t;
}

static void lay_out_segments(problem *p)
{
    reference_call *call = &p->call;
    call->segments = count_segments(&p->spec.segments);
    assert_ok(PTK_ALLOCATE(call->offsets, call->segments + 1));
    for (int64_t s = 0; s < call->segments; s++)
        call->offsets[s + 1] = call->offsets[s] + segment_length(&p->spec.segments, s);
    if (!p->spec.segments.has_offsets)
        return;
    call->in[0] = new_tensor(PTK_I32, call->segments + 1, 1);
    for (int64_t s = 0; s <= call->segments; s++)
        put(&call->in[0], s, 0, exact((double)call->offsets[s]));
}

static void draw_input(problem *p, int input, ptk_random *random)
{
    const operand_spec *spec = &p->spec.in[input];
    const tensor model = {
        .type = spec->type, .rows = spec->rows == EACH_ROW ? p->live_rows : spec->rows, .cols = spec->cols};
    p->call.in[input] = draw_like(p, &model, spec->values, random);
    const ptk_op *op = p->spec.op;
    if (p->trains && (op->differentiable & PTK_BIT(input) || op->addend == input)) {
        p->gradients |= PTK_BIT(input);
        p->prior[input] = draw_like(p, &model, (distribution){0}, random);
        assert_ok(PTK_ALLOCATE(p->call.in[input].gradient, count_values(&model)));
    }
}

static void lay_out_output(problem *p, int output, const ptk_shape *shape, ptk_random *random)
{
    const bool is_offsets = output == 1 && p->spec.op->cuts_rows;
    const bool per_segment = is_offsets || (output == 0 && p->spec.op->reduces_segments);
    const int64_t fixed_rows = per_segment ? p->call.segments + is_offsets : output > 0 && p->spec.op->describes_batch;
    assert_int_equal(shape->dims[0], fixed_rows ? fixed_rows : capacity_with(&p->spec, 1));
    tensor *t = &p->call.out[output];
    *t = new_tensor(shape->type, fixed_rows ? fixed_rows : p->live_rows, ptk_shape_cols(shape));
    if (p->spec.op->updates_outputs)
        p->state[output] = draw_like(p, t, p->spec.state[output], random);
}

problem *draw_problem(const op_case *spec, uint64_t seed)
{
    problem *p;
    assert_ok(PTK_ALLOCATE(p, 1));
    p->spec = *spec;
    p->live_rows = count_live_rows(&spec->segments);
    p->trains = spec->op->backward && !spec->inference_only;
    p->call.attributes = p->spec.attributes;
    lay_out_segments(p);

    ptk_random random = ptk_random_stream(seed, ptk_mix_text(0, spec->op->name));
    for (int input = 1; input < PTK_MAX_INPUTS; input++)
        if (spec->in[input].rows)
            draw_input(p, input, &random);
    const ptk_call call = infer_call(spec, capacity_with(spec, 1), p->trains);
    for (int output = 0; output < PTK_MAX_OUTPUTS; output++)
        if (ptk_present(&call.out[output]))
            lay_out_output(p, output, &call.out[output].shape, &random);
    if (p->trains)
        p->call.dy = draw_like(p, &p->call.out[0], (distribution){0}, &random);
    return p;
}

/* Seeded by its purpose, so that a case keeps its data when others are added. */
problem *draw_listed_problem(const ptk_op *op, int index)
{
    const op_case spec = find_cases(op)->listed(index);
    return draw_problem(&spec, ptk_mix_text(0, spec.purpose));
}

void free_problem(problem *p)
{
    for (int input = 0; input < PTK_MAX_INPUTS; input++) {
        free(p->call.in[input].values);
        free(p->call.in[input].gradient);
        free(p->prior[input].values);
    }
    for (int output = 0; output < PTK_MAX_OUTPUTS; output++) {
        free(p->call.out[output].values);
        free(p->state[output].values);
    }
    free(p->call.dy.values);
    free(p->call.offsets);
    free(p);
}

bool is_small(const problem *p)
{
    const ptk_op *op = p->spec.op;
    const ptk_call call = infer_call(&p->spec, capacity_with(&p->spec, 0), false);
    return count_values(&p->call.in[1]) <= 10000 && (!op->flops || op->flops(&call) <= 2e5);
}

void solve_forward(problem *p)
{
    /* No kernel can match an entry that the reference does not put. */
    const real unset = {0.0, -1.0};
    for (int output = 0; output < PTK_MAX_OUTPUTS; output++)
        for (int64_t i = 0; i < count_values(&p->call.out[output]); i++)
            p->call.out[output].values[i] = p->state[output].values ? p->state[output].values[i] : unset;
    find_reference(p->spec.op)->forward(&p->call);
}

void solve(problem *p)
{
    solve_forward(p);
    for (const tensor *in = p->call.in; in < p->call.in + PTK_MAX_INPUTS; in++)
        for (int64_t i = 0; in->gradient && i < count_values(in); i++)
            in->gradient[i] = (sum){0};
    if (p->trains)
        find_reference(p->spec.op)->backward(&p->call);
}

real expected_gradient(const problem *p, int input, int64_t place, bool accumulate)
{
    sum terms = p->call.in[input].gradient[place];
    if (accumulate)
        add(&terms, p->prior[input].values[place]);
    return stored_as(p->call.in[input].type, total(terms));
}
