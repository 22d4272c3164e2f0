#include "conformance/cases/case.h"

#include "operators.h"

int64_t count_segments(const segment_list *segments)
{
    return segments->count * segments->repeats;
}

int64_t segment_length(const segment_list *segments, int64_t segment)
{
    return segments->lengths[segment % segments->count];
}

int64_t count_live_rows(const segment_list *segments)
{
    int64_t rows = 0;
    for (int i = 0; i < segments->count; i++)
        rows += segments->lengths[i];
    return rows * segments->repeats;
}

ptk_call describe_call(const op_case *c, int64_t capacity, bool training)
{
    ptk_call call = {.attributes = c->attributes, .training = training};
    if (c->segments.has_offsets)
        call.in[0].shape = ptk_matrix(PTK_I32, count_segments(&c->segments) + 1, 1);
    for (int input = 1; input < PTK_MAX_INPUTS; input++) {
        const operand_spec *spec = &c->in[input];
        if (spec->rows)
            call.in[input].shape = ptk_matrix(spec->type, spec->rows == EACH_ROW ? capacity : spec->rows, spec->cols);
    }
    return call;
}

double draw_value(const distribution *from, entry where)
{
    where.parameter = from->parameter;
    const double value = from->draw ? from->draw(&where) : ptk_random_normal(where.random);
    return from->centre + (from->spread != 0.0 ? from->spread : 1.0) * value;
}

#define DECLARE_CASES(name) extern const case_list cases_##name;
EACH_OPERATOR(DECLARE_CASES)

const case_list *find_cases(const ptk_op *op)
{
#define LIST_CASES(name) &cases_##name,
    static const case_list *const LISTS[] = {EACH_OPERATOR(LIST_CASES)};
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++)
        if (OPERATORS[i] == op)
            return LISTS[i];
    return NULL;
}
