#include "cli/bench/elements.h"

#include "ops/halves.h"

const char *const type_names[] = {
    [PTK_FLOAT32] = "fp32", [PTK_BFLOAT16] = "bf16", [PTK_FLOAT16] = "fp16", [PTK_INT32] = "int32",
    [PTK_FLOAT64] = "fp64", [PTK_INT64] = "int64",   [PTK_BYTE] = NULL};

static const struct {
    int64_t size;
    double roundoff;
} TYPES[] = {[PTK_FLOAT32] = {4, 0x1p-24}, [PTK_BFLOAT16] = {2, 0x1p-8}, [PTK_FLOAT16] = {2, 0x1p-11},
             [PTK_INT32] = {4, 0},         [PTK_FLOAT64] = {8, 0x1p-53}, [PTK_INT64] = {8, 0}};

int64_t type_size(ptk_type type)
{
    return TYPES[type].size;
}

double type_roundoff(ptk_type type)
{
    return TYPES[type].roundoff;
}

double load_element(ptk_type type, const void *vector, int64_t index)
{
    switch (type) {
    case PTK_FLOAT32:
        return ((const float *)vector)[index];
    case PTK_BFLOAT16:
        return ptk_from_bf16(((const uint16_t *)vector)[index]);
    case PTK_FLOAT16:
        return ptk_from_f16(((const uint16_t *)vector)[index]);
    case PTK_INT32:
        return ((const int32_t *)vector)[index];
    case PTK_INT64:
        return (double)((const int64_t *)vector)[index];
    default:
        return ((const double *)vector)[index];
    }
}

void store_element(ptk_type type, void *vector, int64_t index, double value)
{
    switch (type) {
    case PTK_FLOAT32:
        ((float *)vector)[index] = (float)value;
        break;
    case PTK_BFLOAT16:
        ((uint16_t *)vector)[index] = ptk_to_bf16((float)value);
        break;
    case PTK_FLOAT16:
        ((uint16_t *)vector)[index] = ptk_to_f16((float)value);
        break;
    case PTK_INT32:
        ((int32_t *)vector)[index] = (int32_t)value;
        break;
    case PTK_INT64:
        ((int64_t *)vector)[index] = (int64_t)value;
        break;
    default:
        ((double *)vector)[index] = value;
    }
}

double round_to_type(ptk_type type, double value)
{
    switch (type) {
    case PTK_FLOAT32:
        return (float)value;
    case PTK_BFLOAT16:
        return ptk_from_bf16(ptk_to_bf16((float)value));
    case PTK_FLOAT16:
        return ptk_from_f16(ptk_to_f16((float)value));
    case PTK_FLOAT64:
        return value;
    default:
        return (double)(int64_t)value;
    }
}
