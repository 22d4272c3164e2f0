#include "io/safetensors_format.h"

#include "base/arithmetic.h"
#include "io/highway_hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* 256 TiB, so that sizes can be added up without overflow. */
static const int64_t MAX_TENSOR_BYTES = INT64_C(1) << 48;

/* 0 for an unknown type. */
static int element_size(const char *dtype)
{
    static const struct {
        const char *name;
        int size;
    } TYPES[] = {{"F32", 4},     {"F64", 8}, {"F16", 2}, {"BF16", 2}, {"F8_E4M3", 1},
                 {"F8_E5M2", 1}, {"I8", 1},  {"I16", 2}, {"I32", 4},  {"I64", 8},
                 {"U8", 1},      {"U16", 2}, {"U32", 4}, {"U64", 8},  {"BOOL", 1}};
    for (int i = 0; i < PTK_COUNT(TYPES); i++)
        if (strcmp(dtype, TYPES[i].name) == 0)
            return TYPES[i].size;
    return 0;
}

int64_t ptk_stored_count(const ptk_stored_tensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= tensor->dims[axis];
    return count;
}

size_t ptk_stored_bytes(const ptk_stored_tensor *tensor)
{
    return (size_t)(ptk_stored_count(tensor) * element_size(tensor->dtype));
}

const char *ptk_stored_flaw(const ptk_stored_tensor *tensor)
{
    if (strcmp(tensor->name, PTK_METADATA_KEY) == 0)
        return "has a reserved name";
    if (tensor->rank < 0 || tensor->rank > PTK_STORED_MAX_RANK)
        return "has too many dimensions";
    int64_t bytes = tensor->dtype ? element_size(tensor->dtype) : 0;
    if (bytes == 0)
        return "has an unknown dtype";
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->dims[axis] < 0)
            return "has an invalid dimension";
        /* A dimension of 0 does not excuse the others: callers multiply any of them. */
        if (__builtin_mul_overflow(bytes, ptk_max(tensor->dims[axis], 1), &bytes) || bytes > MAX_TENSOR_BYTES)
            return "is too large";
    }
    return NULL;
}

bool ptk_stored_metadata_is_valid(const json_t *metadata)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)metadata, key, value)
        if (!json_is_string(value))
            return false;
    return !metadata || json_is_object(metadata);
}

static uint64_t hash_after(uint64_t earlier, const void *data, size_t size)
{
    const uint64_t key[PTK_HIGHWAY_KEY_BYTES / sizeof(uint64_t)] = {earlier};
    return ptk_highway_hash(key, data, size);
}

static uint64_t hash_pair(const char *first, const char *second)
{
    return hash_after(hash_after(0, first, strlen(first)), second, strlen(second));
}

ptk_checksum ptk_stored_checksum(const ptk_stored_tensor *tensors, int count, const json_t *metadata)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        const ptk_stored_tensor *tensor = &tensors[i];
        const uint64_t label = hash_pair(tensor->name, tensor->dtype);
        const uint64_t shape = hash_after(label, tensor->dims, (size_t)tensor->rank * sizeof *tensor->dims);
        sum += hash_after(shape, tensor->data, ptk_stored_bytes(tensor));
    }
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)metadata, key, value)
        if (strcmp(key, PTK_CHECKSUM_KEY) != 0)
            sum += hash_pair(key, json_string_value(value));
    ptk_checksum checksum;
    snprintf(checksum.text, sizeof checksum.text, "%016" PRIx64, sum);
    return checksum;
}

double ptk_stored_value(const ptk_stored_tensor *tensor, int64_t index)
{
    if (strcmp(tensor->dtype, "F32") == 0)
        return ((const float *)tensor->data)[index];
    if (strcmp(tensor->dtype, "I32") == 0)
        return ((const int32_t *)tensor->data)[index];
    if (strcmp(tensor->dtype, "I64") == 0)
        return (double)((const int64_t *)tensor->data)[index];
    return strcmp(tensor->dtype, "F64") == 0 ? ((const double *)tensor->data)[index] : NAN;
}
