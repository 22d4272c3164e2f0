#include "mlperf/verify/case.h"

#include "base/memory.h"
#include "mlperf/verify/verify.h"

#include <string.h>

/* One step of SplitMix64. */
double ptk_case_uniform(uint64_t stream, int64_t index)
{
    uint64_t z = (stream << 32) + (uint64_t)index + 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return (double)((z ^ (z >> 31)) >> 40) * 0x1p-24;
}

static void generate_tensor(ptk_mlperf_kind kind, const ptk_parameter *p, uint64_t stream, float *values)
{
    const int64_t count = ptk_shape_count(&p->shape),
                  outputs = p->shape.dims[kind == PTK_COSMOFLOW ? p->shape.rank - 1 : 0];
    const double spread = ptk_path_ends_with(p->name, "weight") ? sqrt(3.0 * (double)outputs / (double)count) : 0.1;
    const double centre = ptk_path_ends_with(p->name, "gamma");
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(centre + spread * (2 * ptk_case_uniform(stream, i) - 1));
}

static void generate_weights(const ptk_image_model *model, float *flat)
{
    const ptk_parameters *all = &model->parameters;
    uint64_t stream = 0;
    for (const ptk_parameter *p = all->list; p < all->list + all->count; p++) {
        if (!p->is_state)
            generate_tensor(model->config.kind, p, stream++, flat + p->offset);
        for (int64_t i = 0; p->is_state && i < ptk_shape_count(&p->shape); i++)
            flat[p->offset + i] = (float)p->initialiser.scale;
    }
}

ptk_status ptk_case_find(const ptk_image_case *c, const char *name, const char *dtype, int rank,
                         const ptk_stored_tensor **out)
{
    *out = ptk_safetensors_find(c->reference, name);
    if (*out && strcmp((*out)->dtype, dtype) == 0 && (*out)->rank == rank && ptk_stored_count(*out) > 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_INPUT, "%s needs a tensor %s of %s, with %d dimensions and some values",
                    ptk_safetensors_path(c->reference), name, dtype, rank);
}

ptk_status ptk_case_reserve(ptk_image_case *c, int64_t floats)
{
    free(c->host);
    return PTK_ALLOCATE(c->host, floats);
}

ptk_status ptk_case_start(ptk_image_case *c, int64_t samples, const char *prefix)
{
    const ptk_status status = ptk_image_model_create(&c->config, (ptk_partition){0}, c->device, &c->model);
    if (status == PTK_ERR_ARGUMENT)
        return ptk_fail_within(PTK_ERR_INPUT, "%s", ptk_safetensors_path(c->reference));
    PTK_TRY(status);
    ptk_image_model *model = c->model;
    model->keeps_stages = true;
    PTK_TRY(ptk_case_reserve(c, model->parameters.total_floats));
    if (prefix)
        PTK_TRY(ptk_weights_read(c->reference, &model->parameters, c->host, true, prefix));
    else
        generate_weights(model, c->host);
    PTK_TRY(ptk_parameters_upload(&model->parameters, model->queue, c->host));
    return ptk_image_batch_size(&c->batch, &c->config, &model->partition, samples);
}

ptk_status ptk_case_run(ptk_image_case *c, bool is_training, double *loss)
{
    ptk_loss collected;
    PTK_TRY(ptk_image_model_submit(c->model, &c->batch, &(ptk_pass){.is_training = is_training}));
    PTK_TRY(ptk_image_model_collect(c->model, 0, &collected));
    *loss = ptk_loss_total(&collected);
    return PTK_OK;
}

ptk_status ptk_case_read(ptk_image_case *c, const ptk_plan *plan, const ptk_tensor *kept)
{
    PTK_TRY(ptk_case_reserve(c, ptk_shape_count(&kept->shape)));
    return ptk_plan_read(plan, kept, kept->shape.dims[0], c->host);
}

ptk_status ptk_case_list_numbers(ptk_image_case *c, const char *name, const char *dtype, bool is_row,
                                 const double *values, int64_t count)
{
    const ptk_stored_tensor like = {name, dtype, 1 + is_row, {is_row ? 1 : count, count}, NULL};
    void *data;
    PTK_TRY(ptk_tensor_list_append(c->results, &like, &data));
    for (int64_t i = 0; i < count; i++) {
        if (strcmp(dtype, "F64") == 0)
            ((double *)data)[i] = values[i];
        else
            ((float *)data)[i] = (float)values[i];
    }
    return PTK_OK;
}

double ptk_norm_of(const float *values, int64_t count)
{
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += (double)values[i] * values[i];
    return sqrt(squares);
}

ptk_status ptk_case_list_norms(ptk_image_case *c, const char *name, ptk_buffer *flat)
{
    const ptk_parameters *all = &c->model->parameters;
    double *norms;
    int count = 0;
    PTK_TRY(ptk_case_reserve(c, all->trainable_floats));
    PTK_TRY(ptk_download(c->model->queue, c->host, (ptk_view){flat, 0}, (size_t)all->trainable_floats * sizeof(float)));
    PTK_TRY(PTK_ALLOCATE(norms, all->count));
    for (const ptk_parameter *p = all->list; p < all->list + all->count; p++)
        if (!p->frozen)
            norms[count++] = ptk_norm_of(c->host + p->offset, ptk_shape_count(&p->shape));
    const ptk_status status = ptk_case_list_numbers(c, name, "F64", false, norms, count);
    free(norms);
    return status;
}

void ptk_transpose_each(float *to, const float *from, int64_t count, int64_t rows, int64_t cols)
{
    for (int64_t line = 0; line < count * rows; line++)
        for (int64_t col = 0; col < cols; col++)
            to[(line / rows * cols + col) * rows + line % rows] = from[line * cols + col];
}

ptk_status ptk_case_list_fields(ptk_image_case *c, const char *name, const ptk_shape *images, const float *values)
{
    const int64_t samples = images->dims[0], height = images->dims[2], width = images->dims[3],
                  channels = images->dims[4];
    void *data;
    PTK_TRY(ptk_tensor_list_add(c->results, &(ptk_shape){PTK_F32, 4, {samples, channels, height, width}}, &data, "%s",
                                name));
    ptk_transpose_each(data, values, samples, height * width, channels);
    return PTK_OK;
}

static bool has_metadata(const ptk_image_case *c, const char *key, const char *value)
{
    const char *found = ptk_safetensors_metadata(c->reference, key);
    return found && strcmp(found, value) == 0;
}

static ptk_status compute(ptk_image_case *c, ptk_mlperf_kind kind)
{
    const char *path = ptk_safetensors_path(c->reference), *other = kind == PTK_COSMOFLOW ? "small" : "pieces";
    const bool is_full = has_metadata(c, "size", "full");
    PTK_TRY(ptk_mlperf_preset(kind, NULL, &c->config));
    c->config.dropout = 0;
    c->config.generation = has_metadata(c, "generation", "v3") ? PTK_GENERATION_3 : PTK_GENERATION_07;
    if (!has_metadata(c, "generation", ptk_generation_names[c->config.generation]) ||
        !(is_full || has_metadata(c, "size", other)))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s is no case of %s: its metadata needs a generation, v0.7 or v3, and a size, full or %s",
                        path, ptk_mlperf_titles[kind], other);
    const char *l2 = ptk_safetensors_metadata(c->reference, "l2");
    char *end = "";
    c->config.l2 = l2 ? strtod(l2, &end) : 0;
    if (*end || !(c->config.l2 >= 0))
        return ptk_fail(PTK_ERR_INPUT, "%s: l2 is '%s', expected a number from 0 on", path, l2);
    if (kind == PTK_COSMOFLOW)
        return is_full ? ptk_run_full_cosmoflow(c) : ptk_run_small_cosmoflow(c);
    return is_full ? ptk_run_full_deepcam(c) : ptk_run_deepcam_pieces(c);
}

ptk_status ptk_mlperf_verify_compute(ptk_mlperf_kind kind, const ptk_safetensors *reference, ptk_device *device,
                                     ptk_tensor_list *results)
{
    ptk_image_case c = {reference, device, .results = results};
    const ptk_status status = compute(&c, kind);
    ptk_image_model_destroy(c.model);
    ptk_image_batch_release(&c.batch);
    free(c.host);
    return status;
}
