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
