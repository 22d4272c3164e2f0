#include "mlpf/network/layers.h"

#include "ops/mlpf/mlpf.h"

static const dense_options IN_FP32 = {.in_fp32 = true};

static const struct {
    int32_t form;
    enum { COMMON, LAST_LAYER_BY_TYPE, MLP_BY_TYPE } weights;
} MODES[] = {
    [PTK_MODE_DIRECT] = {PTK_FORM_DIRECT, COMMON},
    [PTK_MODE_ADDITIVE] = {PTK_FORM_ADDITIVE, COMMON},
    [PTK_MODE_MULTIPLICATIVE] = {PTK_FORM_MULTIPLICATIVE, COMMON},
    [PTK_MODE_LINEAR] = {PTK_FORM_LINEAR, COMMON},
    [PTK_MODE_DIRECT_BY_TYPE] = {PTK_FORM_DIRECT, LAST_LAYER_BY_TYPE},
    [PTK_MODE_LINEAR_BY_TYPE] = {PTK_FORM_LINEAR, LAST_LAYER_BY_TYPE},
    [PTK_MODE_DIRECT_SPLIT_BY_TYPE] = {PTK_FORM_DIRECT, MLP_BY_TYPE},
};

static ptk_tensor *head_by_type(scope s, int64_t mode, ptk_tensor *sorted)
{
    if (MODES[mode].weights == MLP_BY_TYPE)
        return ptk_mlp_by_type(ptk_within(s, "nn"), sorted, 1, IN_FP32);
    if (MODES[mode].form != PTK_FORM_LINEAR)
        return ptk_pick_by_type(ptk_within(s, "nn"), sorted, 1, PTK_F32);
    ptk_tensor *scale = ptk_pick_by_type(ptk_within(s, "nn1"), sorted, 1, PTK_F32);
    return ptk_concat(s, scale, ptk_pick_by_type(ptk_within(s, "nn2"), sorted, 1, PTK_F32));
}

/* The heads that share their weights come first, so that x is done with once it has been sorted for the others. */
static ptk_tensor *regress(scope s, ptk_tensor *x, ptk_tensor *features)
{
    static const char *const NAMES[] = {"nn_pt", "nn_eta", "nn_sin_phi", "nn_cos_phi", "nn_energy"};
    const ptk_mlpf_network *network = s.network;
    const int64_t *modes = s.config->regression_modes.values;
    ptk_momentum_attributes attributes;
    ptk_tensor *heads[PTK_MOMENTUM_COLUMNS] = {0}, *sorted = s.stays_sorted ? x : NULL;
    for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        attributes.forms[c] = MODES[modes[c]].form;
        if (MODES[modes[c]].weights == COMMON)
            heads[c] =
                ptk_mlp(ptk_within(s, "%s.nn", NAMES[c]), x, attributes.forms[c] == PTK_FORM_LINEAR ? 2 : 1, IN_FP32);
    }
    for (int c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        if (heads[c])
            continue;
        sorted = sorted ? sorted : ptk_gather(s, x, network->type_order, network->types);
        heads[c] = head_by_type(ptk_within(s, "%s", NAMES[c]), modes[c], sorted);
    }
    return PTK_APPLY(s.graph, ptk_op_mlpf_momentum, &attributes, features->offsets, features, heads[PTK_PT],
                     heads[PTK_ETA], heads[PTK_SIN_PHI], heads[PTK_COS_PHI], heads[PTK_ENERGY]);
}

/* The other rows of the result are undefined. */
static ptk_tensor *regress_particles(scope s, ptk_tensor *x, ptk_tensor *binary)
{
    const ptk_mlpf_network *network = s.network;
    ptk_tensor *order = PTK_APPLY(s.graph, ptk_op_mlpf_select, NULL, network->types, network->type_order, binary,
                                  network->wants_particles_only);
    ptk_tensor *types = ptk_graph_output(s.graph, 1), *features = ptk_gather(s, network->x, order, types);
    s.stays_sorted = true;
    return ptk_scatter(s, regress(s, ptk_gather(s, x, order, types), features), order, types);
}

static ptk_tensor *classify(scope s, const char *name, ptk_tensor *x, int64_t classes, const char *output)
{
    return ptk_trace(s, ptk_mlp(ptk_within(s, "%s", name), x, classes, IN_FP32), "out/%s", output);
}

predictions ptk_heads(scope s, ptk_tensor *classification, ptk_tensor *regression)
{
    predictions out = {0};
    out.binary = classify(s, "nn_binary_particle", classification, 2, "binary");
    out.pid = classify(s, "nn_pid", classification, s.config->num_classes, "pid");
    if (s.config->pu_outputs)
        out.pileup = classify(s, "nn_pu", classification, s.config->pu_outputs, "pu");
    out.momentum = s.network->wants_particles_only ? regress_particles(s, regression, out.binary)
                                                   : regress(s, regression, s.network->x);
    ptk_trace(s, out.momentum, "out/momentum");
    return out;
}
