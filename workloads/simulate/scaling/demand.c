#include "simulate/scaling/demand.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "io/stream.h"
#include "mlpf/capacity.h"
#include "mlpf/training.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static ptk_status count_step(ptk_mlpf_model *model, int64_t elements, ptk_step_profile *out)
{
    ptk_gradient_progress flops = {0};
    *out = (ptk_step_profile){1, elements, .gradient_floats = model->parameters.trainable_floats};
    PTK_TRY(ptk_mlpf_count_training(model, elements, &flops));
    out->flops = flops.total;
    for (int part = 0; part < PTK_GRADIENT_PARTS; part++)
        out->part_ready[part] = flops.until_part[part] / flops.total;
    return ptk_mlpf_as_trainable(model).count_flops(model, &out->typical_flops);
}

ptk_status ptk_count_step(const ptk_mlpf_config *config, ptk_device *device, int64_t elements, ptk_step_profile *out)
{
    ptk_mlpf_model *model;
    PTK_TRY(ptk_mlpf_model_create(config, device, &model));
    const ptk_status status = count_step(model, elements, out);
    ptk_mlpf_model_destroy(model);
    return status;
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static ptk_status take_step(const json_t *line, ptk_step_profile *out, char *preset)
{
    const json_t *ready = json_object_get(line, "gradients_ready");
    const char *name = json_string_value(json_object_get(line, "preset"));
    const double events = number_at(line, "batch"), elements = number_at(line, "real_elements") / events;
    const double step = 1e-3 * number_at(line, "median_ms"), share = number_at(line, "pass_share");
    const double floats = number_at(line, "gradient_bytes") / sizeof(float);
    if (!name || json_array_size(ready) != PTK_GRADIENT_PARTS || !(events >= 1 && events <= 1e9) ||
        !(elements >= 1 && elements <= 1e9) || !(step > 0 && step < 1e6) || !(share > 0 && share <= 1) ||
        !(floats >= 1 && floats <= 1e11))
        return ptk_fail(PTK_ERR_INPUT, "its line of training has figures that are missing or out of range");
    *out = (ptk_step_profile){(int64_t)events, llround(elements), (int64_t)floats, .pass_seconds = share * step,
                              .serial_seconds = (1 - share) * step};
    for (int part = 0; part < PTK_GRADIENT_PARTS; part++)
        out->part_ready[part] = fmin(1, fmax(0, json_number_value(json_array_get(ready, (size_t)part))));
    snprintf(preset, PTK_SPLIT_NAME_SIZE, "%s", name);
    return PTK_OK;
}

static ptk_status find_step(char *text, ptk_step_profile *out, char *preset)
{
    while (text) {
        json_t *line = json_loads(strsep(&text, "\n"), 0, NULL);
        const bool is_it = json_object_get(line, "gradients_ready") && json_object_get(line, "real_elements");
        const ptk_status status = is_it ? take_step(line, out, preset) : PTK_OK;
        json_decref(line);
        if (is_it)
            return status;
    }
    return ptk_fail(PTK_ERR_INPUT, "it is not the output of `bench mlpf --mode train --profile`");
}

ptk_status ptk_read_step(const char *path, ptk_step_profile *out, char preset[PTK_SPLIT_NAME_SIZE])
{
    ptk_byte_buffer text = {0};
    ptk_status status = ptk_stream_whole(path, "a benchmark's output", PTK_JSON_MAX_BYTES, &text);
    if (status == PTK_OK && (status = find_step((char *)text.data, out, preset)) != PTK_OK)
        ptk_prefix_message("%s", path);
    ptk_byte_buffer_release(&text);
    return status;
}

static int64_t scatter(int64_t length, double spread, ptk_random *random)
{
    return ptk_max(1, llround((double)length * exp(spread * ptk_random_normal(random))));
}

void ptk_draw_event_sizes(int64_t median, double spread, double error, ptk_event_sizes *out)
{
    ptk_random sizes = ptk_random_stream(0, ptk_mix_text(0, "event sizes")), errors = ptk_random_stream(0, 0);
    out->count = PTK_EVENT_SIZES;
    for (int e = 0; e < out->count; e++) {
        out->lengths[e] = scatter(median, spread, &sizes);
        out->estimates[e] = scatter(out->lengths[e], error, &errors);
    }
}

ptk_status ptk_sample_event_sizes(ptk_dataset *data, int64_t most, ptk_event_sizes *out)
{
    ptk_event event = {0};
    ptk_status status = PTK_OK;
    out->count = (int)ptk_min(ptk_min(most, PTK_EVENT_SIZES), data->events);
    for (int e = 0; status == PTK_OK && e < out->count; e++) {
        const int64_t index = (int64_t)((double)data->events * e / out->count);
        status = ptk_dataset_read(data, index, &event);
        out->lengths[e] = event.x.rows;
        out->estimates[e] = ptk_dataset_estimate_length(data, index);
    }
    ptk_event_release(&event);
    if (status == PTK_OK && !(ptk_mean_length(out) >= 1))
        return ptk_fail(PTK_ERR_INPUT, "%s has no events with elements", data->name);
    return status;
}

double ptk_mean_length(const ptk_event_sizes *sizes)
{
    double sum = 0;
    for (int e = 0; e < sizes->count; e++)
        sum += (double)sizes->lengths[e];
    return sum / sizes->count;
}

/* The mean length of the spans with that name, or 0. */
static double mean_seconds(const json_t *spans, const char *name)
{
    double microseconds = 0, count = 0;
    for (size_t s = 0; s < json_array_size(spans); s++) {
        const json_t *span = json_array_get(spans, s);
        const char *own = json_string_value(json_object_get(span, "name"));
        const bool is_it = own && strcmp(own, name) == 0;
        microseconds += is_it ? fmin(1e15, fmax(0, number_at(span, "dur"))) : 0;
        count += is_it;
    }
    return count > 0 ? 1e-6 * microseconds / count : 0;
}

static int count_ranks(const json_t *spans)
{
    int ranks = 0;
    for (size_t s = 0; s < json_array_size(spans); s++) {
        const char *name = json_string_value(json_object_get(json_array_get(spans, s), "name"));
        ranks += name && strcmp(name, "process_name") == 0;
    }
    return ranks;
}

ptk_status ptk_read_epoch_costs(const char *path, ptk_epoch_costs *out)
{
    enum { MAX_TIMELINE_BYTES = 256 << 20 };
    ptk_byte_buffer text = {0};
    json_t *file = NULL;
    ptk_status status = ptk_stream_whole(path, "a timeline", MAX_TIMELINE_BYTES, &text);
    if (status == PTK_OK)
        status = ptk_json_parse(path, (char *)text.data, text.size, &file);
    const json_t *spans = json_object_get(file, "traceEvents");
    *out = (ptk_epoch_costs){mean_seconds(spans, "checkpoint"), mean_seconds(spans, "validation") * count_ranks(spans)};
    if (status == PTK_OK && mean_seconds(spans, "forward and backward") == 0)
        status = ptk_fail(PTK_ERR_INPUT, "%s is not a timeline of `train --trace`", path);
    json_decref(file);
    ptk_byte_buffer_release(&text);
    return status;
}
