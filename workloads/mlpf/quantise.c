/* Each layer's gains are set just before it first runs, so they allow for the rounding of the layers before it. */
#include "mlpf/quantise.h"

#include "base/memory.h"
#include "mlpf/capacity.h"
#include "ops/linear/kernels.h"
#include "ops/linear/linear.h"

#include <math.h>

enum { CALIBRATION_ELEMENTS = 32768, MOST_CALIBRATION_EVENTS = 1024 };
/* An input that stayed small may not do so in other events, and its weights would be rounded away. */
static const float LEAST_SHARE_OF_RANGE = 1.0f / 16;

static void find_gains(const uint16_t *x, int64_t rows, int64_t cols, float *gains)
{
    float *ranges = gains, widest = 0;
    for (int64_t i = 0; i < rows * cols; i++) {
        const float size = fabsf(ptk_load(x, PTK_BF16, i));
        if (isfinite(size) && size > ranges[i % cols])
            widest = fmaxf(widest, ranges[i % cols] = size);
    }
    for (int64_t c = 0; c < cols; c++)
        gains[c] = widest > 0x1p-60f ? PTK_INT8_TOP / fmaxf(ranges[c], widest * LEAST_SHARE_OF_RANGE) : 1;
}

static ptk_status measure_inputs(ptk_queue *queue, const ptk_call *call, uint16_t *x, float *gains)
{
    const int64_t cols = ptk_call_cols(call, PTK_LINEAR_X);
    const size_t last_offset = (size_t)ptk_call_rows(call).segments * sizeof(int32_t);
    int32_t rows;
    PTK_TRY(ptk_download(queue, &rows, ptk_view_at(call->in[0].values, last_offset), sizeof rows));
    PTK_TRY(ptk_download(queue, x, call->in[PTK_LINEAR_X].values, (size_t)(rows * cols) * sizeof *x));
    find_gains(x, rows, cols, gains);
    return ptk_upload(queue, call->in[PTK_LINEAR_GAINS].values, gains, (size_t)cols * sizeof *gains);
}

static ptk_status set_gains(void *queue, const ptk_op *op, const ptk_call *call, bool backward)
{
    if (op != &ptk_op_linear_int8 || backward)
        return PTK_OK;
    uint16_t *x = ptk_allocate((size_t)ptk_shape_count(&call->in[PTK_LINEAR_X].shape), sizeof *x);
    float *gains = ptk_allocate((size_t)ptk_call_cols(call, PTK_LINEAR_X), sizeof *gains);
    const ptk_status status = x && gains ? measure_inputs(queue, call, x, gains) : PTK_ERR_MEMORY;
    free(x);
    free(gains);
    return status;
}

static ptk_view place_of(const ptk_parameters *parameters, int number)
{
    return (ptk_view){parameters->values, (size_t)parameters->list[number].offset * sizeof(float)};
}

static ptk_status calibrate(ptk_mlpf_model *model, const ptk_parameters *weights, const ptk_mlpf_batch *batch)
{
    for (int p = 0; p < weights->count; p++) {
        const int own = ptk_parameters_find(&model->parameters, weights->list[p].name);
        PTK_TRY(ptk_copy(model->queue, place_of(&model->parameters, own), place_of(weights, p),
                         ptk_shape_bytes(&weights->list[p].shape)));
    }
    const float *particles;
    model->profile = &(ptk_profile){.observe = set_gains, .observer = model->queue};
    const ptk_status status = ptk_mlpf_predict(model, batch, &particles);
    model->profile = NULL;
    ptk_mlpf_drop_plans(model);
    return status;
}

ptk_status ptk_mlpf_quantise(ptk_mlpf_model **model, const ptk_mlpf_batch *batch)
{
    ptk_device *device = ptk_queue_device((*model)->queue);
    if (ptk_device_describe(device)->is_accelerator)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "only the CPU has fast int8 kernels. Use --device cpu, or a 16-bit --dtype");
    if (batch->rows == 0)
        return ptk_fail(PTK_ERR_INPUT, "the events for calibrating int8 have no elements");
    ptk_mlpf_config config = (*model)->config;
    config.dtype = PTK_BF16;
    config.is_int8 = true;
    ptk_mlpf_model *quantised;
    PTK_TRY(ptk_mlpf_model_create(&config, device, &quantised));
    const ptk_status status = calibrate(quantised, &(*model)->parameters, batch);
    ptk_mlpf_model_destroy(status == PTK_OK ? *model : quantised);
    *model = status == PTK_OK ? quantised : *model;
    return status;
}

ptk_status ptk_mlpf_quantise_on_data(ptk_mlpf_model **model, ptk_dataset *data, int64_t *events)
{
    ptk_mlpf_batch batch = {0};
    ptk_event event = {0};
    ptk_status status = ptk_mlpf_check_data(&(*model)->config, data);
    for (*events = 0; status == PTK_OK && batch.rows < CALIBRATION_ELEMENTS && *events < data->events &&
                      *events < MOST_CALIBRATION_EVENTS;
         ++*events)
        status = ptk_mlpf_batch_read(&batch, &(*model)->config, data, *events, false, &event);
    if (status == PTK_OK)
        status = ptk_mlpf_quantise(model, &batch);
    ptk_event_release(&event);
    ptk_mlpf_batch_release(&batch);
    return status;
}
