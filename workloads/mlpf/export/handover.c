#include "mlpf/export/export.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <stdarg.h>

#define KEEP_IT_HERE "Run it with Partikern"
#define USE_ONNX "Export it as ONNX, with an --out that ends in .onnx"
#define ONE_AT_A_TIME "Upstream gives the same results only on batches of one event"

PTK_PRINTF(2) static void warn(ptk_mlpf_handover *handover, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(handover->warnings, json_vsprintf(format, arguments));
    va_end(arguments);
}

static ptk_status check_transformer(const ptk_mlpf_config *config)
{
    if (config->width != config->embedding_dim)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "upstream's transformer has a width equal to its embedding_dim, and here they are %" PRId64
                        " and %" PRId64 ". " USE_ONNX,
                        config->width, config->embedding_dim);
    if (config->dialect == PTK_DIALECT_V25 && config->pu_outputs != 2)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "upstream's v2.5 has pu_outputs 2, and not %" PRId64 ". " USE_ONNX,
                        config->pu_outputs);
    return PTK_OK;
}

static ptk_status check_graph_network(const ptk_mlpf_config *config)
{
    if (config->final_norm)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "upstream's graph network has no final_norm. " KEEP_IT_HERE);
    if (config->coordinate_scale > 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "upstream's graph network has no coordinate_scale. " KEEP_IT_HERE);
    return PTK_OK;
}

/* Only calib and v2 can exclude padded keys. Once they are excluded, calib also has the networks of head and v3. */
static void exclude_padded_keys(ptk_mlpf_handover *handover)
{
    ptk_mlpf_config *config = &handover->config, as_calib = *config;
    as_calib.dialect = PTK_DIALECT_CALIB;
    const bool has_network_of_calib = config->dialect == PTK_DIALECT_HEAD || config->dialect == PTK_DIALECT_V3;
    if (has_network_of_calib && !ptk_mlpf_retypes_hits(&as_calib)) {
        warn(handover,
             "this %s model was trained without padded keys, so it goes out as calib, which can exclude "
             "them. The outputs are the same, but further training there has calib's loss",
             ptk_dialect_names[config->dialect]);
        *config = as_calib;
    }
    config->mask_keys = config->dialect == PTK_DIALECT_CALIB || config->dialect == PTK_DIALECT_V2;
    if (config->mask_keys)
        return;
    handover->is_exact = false;
    config->pad_to_multiple_elements = 0;
    warn(handover,
         "this model was trained without padded keys, which upstream's %s cannot exclude, and %s. " ONE_AT_A_TIME,
         ptk_dialect_names[config->dialect],
         has_network_of_calib ? "calib would change the types of its hits" : "no other dialect has its network");
}

static void plan_transformer(const ptk_mlpf_source *source, ptk_mlpf_handover *handover)
{
    if (source->pad_keys == PTK_PAD_KEYS_NONE)
        exclude_padded_keys(handover);
    if (source->pad_keys == PTK_PAD_KEYS_TO_MULTIPLE && source->was_trained_here) {
        handover->is_exact = false;
        warn(handover,
             "in training each event was padded to a multiple of %" PRId64 ", and upstream also pads it to "
             "the longest of its batch. " ONE_AT_A_TIME ", or of one padded length",
             handover->config.pad_to_multiple_elements);
    }
}

/* Upstream needs whole bins, and does not pad to them by itself. The number of bins sets the hash. */
static void plan_graph_network(const ptk_mlpf_source *source, ptk_mlpf_handover *handover)
{
    ptk_mlpf_config *config = &handover->config;
    if (!source->was_trained_here)
        return;
    const int64_t multiple = ptk_max(1, config->pad_to_multiple_elements);
    config->pad_to_multiple_elements = ptk_round_up(multiple, config->bin_size);
    handover->is_exact = false;
    if (multiple % config->bin_size && config->bin_size % multiple)
        warn(handover,
             "upstream needs whole bins, so it pads to a multiple of %" PRId64 " and not of %" PRId64
             ", which can change the hash",
             config->pad_to_multiple_elements, multiple);
    if (ptk_mlpf_dialect(config)->is_classic)
        warn(handover,
             "the hash depends on the padded length, and upstream's sort of equal hashes is not stable. " ONE_AT_A_TIME
             ", and with its switch stable_sort on");
    else
        warn(handover,
             "upstream pads a batch to its longest event, and past %" PRId64 " elements that switches on the "
             "hash for all. From that length on, it gives the same results only on batches of one event",
             (config->max_num_bins / 2 * 2 - 1) * config->bin_size);
}

static void compare_training(const ptk_mlpf_source *source, ptk_mlpf_handover *handover)
{
    if (!source->has_recipe)
        warn(handover,
             "how the model was trained is not known, so it gets the default optimiser and schedule, and no moments");
    else if (!source->state.moments[0] && source->recipe.optimizer != PTK_SGD)
        warn(handover, "no checkpoint has the optimiser's moments for these weights, so they start anew upstream");
    if (source->state.progress.step + 1 < source->recipe.warmup_steps)
        warn(handover, "upstream has no warm-up, so it goes on at the full learning rate");
}

static const char *name_version(const ptk_mlpf_config *config)
{
    static const char *const BY_PILEUP_HEAD[] = {"v2.2.0", "v2.3.0", "v2.4.0"};
    static const char *const VERSIONS[] = {
        [PTK_DIALECT_CALIB] = "commit 65f0d2ae or later",
        [PTK_DIALECT_HEAD] = "commit 7e8a7104",
        [PTK_DIALECT_V3] = "v3.1.0",
        [PTK_DIALECT_V30] = "v3.0.0",
        [PTK_DIALECT_V25] = "v2.5.0",
    };
    if (config->dialect == PTK_DIALECT_CALIB && config->conv_type == PTK_CONV_ATTENTION && !config->mask_keys)
        return "commit 65f0d2ae; later ones always exclude padded keys";
    return config->dialect == PTK_DIALECT_V2 ? BY_PILEUP_HEAD[config->pu_outputs] : VERSIONS[config->dialect];
}

ptk_status ptk_mlpf_plan_handover(const ptk_mlpf_source *source, ptk_mlpf_handover *handover)
{
    *handover = (ptk_mlpf_handover){.config = source->model->config, .is_exact = true, .warnings = json_array()};
    const bool is_transformer = handover->config.conv_type == PTK_CONV_ATTENTION;
    const ptk_status status = (is_transformer ? check_transformer : check_graph_network)(&handover->config);
    if (status != PTK_OK)
        return ptk_fail_within(status, "%s", source->path);
    (is_transformer ? plan_transformer : plan_graph_network)(source, handover);
    compare_training(source, handover);
    handover->config.dtype = source->trained_dtype;
    handover->version = name_version(&handover->config);
    return PTK_OK;
}
