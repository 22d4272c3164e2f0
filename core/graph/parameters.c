#include "graph/parameters.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"

#include <string.h>

enum { ALIGNMENT = 16 };

void ptk_parameters_release(ptk_parameters *parameters)
{
    ptk_buffer_destroy(parameters->values);
    ptk_buffer_destroy(parameters->gradients);
    free(parameters->list);
    *parameters = (ptk_parameters){0};
}

int ptk_parameters_find(const ptk_parameters *parameters, const char *name)
{
    for (int p = 0; p < parameters->count; p++)
        if (strcmp(parameters->list[p].name, name) == 0)
            return p;
    return -1;
}

ptk_status ptk_parameters_declare(ptk_parameters *parameters, const ptk_parameter *parameter)
{
    if (parameters->values)
        return ptk_fail(PTK_ERR_ARGUMENT, "parameter %s comes after the others were placed", parameter->name);
    PTK_TRY(PTK_RESERVE(parameters->list, parameters->capacity, parameters->count + 1));
    parameters->list[parameters->count++] = *parameter;
    return PTK_OK;
}

int64_t ptk_parameters_size(const ptk_parameters *parameters)
{
    int64_t size = 0;
    for (int p = 0; p < parameters->count; p++)
        size += ptk_shape_count(&parameters->list[p].shape);
    return size;
}

/* Stacks go in reverse order, and the members of each in their own. */
static int64_t lay_out(ptk_parameters *parameters, bool frozen, int64_t next)
{
    for (int first = parameters->count - 1, end = parameters->count; first >= 0; first--) {
        if (parameters->list[first].stacked)
            continue;
        for (int p = first; p < end && parameters->list[first].frozen == frozen; p++) {
            parameters->list[p].offset = next;
            next += ptk_shape_count(&parameters->list[p].shape);
        }
        next = ptk_round_up(next, ALIGNMENT);
        end = first;
    }
    return next;
}

ptk_status ptk_parameters_place(ptk_parameters *parameters, ptk_device *device)
{
    parameters->trainable_floats = lay_out(parameters, false, 0);
    parameters->total_floats = lay_out(parameters, true, parameters->trainable_floats);
    if (parameters->total_floats > INT32_MAX)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the model has %.3g parameters, and the limit is 2^31. Make it smaller",
                        (double)parameters->total_floats);
    return ptk_buffer_create(device, PTK_MEMORY_DEVICE, (size_t)parameters->total_floats * sizeof(float),
                             &parameters->values);
}

ptk_status ptk_parameters_need_gradients(ptk_parameters *parameters, ptk_device *device)
{
    if (parameters->gradients)
        return PTK_OK;
    return ptk_buffer_create(device, PTK_MEMORY_DEVICE, (size_t)parameters->trainable_floats * sizeof(float),
                             &parameters->gradients);
}

static double draw(ptk_initialiser initialiser, ptk_random *random)
{
    if (initialiser.kind == PTK_INIT_UNIFORM)
        return initialiser.scale * (2 * ptk_random_uniform(random) - 1);
    return initialiser.scale * (initialiser.kind == PTK_INIT_NORMAL ? ptk_random_normal(random) : 1);
}

ptk_status ptk_parameters_initialise(const ptk_parameters *parameters, ptk_queue *queue, uint64_t seed)
{
    float *flat;
    PTK_TRY(PTK_ALLOCATE(flat, parameters->total_floats));
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++) {
        ptk_random random = ptk_random_stream(seed, ptk_mix_text(0, p->name));
        for (int64_t i = 0, count = ptk_shape_count(&p->shape); i < count; i++)
            flat[p->offset + i] = (float)draw(p->initialiser, &random);
    }
    const ptk_status status =
        ptk_upload(queue, (ptk_view){parameters->values, 0}, flat, (size_t)parameters->total_floats * sizeof(float));
    free(flat);
    return status;
}
