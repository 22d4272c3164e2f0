#include "train/weights.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FULL_NAME_SIZE = 2 * PTK_NAME_SIZE };

ptk_status ptk_check_format(const char *path, int64_t version)
{
    if (version >= 1 && version <= PTK_RUN_FORMAT)
        return PTK_OK;
    return ptk_fail(PTK_ERR_INPUT,
                    "%s has format version %" PRId64 ", and this Partikern reads 1 to %d. Use the "
                    "version that wrote it, or a newer one",
                    path, version, PTK_RUN_FORMAT);
}

ptk_status ptk_tensor_list_add(ptk_tensor_list *list, const ptk_shape *shape, void **data, const char *name_format, ...)
{
    char name[FULL_NAME_SIZE];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    ptk_stored_tensor like = {.name = name, .dtype = shape->type == PTK_I32 ? "I32" : "F32", .rank = shape->rank};
    memcpy(like.dims, shape->dims, sizeof shape->dims);
    return ptk_tensor_list_append(list, &like, data);
}

ptk_status ptk_weights_list(ptk_tensor_list *list, const ptk_parameters *parameters, const float *flat,
                            bool with_frozen, const char *prefix)
{
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++) {
        if (p->frozen && !with_frozen)
            continue;
        void *data;
        PTK_TRY(ptk_tensor_list_add(list, &p->shape, &data, "%s%s", prefix, p->name));
        memcpy(data, flat + p->offset, ptk_shape_bytes(&p->shape));
    }
    return PTK_OK;
}

/* In one download, since each is a wait for the device. */
ptk_status ptk_weights_collect(ptk_tensor_list *list, const ptk_parameters *parameters, ptk_queue *queue,
                               ptk_buffer *flat, const char *prefix)
{
    const bool with_frozen = flat == parameters->values;
    const int64_t count = with_frozen ? parameters->total_floats : parameters->trainable_floats;
    float *values;
    PTK_TRY(PTK_ALLOCATE(values, count));
    ptk_status status = ptk_download(queue, values, (ptk_view){flat, 0}, (size_t)count * sizeof(float));
    if (status == PTK_OK)
        status = ptk_weights_list(list, parameters, values, with_frozen, prefix);
    free(values);
    return status;
}

const ptk_stored_tensor *ptk_find_non_finite(const ptk_stored_tensor *tensors, int count)
{
    for (const ptk_stored_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        const float *values = tensor->data;
        const int64_t floats = strcmp(tensor->dtype, "F32") == 0 ? ptk_stored_count(tensor) : 0;
        for (int64_t i = 0; i < floats; i++)
            if (!isfinite(values[i]))
                return tensor;
    }
    return NULL;
}

static const char *show_dims(const int64_t *dims, int rank, char text[FULL_NAME_SIZE])
{
    int length = 0;
    *text = 0;
    for (int d = 0; d < rank; d++)
        length += snprintf(text + length, (size_t)(FULL_NAME_SIZE - length), "%s%" PRId64, d ? ", " : "", dims[d]);
    return text;
}

static ptk_status read_tensor(const ptk_safetensors *file, const char *prefix, const ptk_parameter *parameter,
                              float *flat)
{
    char name[FULL_NAME_SIZE], found[FULL_NAME_SIZE], wanted[FULL_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", prefix, parameter->name);
    const char *path = ptk_safetensors_path(file);
    const ptk_stored_tensor *stored = ptk_safetensors_find(file, name);
    if (!stored)
        return ptk_fail(PTK_ERR_INPUT, "%s lacks the tensor %s. Check that its config is that of its weights", path,
                        name);
    show_dims(stored->dims, stored->rank, found);
    show_dims(parameter->shape.dims, parameter->shape.rank, wanted);
    if (strcmp(stored->dtype, "F32") != 0 || strcmp(found, wanted) != 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s: %s is %s [%s], but the model needs F32 [%s]. Check that its config is that "
                        "of its weights",
                        path, name, stored->dtype, found, wanted);
    if (ptk_find_non_finite(stored, 1))
        return ptk_fail(PTK_ERR_INPUT, "%s: %s holds NaN or infinity. Use an earlier checkpoint", path, name);
    memcpy(flat + parameter->offset, stored->data, ptk_stored_bytes(stored));
    return PTK_OK;
}

ptk_status ptk_weights_read(const ptk_safetensors *file, const ptk_parameters *parameters, float *flat,
                            bool with_frozen, const char *prefix)
{
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++)
        if (with_frozen || !p->frozen)
            PTK_TRY(read_tensor(file, prefix, p, flat));
    return PTK_OK;
}

ptk_status ptk_weights_check_format(const ptk_safetensors *file)
{
    const char *version = ptk_safetensors_metadata(file, "format_version");
    return version ? ptk_check_format(ptk_safetensors_path(file), strtoll(version, NULL, 10)) : PTK_OK;
}

ptk_status ptk_weights_read_model(const ptk_safetensors *file, const ptk_parameters *parameters, float *flat)
{
    const char *path = ptk_safetensors_path(file);
    /* What is not a weight has a slash in its name. */
    for (int t = 0; t < ptk_safetensors_count(file); t++) {
        const char *name = ptk_safetensors_at(file, t)->name;
        if (!strchr(name, '/') && ptk_parameters_find(parameters, name) < 0)
            return ptk_fail(PTK_ERR_INPUT,
                            "%s has a tensor %s that the model has no place for. Check that its config "
                            "is that of its weights",
                            path, name);
    }
    return ptk_weights_read(file, parameters, flat, true, "");
}

ptk_status ptk_weights_load_model(const ptk_safetensors *file, ptk_parameters *parameters, ptk_queue *queue)
{
    float *flat;
    PTK_TRY(PTK_ALLOCATE(flat, parameters->total_floats));
    ptk_status status = ptk_weights_read_model(file, parameters, flat);
    if (status == PTK_OK)
        status = ptk_parameters_upload(parameters, queue, flat);
    free(flat);
    return status;
}
