#include "cli/suite/models.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <string.h>

const char *const size_names[] = {[FULL_SIZE] = "full", [SMALL_SIZE] = "small", [TINY_SIZE] = "tiny", NULL};

/* A change to the models needs a new SUITE_VERSION. The first is MLPF's, and each family has one. */
const suite_size suite_sizes[] = {
    [FULL_SIZE] =
        {
            .models =
                {
                    {"clic", MLPF, 16, 256, 1024},
                    {"cms", MLPF, 1, 4096, 4},
                    {"cms-gnn-v3", MLPF, 1, 4096, 4},
                    {"cms-gnn", MLPF, 1, 4000, 0},
                    {"n150_sum", JEDINET, 100, 150, 1600},
                    {"cosmoflow-v3", COSMOFLOW, 1, 128, 4},
                    {"deepcam-v3", DEEPCAM, 2, 192, 768},
                },
            .roof_scale = 1,
            .operator_seconds = 0.06,
            .workload_seconds = 3,
            .message_bytes = 16 << 20,
            .fit_events = 256,
        },
    [SMALL_SIZE] =
        {
            .models =
                {
                    {"clic", MLPF, 2, 128, 8},
                    {"cms-gnn-v3", MLPF, 1, 512, 1},
                    {"n50_sum", JEDINET, 25, 50, 100},
                    {"cosmoflow-tiny", COSMOFLOW, 1, 32, 4},
                    {"deepcam-tiny", DEEPCAM, 2, 64, 128},
                },
            .roof_scale = 0.25,
            .operator_seconds = 0.03,
            .workload_seconds = 1,
            .message_bytes = 1 << 20,
            .fit_channels = 8192,
            .fit_events = 32,
        },
    [TINY_SIZE] =
        {
            .models =
                {
                    {"tiny", MLPF, 1, 24, 4},
                    {"n50_sum", JEDINET, 2, 5, 2},
                    {"cosmoflow-tiny", COSMOFLOW, 1, 8, 1},
                    {"deepcam-tiny", DEEPCAM, 2, 32, 32},
                },
            .roof_scale = 1e-5,
            .operator_seconds = 1e-4,
            .workload_seconds = 1e-3,
            .message_bytes = 1 << 10,
            .fit_channels = 160,
            .fit_events = 2,
        },
};

static bool has_images(suite_family family)
{
    return family == COSMOFLOW || family == DEEPCAM;
}

static const char *name_family(suite_family family)
{
    return has_images(family) ? ptk_mlperf_names[family] : family == MLPF ? "mlpf" : "jedinet";
}

/* DeepCAM's fields keep the benchmark's shape. */
static int64_t width_of(const suite_model *model)
{
    return model->elements * 3 / 2;
}

static suite_family find_family(const char *preset)
{
    model_task task;
    for (suite_family family = COSMOFLOW; has_images(family); family++)
        if (strncmp(preset, name_family(family), strlen(name_family(family))) == 0)
            return family;
    return strcmp(preset, "tiny") != 0 && describe_jedinet_task(preset, 1, &task) == PTK_OK ? JEDINET : MLPF;
}

ptk_status find_suite_model(const suite_size *size, const char *preset, suite_model *out)
{
    const suite_family family = find_family(preset);
    const suite_model *like = size->models;
    while (like->family != family)
        like++;
    *out = (suite_model){preset, family, like->events, like->elements, 0};
    if (family == JEDINET) {
        model_task task;
        PTK_TRY(describe_jedinet_task(preset, 1, &task));
        out->elements = task.jedinet.slots;
    } else if (family == MLPF && size == &suite_sizes[FULL_SIZE]) {
        const ptk_mlpf_preset *own;
        PTK_TRY(ptk_mlpf_find_preset(preset, &own));
        *out = (suite_model){preset, family, own->batch, own->elements, 0};
    }
    return PTK_OK;
}

static ptk_status describe_images(const context *c, const suite_model *model, model_task *out)
{
    const bool is_tiny = strcmp(model->preset + strlen(name_family(model->family)), "-tiny") == 0;
    PTK_TRY(describe_mlperf_task((ptk_mlperf_kind)model->family, is_tiny ? "tiny" : model->preset, c->settings,
                                 model->events, out));
    /* Each of CosmoFlow's stages halves the cube. */
    const int64_t side = ptk_max(model->elements, INT64_C(1) << out->images.stage_channels.count);
    out->images.extents = model->family == DEEPCAM ? (ptk_integer_list){2, {model->elements, width_of(model)}}
                                                   : (ptk_integer_list){3, {side, side, side}};
    return PTK_OK;
}

ptk_status describe_task(const context *c, const suite_model *model, bool is_training, model_task *out)
{
    const ptk_mlpf_preset *preset;
    const ptk_mlpf_synthetic source = {.events = model->events, .elements = model->elements, .min_fill = 1};
    if (has_images(model->family)) {
        PTK_TRY(describe_images(c, model, out));
    } else if (model->family == JEDINET) {
        PTK_TRY(describe_jedinet_task(model->preset, model->events, out));
        out->jedinet.slots = model->elements;
    } else {
        PTK_TRY(ptk_mlpf_find_preset(model->preset, &preset));
        PTK_TRY(describe_mlpf_task(preset, c->settings, source, out));
    }
    out->is_training = is_training;
    return PTK_OK;
}

json_t *name_workload(const suite_model *model, const char *mode)
{
    return has_images(model->family) ? json_sprintf("%s %s", model->preset, mode)
                                     : json_sprintf("%s %s %s", name_family(model->family), model->preset, mode);
}

json_t *describe_batch(const suite_model *model)
{
    if (model->family == DEEPCAM)
        return json_sprintf("%" PRId64 " x %" PRId64 " x %" PRId64, model->events, model->elements, width_of(model));
    return json_sprintf("%" PRId64 " x %" PRId64 "%s", model->events, model->elements,
                        model->family == COSMOFLOW ? "^3" : "");
}
