#include "graph/parameters.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "ops/launch.h"

#include <string.h>

enum { ALIGNMENT = 16 };
/* Low enough that a batch of a few elements does not overflow. It soon grows to suit larger ones. */
static const float FIRST_LOSS_SCALE = 4096;

void ptk_parameters_release(ptk_parameters *parameters)
{
    ptk_buffer_destroy(parameters->values);
    ptk_buffer_destroy(parameters->gradients);
    ptk_buffer_destroy(parameters->rounded);
    ptk_buffer_destroy(parameters->scaler);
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

static ptk_status create_flat(ptk_device *device, ptk_dtype type, int64_t count, ptk_buffer **out)
{
    return ptk_buffer_create(device, PTK_MEMORY_DEVICE, (size_t)count * ptk_dtype_size(type), out);
}

ptk_status ptk_check_precision(const ptk_device *device, ptk_dtype precision)
{
    const ptk_device_info *info = ptk_device_describe(device);
    if (precision == PTK_BF16 && info->lacks_bf16)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has no bf16 arithmetic. Use --dtype fp16", info->name);
    return PTK_OK;
}

ptk_status ptk_parameters_place(ptk_parameters *parameters, ptk_device *device)
{
    PTK_TRY(ptk_check_precision(device, parameters->precision));
    parameters->trainable_floats = lay_out(parameters, false, 0);
    parameters->total_floats = lay_out(parameters, true, parameters->trainable_floats);
    if (parameters->total_floats > INT32_MAX)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the model has %.3g parameters, and the limit is 2^31. Make it smaller",
                        (double)parameters->total_floats);
    if (ptk_is_16_bit(parameters->precision) && ptk_device_describe(device)->reads_rounded_weights)
        PTK_TRY(create_flat(device, parameters->precision, parameters->total_floats, &parameters->rounded));
    return create_flat(device, PTK_F32, parameters->total_floats, &parameters->values);
}

int ptk_parameters_list_ends(const ptk_parameters *parameters, int64_t *ends)
{
    int count = 0;
    for (int64_t begin = 0; begin < parameters->trainable_floats; begin = ends[count++]) {
        ends[count] = parameters->trainable_floats;
        for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++)
            if (p->offset > begin)
                ends[count] = ptk_min(ends[count], p->offset);
    }
    return count;
}

ptk_status ptk_parameters_need_gradients(ptk_parameters *parameters, ptk_queue *queue)
{
    ptk_device *device = ptk_queue_device(queue);
    if (parameters->precision == PTK_F16 && !parameters->scaler && !parameters->has_plain_gradients) {
        PTK_TRY(create_flat(device, PTK_F32, PTK_SCALER_COUNT, &parameters->scaler));
        PTK_TRY(ptk_parameters_reset_scaler(parameters, queue));
    }
    return parameters->gradients ? PTK_OK
                                 : create_flat(device, PTK_F32, parameters->trainable_floats, &parameters->gradients);
}

ptk_status ptk_parameters_clear_gradients(const ptk_parameters *parameters, ptk_queue *queue)
{
    return ptk_fill_zero(queue, (ptk_view){parameters->gradients, 0},
                         (size_t)parameters->trainable_floats * sizeof(float));
}

ptk_status ptk_parameters_reset_scaler(const ptk_parameters *parameters, ptk_queue *queue)
{
    const float first[PTK_SCALER_COUNT] = {[PTK_SCALER_SCALE] = FIRST_LOSS_SCALE};
    return parameters->scaler ? ptk_upload(queue, (ptk_view){parameters->scaler, 0}, first, sizeof first) : PTK_OK;
}

ptk_status ptk_parameters_refresh_rounded(ptk_parameters *parameters, ptk_queue *queue)
{
    if (!parameters->rounded || parameters->rounded_is_current)
        return PTK_OK;
    const ptk_copy_args a = {
        {parameters->total_floats / ALIGNMENT, 1}, ALIGNMENT, .from_type = PTK_F32, .to_type = parameters->precision};
    PTK_TRY(ptk_launch_copy_rows(queue, parameters->total_floats, PTK_NO_VIEW, PTK_NO_VIEW,
                                 (ptk_view){parameters->values, 0}, (ptk_view){parameters->rounded, 0}, a));
    parameters->rounded_is_current = true;
    return PTK_OK;
}

ptk_status ptk_parameters_settle(ptk_parameters *parameters, ptk_queue *queue)
{
    if (parameters->values)
        ptk_buffer_settle(parameters->values);
    return ptk_parameters_refresh_rounded(parameters, queue);
}

void ptk_parameters_unsettle(ptk_parameters *parameters)
{
    ptk_buffer_unsettle(parameters->values);
    parameters->rounded_is_current = false;
}

ptk_status ptk_parameters_upload(ptk_parameters *parameters, ptk_queue *queue, const float *flat)
{
    ptk_parameters_unsettle(parameters);
    return ptk_upload(queue, (ptk_view){parameters->values, 0}, flat, (size_t)parameters->total_floats * sizeof(float));
}

static double draw(ptk_initialiser initialiser, ptk_random *random)
{
    if (initialiser.kind == PTK_INIT_UNIFORM)
        return initialiser.scale * (2 * ptk_random_uniform(random) - 1);
    return initialiser.scale * (initialiser.kind == PTK_INIT_NORMAL ? ptk_random_normal(random) : 1);
}

void ptk_parameters_draw(const ptk_parameters *parameters, uint64_t seed, float *flat)
{
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++) {
        ptk_random random = ptk_random_stream(seed, ptk_mix_text(0, p->name));
        for (int64_t i = 0, count = ptk_shape_count(&p->shape); i < count; i++)
            flat[p->offset + i] = (float)draw(p->initialiser, &random);
    }
}

ptk_status ptk_parameters_initialise(ptk_parameters *parameters, ptk_queue *queue, uint64_t seed)
{
    float *flat;
    PTK_TRY(PTK_ALLOCATE(flat, parameters->total_floats));
    ptk_parameters_draw(parameters, seed, flat);
    const ptk_status status = ptk_parameters_upload(parameters, queue, flat);
    free(flat);
    return status;
}
