#include "conformance/reference/reference.h"

#include "base/memory.h"
#include "operators.h"
#include "support/testing.h"

#include <inttypes.h>

#define DECLARE_REFERENCE(name) extern const reference reference_##name;
EACH_OPERATOR(DECLARE_REFERENCE)

const reference *find_reference(const ptk_op *op)
{
#define LIST_REFERENCE(name) &reference_##name,
    static const reference *const REFERENCES[] = {EACH_OPERATOR(LIST_REFERENCE)};
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++)
        if (OPERATORS[i] == op)
            return REFERENCES[i];
    test_fail("no header of core/ops declares the operator %s", op->name);
}

void fail_out_of_range(const tensor *t, int64_t row, int64_t col)
{
    test_fail("the reference needs entry [%" PRId64 ", %" PRId64 "] of a %" PRId64 " x %" PRId64 " tensor", row, col,
              t->rows, t->cols);
}

real *new_reals(int64_t count)
{
    real *values;
    assert_ok(PTK_ALLOCATE(values, count));
    return values;
}

real stored_operand(const reference_call *call, ptk_dtype type, real x)
{
    const double least_normal = 0x1p-14; /* bf16's is within UNDERFLOW_ERROR */
    if (call->units.flush_subnormals && type == PTK_F16 && fabs(x.value) - x.error < least_normal)
        x.error = fmax(x.error, fabs(x.value));
    return x;
}

/* A kernel may scale the operand up before it rounds it, so the error is bounded and not computed. */
real computed_operand(const reference_call *call, ptk_dtype type, real x)
{
    if (!call->units.round_operands || !ptk_is_16_bit(type))
        return x;
    const double size = fabs(x.value) + x.error;
    x.error += type == PTK_BF16 ? 0x1p-8 * size : fmax(0x1p-11 * size, fmin(size, 0x1p-25));
    return stored_operand(call, type, x);
}
