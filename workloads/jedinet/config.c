#include "jedinet/config.h"

#include "base/arithmetic.h"
#include "ops/edges/layers.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

static const char *const ACTIVATION_NAMES[] = {"relu", "elu", "selu", NULL};
static const ptk_activation ACTIVATIONS[] = {PTK_RELU, PTK_ELU, PTK_SELU};

#define SETTING(name, member, type) \
    .key = (name), .kind = PTK_SETTING_##type, .offset = offsetof(ptk_jedinet_config, member)
const ptk_setting ptk_jedinet_settings[] = {
    {SETTING("N", slots, INTEGER), .min = 1, .max = PTK_MOST_JET_SLOTS},
    {SETTING("P", features, INTEGER), .min = 1, .max = PTK_MOST_JET_FEATURES},
    {SETTING("H", hidden, INTEGER), .min = 2, .max = PTK_MOST_FIRST_WIDTH},
    {SETTING("De", edge_width, INTEGER), .min = 1, .max = PTK_MOST_THIRD_WIDTH},
    {SETTING("Do", node_width, INTEGER), .min = 1, .max = 1024},
    {SETTING("classes", classes, INTEGER), .min = 2, .max = PTK_MOST_JET_CLASSES},
    {SETTING("act_r", activations[PTK_ON_EDGES], CHOICE), .choices = ACTIVATION_NAMES},
    {SETTING("act_o", activations[PTK_ON_NODES], CHOICE), .choices = ACTIVATION_NAMES},
    {SETTING("act_c", activations[PTK_ON_JETS], CHOICE), .choices = ACTIVATION_NAMES},
    {SETTING("sum_o", sums_nodes, FLAG)},
    {0},
};

const char *const ptk_jedinet_preset_names[] = {"n150_sum", "n100", "n50_sum", "tiny", NULL};

enum { RELU, ELU, SELU };
static const struct {
    ptk_jedinet_config config;
    double rate;
    int batch, steps;
} PRESETS[] = {
    {{150, PTK_JET_FEATURES, PTK_JET_CLASSES, 50, 14, 12, {SELU, SELU, SELU}, true}, 1e-4, 100, 100000},
    {{100, PTK_JET_FEATURES, PTK_JET_CLASSES, 30, 10, 10, {ELU, ELU, ELU}, false}, 1e-4, 100, 100000},
    {{50, PTK_JET_FEATURES, PTK_JET_CLASSES, 50, 12, 14, {RELU, RELU, SELU}, true}, 1e-4, 100, 100000},
    {{24, PTK_JET_FEATURES, PTK_JET_CLASSES, 24, 8, 8, {SELU, SELU, SELU}, true}, 2e-3, 64, 3000},
};
_Static_assert(PTK_COUNT(PRESETS) + 1 == PTK_COUNT(ptk_jedinet_preset_names), "each has a name");

ptk_status ptk_jedinet_preset(const char *name, json_t **out)
{
    *out = NULL;
    for (int p = 0; p < PTK_COUNT(PRESETS); p++) {
        if (strcmp(name, ptk_jedinet_preset_names[p]) != 0)
            continue;
        *out = json_pack("{s:f, s:i, s:i, s:i, s:s}", "lr", PRESETS[p].rate, "batch_size", PRESETS[p].batch,
                         "num_steps", PRESETS[p].steps, "weight_decay", 0, "lr_schedule", "constant");
        return ptk_settings_write(ptk_jedinet_settings, &PRESETS[p].config, *out);
    }
    return ptk_fail(PTK_ERR_ARGUMENT, "JEDI-net has no preset '%s'. It has n150_sum, n100, n50_sum and tiny", name);
}

bool ptk_is_jedinet(const ptk_safetensors *file)
{
    return ptk_safetensors_find(file, "fr1.weight") || ptk_safetensors_metadata(file, "sum_o");
}

/* Metadata is all text, and has a flag as 0 or 1. */
static json_t *parse_value(const ptk_setting *setting, const char *text)
{
    if (setting->kind == PTK_SETTING_FLAG && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
        return json_boolean(*text == '1');
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(text);
}

ptk_status ptk_jedinet_read_metadata(const ptk_safetensors *file, json_t **out)
{
    *out = json_object();
    for (const ptk_setting *setting = ptk_jedinet_settings; setting->key; setting++) {
        const char *text = ptk_safetensors_metadata(file, setting->key);
        if (!text)
            return ptk_fail(PTK_ERR_INPUT, "%s is no JEDI-net: its metadata lacks '%s'", ptk_safetensors_path(file),
                            setting->key);
        ptk_json_put(out, setting->key, parse_value(setting, text));
    }
    if (ptk_settings_check((const ptk_setting *const[]){ptk_jedinet_settings, NULL}, *out) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s", ptk_safetensors_path(file));
    return PTK_OK;
}

ptk_status ptk_jedinet_write_metadata(const ptk_jedinet_config *config, json_t **out)
{
    json_t *settings = json_object(), *value;
    const char *key;
    const ptk_status status = ptk_settings_write(ptk_jedinet_settings, config, settings);
    *out = json_pack("{s:s}", "workload", "jedinet");
    json_object_foreach (settings, key, value) {
        const int number = json_is_true(value) ? 1 : (int)json_integer_value(value);
        ptk_json_put(out, key, json_is_string(value) ? json_incref(value) : json_sprintf("%d", number));
    }
    json_decref(settings);
    return *out ? status : ptk_fail(PTK_ERR_MEMORY, "cannot describe the model");
}

ptk_activation ptk_jedinet_activation(const ptk_jedinet_config *config, int stage)
{
    return ACTIVATIONS[config->activations[stage]];
}

/* The first layer's input has no gradient. */
double ptk_jedinet_flops(const ptk_jedinet_config *config, bool is_training)
{
    const int64_t slots = config->slots, wide = config->hidden, narrow = wide / 2;
    const int64_t first = slots * 2 * config->features * wide;
    const int64_t edges = slots * (slots - 1) * narrow * (wide + config->edge_width);
    const int64_t nodes =
        slots * ((config->features + config->edge_width) * wide + narrow * (wide + config->node_width));
    const int64_t jet =
        config->node_width * (config->sums_nodes ? 1 : slots) * wide + narrow * (wide + config->classes);
    return 2.0 * (double)(is_training ? 2 * first + 3 * (edges + nodes + jet) : first + edges + nodes + jet);
}

ptk_class_name ptk_name_jet_class(int64_t classes, int number)
{
    static const char *const NAMES[PTK_JET_CLASSES] = {"gluon", "quark", "W", "Z", "top"};
    ptk_class_name name;
    if (classes == PTK_JET_CLASSES)
        snprintf(name.text, sizeof name.text, "%s", NAMES[number]);
    else
        snprintf(name.text, sizeof name.text, "class_%d", number);
    return name;
}
