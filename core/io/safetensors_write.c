#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/safetensors_format.h"

#include <string.h>

static ptk_status fail_encoding(void)
{
    return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a safetensors header");
}

static ptk_status check_content(const ptk_stored_tensor *tensors, int count, const json_t *metadata)
{
    for (int i = 0; i < count; i++) {
        const char *flaw = ptk_stored_flaw(&tensors[i]);
        if (flaw)
            return ptk_fail(PTK_ERR_ARGUMENT, "cannot store tensor '%s': it %s", tensors[i].name, flaw);
    }
    if (!ptk_stored_metadata_is_valid(metadata))
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot store metadata that are not an object of strings");
    return PTK_OK;
}

static ptk_status add_tensor(json_t *header, const ptk_stored_tensor *tensor, json_int_t begin, json_int_t end)
{
    if (json_object_get(header, tensor->name))
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot store tensor '%s' twice", tensor->name);
    json_t *entry = json_pack("{s:s, s:[], s:[II]}", "dtype", tensor->dtype, "shape", "data_offsets", begin, end);
    if (!entry)
        return fail_encoding();
    if (json_object_set_new(header, tensor->name, entry) != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot store tensor '%s': its name is not UTF-8", tensor->name);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (json_array_append_new(json_object_get(entry, "shape"), json_integer(tensor->dims[axis])) != 0)
            return fail_encoding();
    return PTK_OK;
}

/* A checksum that came with `metadata` belongs to another file, so it is replaced or dropped. */
static ptk_status add_metadata(json_t *header, const json_t *metadata, const char *checksum)
{
    json_t *copy = metadata ? json_deep_copy(metadata) : json_object();
    if (json_object_set_new(header, PTK_METADATA_KEY, copy) != 0)
        return fail_encoding();
    json_object_del(copy, PTK_CHECKSUM_KEY);
    if (checksum && json_object_set_new(copy, PTK_CHECKSUM_KEY, json_string(checksum)) != 0)
        return fail_encoding();
    return PTK_OK;
}

/* Pads with spaces, so that the data are aligned for readers that map the file. */
static ptk_status write_padded(ptk_output *output, const char *text)
{
    static const char SPACES[] = "        ";
    const size_t length = strlen(text);
    const uint64_t padded = (uint64_t)ptk_round_up((int64_t)length, sizeof SPACES - 1);
    if (padded > PTK_JSON_MAX_BYTES)
        return ptk_fail(PTK_ERR_ARGUMENT, "a safetensors header of %zu bytes passes the limit of %d; split the file",
                        length, PTK_JSON_MAX_BYTES);
    PTK_TRY(ptk_output_write(output, &padded, sizeof padded));
    PTK_TRY(ptk_output_write(output, text, length));
    return ptk_output_write(output, SPACES, padded - length);
}

static ptk_status write_header(ptk_output *output, const ptk_stored_tensor *tensors, int count, const json_t *metadata,
                               const char *checksum)
{
    json_t *header = json_object();
    ptk_status status = add_metadata(header, metadata, checksum);
    json_int_t end = 0;
    for (int i = 0; status == PTK_OK && i < count; i++) {
        const json_int_t begin = end;
        end += (json_int_t)ptk_stored_bytes(&tensors[i]);
        status = add_tensor(header, &tensors[i], begin, end);
    }
    if (status == PTK_OK) {
        char *text = json_dumps(header, JSON_COMPACT | JSON_SORT_KEYS);
        status = text ? write_padded(output, text) : fail_encoding();
        free(text);
    }
    json_decref(header);
    return status;
}

ptk_status ptk_safetensors_write_header(ptk_output *output, const ptk_stored_tensor *tensors, int count,
                                        const json_t *metadata)
{
    PTK_TRY(check_content(tensors, count, metadata));
    return write_header(output, tensors, count, metadata, NULL);
}

ptk_status ptk_safetensors_save(const char *path, const ptk_stored_tensor *tensors, int count, const json_t *metadata)
{
    PTK_TRY(check_content(tensors, count, metadata));
    const ptk_checksum checksum = ptk_stored_checksum(tensors, count, metadata);
    ptk_output *output;
    PTK_TRY(ptk_output_open(path, &output));
    ptk_status status = write_header(output, tensors, count, metadata, checksum.text);
    for (int i = 0; status == PTK_OK && i < count; i++)
        status = ptk_output_write(output, tensors[i].data, ptk_stored_bytes(&tensors[i]));
    return ptk_output_finish(output, status);
}
