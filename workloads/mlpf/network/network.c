#include "mlpf/network/layers.h"

#include "ops/mlpf/mlpf.h"
#include "ops/segment/segment.h"

#include <stdio.h>

/* An encoder and its blocks, by the names of their weights and of their traces. */
typedef struct stack_names {
    const char *encoder, *blocks, *trace;
} stack_names;

typedef struct branch_names {
    const char *task, *final_norm;
    stack_names own_stack;
} branch_names;

enum { CLASSIFICATION, REGRESSION, BRANCHES };
enum { MODERN, CLASSIC };

static const stack_names SHARED_STACK = {"nn0", "backbone", "shared"};
static const branch_names NAMES[][BRANCHES] = {
    [MODERN] = {{"classification", "classification_norm", {"_nn0_id", "_backbone_id", "id"}},
                {"regression", "regression_norm", {"_nn0_reg", "_backbone_reg", "reg"}}},
    [CLASSIC] = {{"classification", "final_norm_id", {"nn0_id", "conv_id", "id"}},
                 {"regression", "final_norm_reg", {"nn0_reg", "conv_reg", "reg"}}},
};

static ptk_tensor *add_integers(ptk_graph *graph, int64_t count)
{
    return ptk_graph_input(graph, ptk_matrix(PTK_I32, count, 1), NULL);
}

static bool has_dropout(const ptk_mlpf_config *config)
{
    return config->dropout_ff > 0 || config->dropout_conv_id_ff > 0 || config->dropout_conv_reg_ff > 0 ||
           config->dropout_conv_id_mha > 0 || config->dropout_conv_reg_mha > 0;
}

static bool does_padding_reach_blocks(const ptk_mlpf_config *config)
{
    const ptk_dialect *dialect = ptk_mlpf_dialect(config);
    return config->input_encoding == PTK_ENCODING_JOINT && dialect->is_classic && !dialect->adds_to_normed_input;
}

static void add_bin_inputs(ptk_mlpf_network *network, const ptk_mlpf_config *config)
{
    ptk_graph *graph = &network->graph;
    const int64_t events = network->capacity.events, rows = network->capacity.rows;
    const int64_t bins = rows / config->bin_size + events;
    network->bins = add_integers(graph, bins + 1);
    network->hash_columns = add_integers(graph, events);
    if (!config->use_interbin_attention)
        return;
    network->bins_of_events = add_integers(graph, events + 1);
    network->bin_shares = ptk_graph_input(graph, ptk_matrix(PTK_F32, rows, 1), network->bins);
    if (graph->training && has_dropout(config))
        network->bin_noise_keys = ptk_graph_input(graph, ptk_matrix(PTK_I32, bins, 2), network->bins_of_events);
}

static void add_inputs(ptk_mlpf_network *network, const ptk_mlpf_config *config, ptk_mlpf_task task)
{
    ptk_graph *graph = &network->graph;
    const int64_t events = network->capacity.events, rows = network->capacity.rows;
    network->events = add_integers(graph, events + 1);
    network->x = ptk_graph_input(graph, ptk_matrix(PTK_F32, rows, config->input_dim), network->events);
    network->types = add_integers(graph, config->elemtypes.count + 2);
    network->type_order = add_integers(graph, rows);
    if (config->conv_type == PTK_CONV_GNN_LSH) {
        add_bin_inputs(network, config);
    } else if (network->capacity.padding && !config->mask_keys) {
        network->pad_counts = add_integers(graph, events);
        if (does_padding_reach_blocks(config))
            network->blank_element = ptk_graph_input(graph, ptk_matrix(PTK_F32, 1, config->input_dim), NULL);
    }
    if (task == PTK_MLPF_PREDICT && network->capacity.selection)
        network->wants_particles_only = add_integers(graph, 1);
    if (task != PTK_MLPF_PREDICT) {
        network->targets = ptk_graph_input(graph, ptk_matrix(PTK_F32, rows, PTK_TARGET_COLUMNS), network->events);
        network->loss_scales = ptk_graph_input(graph, ptk_vector_shape(PTK_LOSS_TERMS), NULL);
        if (config->pu_outputs)
            network->pileup_scale = ptk_graph_input(graph, ptk_vector_shape(1), NULL);
    }
    if (task == PTK_MLPF_TRAIN && has_dropout(config))
        network->noise_keys = ptk_graph_input(graph, ptk_matrix(PTK_I32, rows, 2), network->events);
}

/* Only the older dialects give the regression's attention blocks rates of their own. */
static scope with_block_rates(scope s, int branch)
{
    const ptk_mlpf_config *config = s.config;
    const bool has_own = ptk_mlpf_dialect(config)->is_classic && branch == REGRESSION;
    if (config->conv_type == PTK_CONV_ATTENTION) {
        s.dropout = has_own ? config->dropout_conv_reg_ff : config->dropout_conv_id_ff;
        s.attention_dropout = has_own ? config->dropout_conv_reg_mha : config->dropout_conv_id_mha;
    }
    return s;
}

static ptk_tensor *run_stack(scope s, const stack_names *names, int branch)
{
    s.dim = s.config->embedding_dim;
    const scope encoder = ptk_within(s, "%s", names->encoder);
    ptk_tensor *embedding = ptk_trace(s, ptk_encode(encoder), "act/%s/embedding", names->trace);
    ptk_tensor *x = embedding, *representation = embedding;
    s = with_block_rates(s, branch);
    for (int layer = 0; layer < s.config->num_convs; layer++) {
        const scope block = ptk_within(s, "%s.%d", names->blocks, layer);
        char trace_name[PTK_NAME_SIZE];
        snprintf(trace_name, sizeof trace_name, "act/%s/block%d", names->trace, layer);
        if (s.config->conv_type == PTK_CONV_GNN_LSH)
            x = ptk_graph_block(block, x, trace_name);
        else
            x = ptk_attention_block(block, x, layer == s.config->num_convs - 1 ? embedding : NULL,
                                    layer == 0 ? ptk_encode_padding(encoder) : NULL);
        ptk_trace(s, x, "%s", trace_name);
        const bool joins = layer > 0 && s.config->representation == PTK_REPRESENTATION_CONCAT;
        representation = joins ? ptk_concat(s, representation, x) : x;
    }
    return representation;
}

static predictions predict(scope s)
{
    ptk_tensor *shared = s.config->split_backbone ? NULL : run_stack(s, &SHARED_STACK, CLASSIFICATION);
    ptk_tensor *branches[BRANCHES];
    for (int b = 0; b < BRANCHES; b++) {
        const branch_names *names = &NAMES[ptk_mlpf_dialect(s.config)->is_classic ? CLASSIC : MODERN][b];
        branches[b] = shared ? shared : run_stack(s, &names->own_stack, b);
        if (s.config->task_queries)
            branches[b] = ptk_readout(s, names->task, branches[b]);
        if (s.config->final_norm)
            branches[b] = ptk_layer_norm(ptk_within(s, "%s", names->final_norm), branches[b], PTK_LAYER_NORM_EPSILON);
    }
    return ptk_heads(s, branches[CLASSIFICATION], branches[REGRESSION]);
}

/* Every graph declares the task weights, since every file of the model holds them. */
static ptk_tensor *declare_task_weights(scope s)
{
    const ptk_parameter weights = {.name = PTK_MLPF_TASK_WEIGHTS,
                                   .shape = ptk_vector_shape(PTK_LOSS_TERMS),
                                   .initialiser = {PTK_INIT_CONSTANT, 1},
                                   .frozen = true};
    return ptk_mlpf_dialect(s.config)->calibrates_loss ? ptk_graph_parameter(s.graph, &weights) : NULL;
}

static ptk_tensor *add_loss(scope s, predictions out, ptk_tensor *task_weights)
{
    const ptk_mlpf_network *network = s.network;
    const ptk_loss_attributes attributes = {.weighs_all_errors = ptk_mlpf_dialect(s.config)->calibrates_loss};
    ptk_tensor *terms = PTK_APPLY(s.graph, ptk_op_mlpf_loss, &attributes, network->events, network->targets, out.binary,
                                  out.pid, out.momentum, network->loss_scales, task_weights);
    if (out.pileup)
        terms = ptk_concat(s, terms,
                           PTK_APPLY(s.graph, ptk_op_mlpf_pileup_loss, NULL, network->events, network->targets,
                                     out.pileup, network->pileup_scale));
    return PTK_APPLY(s.graph, ptk_op_segment_sum, NULL, network->events, terms);
}

static ptk_tensor *decode(ptk_mlpf_network *network, predictions out)
{
    network->binary = ptk_tensor_keep(out.binary, "out/binary");
    network->pid = ptk_tensor_keep(out.pid, "out/pid");
    network->momentum = ptk_tensor_keep(out.momentum, "out/momentum");
    network->pileup = out.pileup ? ptk_tensor_keep(out.pileup, "out/pu") : NULL;
    return PTK_APPLY(&network->graph, ptk_op_mlpf_decode, NULL, network->events, network->x, out.binary, out.pid,
                     out.momentum);
}

ptk_status ptk_mlpf_build_network(ptk_mlpf_network *network, const ptk_mlpf_config *config, ptk_parameters *parameters,
                                  ptk_mlpf_task task, ptk_mlpf_capacity capacity, bool traced)
{
    *network = (ptk_mlpf_network){.capacity = capacity};
    ptk_graph *graph = &network->graph;
    ptk_graph_start(graph, parameters, task == PTK_MLPF_TRAIN);
    add_inputs(network, config, task);
    const scope s = {
        .network = network,
        .config = config,
        .graph = graph,
        .traced = traced,
        .type = config->dtype,
        .dim = ptk_mlpf_representation_dim(config),
        .noise_keys = network->noise_keys,
        .dropout = config->dropout_ff,
        .attention_dropout = config->conv_type == PTK_CONV_ATTENTION ? config->dropout_conv_id_mha : 0,
    };
    const predictions out = predict(s);
    ptk_tensor *task_weights = declare_task_weights(s);
    network->result = task == PTK_MLPF_PREDICT ? decode(network, out) : add_loss(s, out, task_weights);
    ptk_tensor_keep(network->result, "result");
    return ptk_graph_status(graph);
}
