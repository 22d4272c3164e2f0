#include "mlpf/config.h"

#include "ops/bins/bins.h"
#include "ops/storage.h"

#include <inttypes.h>
#include <stddef.h>

static const char *const CONV_TYPES[] = {"attention", "gnn_lsh", NULL};
static const char *const ENCODINGS[] = {"split", "joint", NULL};
static const char *const REPRESENTATIONS[] = {"last", "concat", NULL};
static const char *const BIN_KERNELS[] = {"gaussian", "attention", NULL};
static const char *const REGRESSION_MODES[] = {"direct",          "additive",        "multiplicative",        "linear",
                                               "direct-elemtype", "linear-elemtype", "direct-elemtype-split", NULL};
/* In the order of ptk_activation, after the identity. */
static const char *const ACTIVATIONS[] = {"elu", "relu", "relu6", "leakyrelu", "gelu", NULL};
const char *const ptk_mlpf_dtype_names[] = {[PTK_F32] = "fp32", [PTK_BF16] = "bf16", [PTK_F16] = "fp16", NULL};

#define SETTING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_mlpf_config, member)
#define SIZE(member) SETTING(member, INTEGER), .min = 1, .max = 1 << 16
#define RATE(member) SETTING(member, REAL), .max = 0.99
#define FIXED(name, json) .key = (name), .kind = PTK_SETTING_FIXED, .fixed = (json)

const ptk_setting ptk_mlpf_architecture_settings[] = {
    {SETTING(dialect, CHOICE), .choices = ptk_dialect_names},
    {SETTING(dataset, CHOICE), .choices = ptk_detector_names},
    {SETTING(conv_type, CHOICE), .choices = CONV_TYPES},
    {SETTING(input_dim, INTEGER), .min = PTK_X_COMMON_COLUMNS, .max = 4096},
    {SETTING(num_classes, INTEGER), .min = 2, .max = PTK_MAX_CLASSES},
    {SETTING(elemtypes, INTEGERS), .min = 1, .max = 1 << 16},
    {SETTING(num_convs, INTEGER), .max = 1024},
    {SIZE(embedding_dim)},
    {SIZE(width)},
    {SETTING(activation, CHOICE), .choices = ACTIVATIONS},
    {SETTING(split_backbone, FLAG)},
    {SETTING(task_queries, FLAG)},
    {SETTING(final_norm, FLAG)},
    {SIZE(num_heads)},
    {SETTING(mask_keys, FLAG)},
    {SETTING(layernorm, FLAG)},
    {SIZE(bin_size)},
    {SETTING(max_num_bins, INTEGER), .min = 2, .max = 1 << 16},
    {SIZE(distance_dim)},
    {SIZE(ffn_dist_hidden_dim)},
    {SETTING(ffn_dist_num_layers, INTEGER), .max = 64},
    {SETTING(num_node_messages, INTEGER), .min = 1, .max = 64},
    {SIZE(num_attention_heads)},
    {SIZE(num_interbin_heads)},
    {RATE(dropout_ff)},
    {RATE(dropout_conv_id_ff)},
    {RATE(dropout_conv_reg_ff)},
    {RATE(dropout_conv_id_mha)},
    {RATE(dropout_conv_reg_mha)},
    {SETTING(input_encoding, CHOICE), .choices = ENCODINGS},
    {SETTING(representation, CHOICE), .choices = REPRESENTATIONS},
    {SETTING(regression_modes, CHOICES), .choices = REGRESSION_MODES, .max = PTK_MOMENTUM_COLUMNS},
    {SETTING(pu_outputs, INTEGER), .max = 2},
    {FIXED("num_or_hashes", "1")},
    {SETTING(num_and_hashes, INTEGER), .min = 1, .max = 16},
    {SETTING(kernel_type, CHOICE), .choices = BIN_KERNELS},
    {SETTING(use_interbin_attention, FLAG)},
    {SETTING(coordinate_scale, REAL), .max = 1e4},
    {0},
};

#define LOSS_WEIGHT(name, column)                                                                                  \
    .key = (name), .kind = PTK_SETTING_REAL, .offset = offsetof(ptk_mlpf_config, regression_loss_weights[column]), \
    .max = 1e6

static const ptk_setting LOSS_WEIGHTS[] = {
    {LOSS_WEIGHT("pt", PTK_PT)},           {LOSS_WEIGHT("eta", PTK_ETA)},       {LOSS_WEIGHT("sin_phi", PTK_SIN_PHI)},
    {LOSS_WEIGHT("cos_phi", PTK_COS_PHI)}, {LOSS_WEIGHT("energy", PTK_ENERGY)}, {0},
};

#define CALIBRATION(member, type) \
    .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_mlpf_config, task_loss_weights.member)

static const ptk_setting TASK_WEIGHTS[] = {
    {CALIBRATION(calibration_steps, INTEGER), .min = 1, .max = 1e9},
    {CALIBRATION(epsilon, REAL), .min = 1e-30, .max = 1},
    {CALIBRATION(min_weight, REAL), .min = 1e-30, .max = 1e30},
    {CALIBRATION(max_weight, REAL), .min = 1e-30, .max = 1e30},
    {0},
};

const ptk_setting ptk_mlpf_usage_settings[] = {
    {SETTING(dtype, CHOICE), .choices = ptk_mlpf_dtype_names},
    {SETTING(pad_to_multiple_elements, INTEGER), .max = 1 << 24},
    {.key = "regression_loss_weights", .kind = PTK_SETTING_GROUP, .members = LOSS_WEIGHTS},
    {.key = "task_loss_weights", .kind = PTK_SETTING_GROUP, .members = TASK_WEIGHTS},
    {SETTING(sort_data, FLAG)},
    {0},
};

/* The production transformer, with upstream's defaults for the graph network's own settings. */
static const ptk_mlpf_config DEFAULTS = {
    .dataset = PTK_DETECTOR_CLIC,
    .num_convs = 3,
    .embedding_dim = 256,
    .width = 256,
    .regression_modes = {PTK_MOMENTUM_COLUMNS,
                         {PTK_MODE_DIRECT_SPLIT_BY_TYPE, PTK_MODE_LINEAR, PTK_MODE_LINEAR, PTK_MODE_LINEAR,
                          PTK_MODE_DIRECT_SPLIT_BY_TYPE}},
    .task_queries = true,
    .num_heads = 16,
    .layernorm = true,
    .bin_size = 100,
    .max_num_bins = 200,
    .distance_dim = 128,
    .ffn_dist_hidden_dim = 128,
    .ffn_dist_num_layers = 2,
    .num_node_messages = 2,
    .num_and_hashes = 1,
    .num_attention_heads = 4,
    .num_interbin_heads = 4,
    .regression_loss_weights = {1, 0.01, 0.01, 0.01, 1},
    .task_loss_weights = {100, 1e-8, 0.01, 1000},
};

static void fill_in_the_rest(const json_t *settings, const ptk_dataset *data, ptk_mlpf_config *config)
{
    if (!json_object_get(settings, "dataset") && data && data->detector != PTK_DETECTOR_UNKNOWN)
        config->dataset = data->detector;
    const ptk_layout *layout = ptk_detector_layout(config->dataset);
    if (!config->input_dim)
        config->input_dim = data ? data->features : layout->features;
    if (!config->num_classes)
        config->num_classes = layout->class_count;
    if (!config->elemtypes.count)
        for (; config->elemtypes.count < layout->type_count; config->elemtypes.count++)
            config->elemtypes.values[config->elemtypes.count] = layout->types[config->elemtypes.count];
    if (!json_object_get(settings, "final_norm"))
        config->final_norm = config->conv_type == PTK_CONV_ATTENTION;
    if (!json_object_get(settings, "pu_outputs") && config->dialect == PTK_DIALECT_V25)
        config->pu_outputs = 2;
    if (!json_object_get(settings, "mask_keys"))
        config->mask_keys = config->dialect == PTK_DIALECT_CALIB;
    config->split_backbone |= ptk_mlpf_dialect(config)->is_classic;
    config->task_queries &= !config->split_backbone;
}

bool ptk_mlpf_retypes_hits(const ptk_mlpf_config *config)
{
    return config->dialect == PTK_DIALECT_CALIB &&
           (config->dataset == PTK_DETECTOR_CLIC_HITS || config->dataset == PTK_DETECTOR_CLD_HITS);
}

static ptk_status check_dialect(const ptk_mlpf_config *config)
{
    const char *name = ptk_dialect_names[config->dialect];
    const ptk_dialect *dialect = ptk_mlpf_dialect(config);
    if (config->pu_outputs && !dialect->may_have_pileup_head)
        return ptk_fail(PTK_ERR_INPUT, "the dialect %s has no pile-up head. Set pu_outputs to 0", name);
    if (config->conv_type == PTK_CONV_GNN_LSH && dialect->may_have_pileup_head)
        return ptk_fail(PTK_ERR_INPUT,
                        "conv_type is gnn_lsh, and Partikern lacks the graph network of the dialect %s. "
                        "Use a model of v3.0 or later",
                        name);
    if (ptk_mlpf_retypes_hits(config) && config->input_dim <= PTK_HIT_SUBDETECTOR_COLUMN)
        return ptk_fail(PTK_ERR_INPUT,
                        "input_dim is %" PRId64 ", but calib takes a hit's type from column %d. Raise it",
                        config->input_dim, PTK_HIT_SUBDETECTOR_COLUMN);
    for (int c = 0; c < PTK_MOMENTUM_COLUMNS && dialect->calibrates_loss; c++)
        if (config->regression_loss_weights[c] != DEFAULTS.regression_loss_weights[c])
            return ptk_fail(PTK_ERR_INPUT, "the dialect %s calibrates its weights. Remove regression_loss_weights",
                            name);
    if (config->task_loss_weights.min_weight > config->task_loss_weights.max_weight)
        return ptk_fail(PTK_ERR_INPUT, "task_loss_weights has a min_weight above its max_weight. Change one of them");
    return PTK_OK;
}

static ptk_status check_heads(const char *dim_key, int64_t dim, const char *heads_key, int64_t heads)
{
    if (dim % heads == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_INPUT, "%s (%" PRId64 ") must be a multiple of %s (%" PRId64 "). Change one of them",
                    dim_key, dim, heads_key, heads);
}
#define CHECK_HEADS(config, dim, heads) check_heads(#dim, (config)->dim, #heads, (config)->heads)

static ptk_status check_graph_options(const ptk_mlpf_config *config)
{
    const bool attends = config->kernel_type == PTK_BIN_KERNEL_ATTENTION;
    if (ptk_mlpf_dialect(config)->is_classic &&
        (config->num_and_hashes > 1 || attends || config->use_interbin_attention))
        return ptk_fail(PTK_ERR_INPUT,
                        "the dialect %s takes num_and_hashes, kernel_type and use_interbin_attention only at their "
                        "defaults. Use head or calib",
                        ptk_dialect_names[config->dialect]);
    if (ptk_mlpf_dialect(config)->is_classic && config->coordinate_scale > 0)
        return ptk_fail(PTK_ERR_INPUT, "the dialect %s takes no coordinate_scale. Use head or calib",
                        ptk_dialect_names[config->dialect]);
    if (!ptk_hash_fits(config->max_num_bins, config->num_and_hashes))
        return ptk_fail(PTK_ERR_INPUT,
                        "max_num_bins (%" PRId64 ") to the power of num_and_hashes (%" PRId64 ") is above 2^31. "
                        "Lower one of them",
                        config->max_num_bins, config->num_and_hashes);
    if (attends) {
        PTK_TRY(CHECK_HEADS(config, distance_dim, num_attention_heads));
        PTK_TRY(CHECK_HEADS(config, embedding_dim, num_attention_heads));
    }
    return config->use_interbin_attention ? CHECK_HEADS(config, embedding_dim, num_interbin_heads) : PTK_OK;
}

static ptk_status check_consistency(const ptk_mlpf_config *config)
{
    PTK_TRY(check_dialect(config));
    PTK_TRY(config->conv_type == PTK_CONV_ATTENTION ? CHECK_HEADS(config, embedding_dim, num_heads)
                                                    : check_graph_options(config));
    for (int t = 0; t < config->elemtypes.count; t++)
        for (int earlier = 0; earlier < t; earlier++)
            if (config->elemtypes.values[earlier] == config->elemtypes.values[t])
                return ptk_fail(PTK_ERR_INPUT, "elemtypes lists %" PRId64 " twice. Remove one",
                                config->elemtypes.values[t]);
    return PTK_OK;
}

ptk_status ptk_mlpf_configure(const json_t *settings, const ptk_dataset *data, ptk_mlpf_config *config)
{
    if (data && data->detector == PTK_DETECTOR_UNKNOWN && !json_object_get(settings, "dataset"))
        return ptk_fail(PTK_ERR_INPUT,
                        "neither the name of %s nor its %d columns tell its detector. Give it in a "
                        "--config file, as in {\"dataset\": \"clic\"}",
                        data->name, data->features);
    *config = DEFAULTS;
    ptk_settings_read(ptk_mlpf_architecture_settings, settings, config);
    ptk_settings_read(ptk_mlpf_usage_settings, settings, config);
    fill_in_the_rest(settings, data, config);
    return check_consistency(config);
}

int64_t ptk_mlpf_representation_dim(const ptk_mlpf_config *config)
{
    const bool joins_blocks = config->representation == PTK_REPRESENTATION_CONCAT && config->num_convs > 0;
    return config->embedding_dim * (joins_blocks ? config->num_convs : 1);
}

float ptk_mlpf_element_type(const ptk_mlpf_config *config, const float *element)
{
    return ptk_mlpf_retypes_hits(config) ? ptk_hit_type(element[PTK_HIT_SUBDETECTOR_COLUMN]) : element[PTK_X_TYPE];
}

int ptk_mlpf_readout_heads(const ptk_mlpf_config *config)
{
    if (config->conv_type == PTK_CONV_ATTENTION)
        return (int)config->num_heads;
    int heads = 8;
    while (ptk_mlpf_representation_dim(config) % heads)
        heads /= 2;
    return heads;
}

ptk_status ptk_mlpf_check_data(const ptk_mlpf_config *config, const ptk_dataset *data)
{
    const ptk_layout *own = ptk_detector_layout(config->dataset);
    const ptk_layout *found = data->detector == PTK_DETECTOR_UNKNOWN ? own : ptk_detector_layout(data->detector);
    if (found != own)
        return ptk_fail(PTK_ERR_INPUT,
                        "the model is for %s (%" PRId64 " columns), but %s holds %s (%d columns). Use a "
                        "model and data of the same kind",
                        own->description, config->input_dim, data->name, found->description, data->features);
    if (data->features > config->input_dim)
        return ptk_fail(PTK_ERR_INPUT,
                        "the model takes %" PRId64 " columns, but %s has %d. Use the dataset version "
                        "that it was made for, or train a model on this one",
                        config->input_dim, data->name, data->features);
    return PTK_OK;
}
