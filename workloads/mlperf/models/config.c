#include "mlperf/models/config.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

enum { MOST_EXTENT = 1 << 14, MOST_STAGES = 8, MOST_PIXELS = 1 << 28, DEEPCAM_STRIDE = 16 };

const char *const ptk_mlperf_names[] = {"cosmoflow", "deepcam", NULL};
const char *const ptk_mlperf_titles[] = {"CosmoFlow", "DeepCAM"};
const char *const ptk_generation_names[] = {"v0.7", "v3", NULL};
static const char *const DTYPES[] = {[PTK_F32] = "fp32", [PTK_BF16] = "bf16", [PTK_F16] = "fp16", NULL};

#define SETTING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_mlperf_config, member)
// clang-format off
#define COMMON_SETTINGS                                                \
    {SETTING(generation, CHOICE), .choices = ptk_generation_names},    \
    {SETTING(dtype, CHOICE), .choices = DTYPES},                       \
    {SETTING(extents, INTEGERS), .min = 1, .max = MOST_EXTENT},        \
    {SETTING(channels, INTEGER), .min = 1, .max = PTK_MOST_IMAGE_CHANNELS}
// clang-format on

const ptk_setting ptk_cosmoflow_settings[] = {
    COMMON_SETTINGS,
    {SETTING(stage_channels, INTEGERS), .min = 1, .max = 4096},
    {SETTING(dense_sizes, INTEGERS), .min = 1, .max = 1 << 16},
    {SETTING(dropout, REAL), .max = 0.999},
    {SETTING(l2, REAL), .max = 1e3},
    {0},
};
const ptk_setting ptk_deepcam_settings[] = {
    COMMON_SETTINGS,
    {SETTING(width_divisor, INTEGER), .min = 1, .max = 32},
    {SETTING(middle_blocks, INTEGER), .max = 64},
    {0},
};

const ptk_setting *ptk_mlperf_model_settings(ptk_mlperf_kind kind)
{
    return kind == PTK_COSMOFLOW ? ptk_cosmoflow_settings : ptk_deepcam_settings;
}

enum { FULL, OLD, TINY, PRESETS };
const char *const *const ptk_mlperf_preset_names[] = {
    (const char *const[]){"cosmoflow-v3", "cosmoflow-v0.7", "tiny", NULL},
    (const char *const[]){"deepcam-v3", "deepcam-v0.7", "tiny", NULL},
};

static const ptk_mlperf_config SIZES[PTK_MLPERF_KINDS][2] = {
    {{.extents = {3, {128, 128, 128}},
      .channels = 4,
      .stage_channels = {5, {32, 64, 128, 256, 512}},
      .dense_sizes = {2, {128, 64}},
      .dropout = 0.5},
     {.extents = {3, {16, 16, 16}}, .channels = 4, .stage_channels = {3, {8, 16, 16}}, .dense_sizes = {2, {32, 16}}}},
    {{.extents = {2, {768, 1152}}, .channels = 16, .width_divisor = 1, .middle_blocks = 16},
     {.extents = {2, {32, 48}}, .channels = 16, .width_divisor = 16, .middle_blocks = 1}},
};

int ptk_find_mlperf_kind(const char *name)
{
    for (int kind = 0; name && kind < PTK_MLPERF_KINDS; kind++)
        if (strcmp(name, ptk_mlperf_names[kind]) == 0)
            return kind;
    return -1;
}

ptk_status ptk_mlperf_preset(ptk_mlperf_kind kind, const char *name, ptk_mlperf_config *out)
{
    const char *const *names = ptk_mlperf_preset_names[kind];
    for (int preset = 0; preset < PRESETS; preset++) {
        if (name && strcmp(name, names[preset]) != 0)
            continue;
        *out = SIZES[kind][preset == TINY];
        out->kind = kind;
        out->generation = preset == OLD ? PTK_GENERATION_07 : PTK_GENERATION_3;
        return PTK_OK;
    }
    return ptk_fail(PTK_ERR_ARGUMENT, "%s has no preset '%s'. It has %s, %s and %s", ptk_mlperf_titles[kind], name,
                    names[FULL], names[OLD], names[TINY]);
}

ptk_status ptk_mlperf_check_config(const ptk_mlperf_config *config)
{
    const bool is_cube = config->kind == PTK_COSMOFLOW;
    const int64_t multiple = is_cube ? INT64_C(1) << config->stage_channels.count : DEEPCAM_STRIDE;
    if (config->extents.count != (is_cube ? 3 : 2))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s needs %d extents, and not %d", ptk_mlperf_titles[config->kind],
                        is_cube ? 3 : 2, config->extents.count);
    if (config->stage_channels.count > MOST_STAGES || ptk_mlperf_pixels(config) > MOST_PIXELS)
        return ptk_fail(PTK_ERR_ARGUMENT, "the limits are %d stages, and %d pixels in a sample", MOST_STAGES,
                        MOST_PIXELS);
    for (int axis = 0; axis < config->extents.count; axis++)
        if (config->extents.values[axis] % multiple != 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "an extent is %" PRId64 ", but this %s needs multiples of %" PRId64,
                            config->extents.values[axis], ptk_mlperf_titles[config->kind], multiple);
    return PTK_OK;
}

ptk_status ptk_mlperf_write_metadata(const ptk_mlperf_config *config, json_t **out)
{
    json_t *settings = json_object();
    *out = json_pack("{s:s}", "workload", ptk_mlperf_names[config->kind]);
    ptk_status status = ptk_settings_write(ptk_mlperf_model_settings(config->kind), config, settings);
    if (status == PTK_OK)
        status = ptk_json_set_as_text(*out, "config", settings);
    json_decref(settings);
    return status;
}

ptk_status ptk_mlperf_read_metadata(const ptk_safetensors *file, ptk_mlperf_kind kind, json_t **out)
{
    const char *text = ptk_safetensors_metadata(file, "config"), *path = ptk_safetensors_path(file);
    *out = NULL;
    if (!text || ptk_find_mlperf_kind(ptk_safetensors_metadata(file, "workload")) != (int)kind)
        return ptk_fail(PTK_ERR_INPUT, "%s holds no weights of %s", path, ptk_mlperf_titles[kind]);
    *out = json_loads(text, 0, NULL);
    if (ptk_settings_check((const ptk_setting *const[]){ptk_mlperf_model_settings(kind), NULL}, *out) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s", path);
    return PTK_OK;
}

void ptk_mlperf_extents(const ptk_mlperf_config *config, int32_t extents[PTK_AXES])
{
    const int missing = PTK_AXES - config->extents.count;
    for (int axis = 0; axis < PTK_AXES; axis++)
        extents[axis] = axis < missing ? 1 : (int32_t)config->extents.values[axis - missing];
}

int64_t ptk_mlperf_pixels(const ptk_mlperf_config *config)
{
    int32_t extents[PTK_AXES];
    ptk_mlperf_extents(config, extents);
    return ptk_count_pixels(extents);
}

int64_t ptk_mlperf_targets(const ptk_mlperf_config *config)
{
    return config->kind == PTK_COSMOFLOW ? PTK_COSMOLOGICAL_PARAMETERS : ptk_mlperf_pixels(config);
}
