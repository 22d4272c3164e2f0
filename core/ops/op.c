#include "ops/op.h"

#include <inttypes.h>

static const char *const TYPE_NAMES[] = {[PTK_F32] = "fp32",  [PTK_BF16] = "bf16", [PTK_F16] = "fp16",
                                         [PTK_I32] = "int32", [PTK_F64] = "fp64",  [PTK_I64] = "int64"};

ptk_shape ptk_matrix(ptk_dtype type, int64_t rows, int64_t cols)
{
    return (ptk_shape){type, 2, {rows, cols}};
}

size_t ptk_dtype_size(ptk_dtype type)
{
    return ptk_is_16_bit(type) ? 2 : type == PTK_F64 || type == PTK_I64 ? 8 : 4;
}

int64_t ptk_shape_cols(const ptk_shape *shape)
{
    int64_t cols = 1;
    for (int d = 1; d < shape->rank; d++)
        cols *= shape->dims[d];
    return cols;
}

int64_t ptk_shape_count(const ptk_shape *shape)
{
    return shape->rank ? shape->dims[0] * ptk_shape_cols(shape) : 0;
}

size_t ptk_shape_bytes(const ptk_shape *shape)
{
    return (size_t)ptk_shape_count(shape) * ptk_dtype_size(shape->type);
}

ptk_rows ptk_call_rows(const ptk_call *call)
{
    const int64_t segments = ptk_present(&call->in[0]) ? ptk_shape_count(&call->in[0].shape) - 1 : 1;
    return (ptk_rows){call->in[1].shape.dims[0], segments};
}

int64_t ptk_call_cols(const ptk_call *call, int input)
{
    return ptk_shape_cols(&call->in[input].shape);
}

int32_t ptk_call_accumulate(const ptk_call *call)
{
    int32_t mask = 0;
    for (int input = 0; input < PTK_MAX_INPUTS; input++)
        mask |= call->in[input].accumulate << input;
    return mask;
}

ptk_matrix_args ptk_call_matrix_args(const ptk_call *call)
{
    return (ptk_matrix_args){ptk_call_rows(call), ptk_call_cols(call, 1), call->in[1].shape.type,
                             ptk_call_accumulate(call)};
}

void ptk_call_save(ptk_call *call, unsigned inputs)
{
    for (int input = 0; input < PTK_MAX_INPUTS; input++)
        call->in[input].saved |= (inputs & PTK_BIT(input)) != 0;
}

ptk_status ptk_expect_floats(const ptk_call *call, int input, const char *name)
{
    if (ptk_shape_count(&call->in[input].shape) < 1 || call->in[input].shape.type == PTK_I32)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s must be a floating-point tensor with at least one value", name);
    return PTK_OK;
}

ptk_status ptk_expect(const ptk_call *call, int input, const char *name, ptk_dtype type, int64_t count)
{
    const ptk_shape *shape = &call->in[input].shape;
    if (!shape->rank)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is missing", name);
    if (shape->type != type || ptk_shape_count(shape) != count)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s has %" PRId64 " %s values, expected %" PRId64 " %s values", name,
                        ptk_shape_count(shape), TYPE_NAMES[shape->type], count, TYPE_NAMES[type]);
    return PTK_OK;
}

ptk_status ptk_expect_if_present(const ptk_call *call, int input, const char *name, ptk_dtype type, int64_t count)
{
    return ptk_present(&call->in[input]) ? ptk_expect(call, input, name, type, count) : PTK_OK;
}
