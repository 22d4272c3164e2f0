/* The graph network's block: elements that hash alike share a bin, and pass messages weighted by their distance. */
#include "mlpf/network/layers.h"

#include "ops/bins/bins.h"
#include "ops/gate/gate.h"
#include "ops/mlpf/mlpf.h"
#include "ops/permute/permute.h"

static bool is_v3(scope s)
{
    return ptk_mlpf_dialect(s.config)->is_classic;
}

static ptk_tensor *normalise(scope s, ptk_tensor *x)
{
    if (!s.config->layernorm)
        return x;
    return is_v3(s) ? ptk_layer_norm(s, x, PTK_GRAPH_NORM_EPSILON) : ptk_rms_norm(s, x, 1);
}

/* Upstream numbers maps, activations and dropouts alike. Each map between the first and the last is followed by a
 * dropout, which takes a number only if its rate is not 0. */
static ptk_tensor *locate_v3(scope s, ptk_tensor *x)
{
    int number = 0;
    for (int layer = 0; layer < s.config->ffn_dist_num_layers; layer++) {
        x = ptk_dense(ptk_within(s, "%d", number), x, s.config->ffn_dist_hidden_dim,
                      (dense_options){.activation = PTK_ELU});
        number += 2;
        if (layer > 0 && s.dropout > 0)
            x = ptk_dropout(ptk_within(s, "%d", number++), x);
    }
    return ptk_dense(ptk_within(s, "%d", number), x, s.config->distance_dim,
                     (dense_options){.activation = PTK_ELU, .in_fp32 = true});
}

/* Where the element is in the detector, mapped into the space of places. With this to start from, neighbours share a
 * bin from the first step on. The scale stays outside the weights, so that the optimiser can change them in proportion.
 */
static ptk_tensor *map_coordinates(scope s)
{
    const ptk_mlpf_config *config = s.config;
    const int impact_column = ptk_detector_layout(config->dataset)->impact_column;
    const ptk_coordinate_attributes attributes = {(float)config->coordinate_scale,
                                                  impact_column + 2 <= config->input_dim ? impact_column : 0};
    ptk_tensor *coordinates = PTK_APPLY(s.graph, ptk_op_mlpf_coordinates, &attributes, s.network->events, s.network->x);
    const ptk_initialiser keeps_distances = {PTK_INIT_NORMAL, 1 / sqrt((double)config->distance_dim)};
    const ptk_shape shape = ptk_matrix(PTK_F32, config->distance_dim, PTK_COORDINATES);
    s.type = PTK_F32;
    return ptk_project(s, coordinates, ptk_weight(s, "coordinates.weight", shape, keeps_distances), NULL);
}

/* Each element's place in the space where distances are measured. */
static ptk_tensor *locate(scope s, ptk_tensor *x)
{
    if (is_v3(s))
        return locate_v3(s, x);
    const int64_t hidden = s.config->ffn_dist_hidden_dim, dim = s.config->distance_dim;
    ptk_tensor *gate = ptk_dense(ptk_within(s, "gate_proj"), x, hidden, (dense_options){.no_bias = true});
    ptk_tensor *up = ptk_dense(ptk_within(s, "up_proj"), x, hidden, (dense_options){.no_bias = true});
    ptk_tensor *gated = PTK_APPLY(s.graph, ptk_op_silu_gate, NULL, x->offsets, gate, up);
    const dense_options last = {
        .no_bias = true, .in_fp32 = true, .residual = s.config->coordinate_scale > 0 ? map_coordinates(s) : NULL};
    ptk_tensor *places = ptk_dense(ptk_within(s, "down_proj"), gated, dim, last);
    return ptk_dropout(ptk_within(s, "dropout"), places);
}

static ptk_tensor *sort_by_hash(scope s, ptk_tensor *places, const char *trace_name)
{
    const int base = (int)s.config->max_num_bins, digits = (int)s.config->num_and_hashes;
    const int64_t rotations = (int64_t)digits * (base / 2), dim = s.config->distance_dim;
    ptk_tensor *directions =
        is_v3(s) ? ptk_frozen_weight(s, "codebook_random_rotations", ptk_matrix(PTK_F32, dim, rotations))
                 : ptk_frozen_weight(s, "lsh_proj.weight", ptk_matrix(PTK_F32, rotations, dim));
    const ptk_linear_attributes linear = {.transposed = is_v3(s), .type = PTK_F32};
    const ptk_hash_attributes hashing = {.overwrite_unused = !is_v3(s), .base = base, .digits = digits};
    const ptk_sort_attributes sorting = {base, digits};
    ptk_tensor *events = s.network->events;
    ptk_tensor *projections = PTK_APPLY(s.graph, ptk_op_linear, &linear, events, places, directions);
    ptk_tensor *hashes =
        PTK_APPLY(s.graph, ptk_op_signed_argmax, &hashing, events, projections, s.network->hash_columns);
    ptk_trace(s, hashes, "%s.hash", trace_name);
    return ptk_trace(s, PTK_APPLY(s.graph, ptk_op_segment_sort, &sorting, events, hashes), "%s.perm", trace_name);
}

/* How strongly each element is linked to each of its bin. */
static ptk_tensor *link_elements(scope s, ptk_tensor *places)
{
    if (s.config->kernel_type == PTK_BIN_KERNEL_ATTENTION)
        return ptk_attend_within_bins(s, places);
    const ptk_bin_attributes attributes = {(int)s.config->bin_size};
    return PTK_APPLY(s.graph, ptk_op_bin_adjacency, &attributes, places->offsets, places);
}

/* v3 stores its three matrices transposed, and starts them and the bias from a unit normal. */
static ptk_tensor *mix_channels(scope s, const char *name, ptk_tensor *x, const char *bias_name)
{
    const int64_t dim = s.config->embedding_dim;
    const ptk_initialiser normal = {PTK_INIT_NORMAL, 1}, zero = {PTK_INIT_CONSTANT, 0};
    ptk_tensor *weight = ptk_weight(s, name, ptk_matrix(PTK_F32, dim, dim), is_v3(s) ? normal : ptk_xavier(dim, dim));
    ptk_tensor *bias = bias_name ? ptk_weight(s, bias_name, ptk_vector_shape(dim), is_v3(s) ? normal : zero) : NULL;
    const ptk_linear_attributes attributes = {.transposed = is_v3(s), .type = s.type};
    return ptk_linear(s, attributes, x, weight, bias, NULL);
}

static ptk_tensor *convolve(scope s, ptk_tensor *x, ptk_tensor *adjacency)
{
    const ptk_bin_product_attributes by_head = {(int)(ptk_shape_cols(&adjacency->shape) / s.config->bin_size)};
    ptk_tensor *messages =
        PTK_APPLY(s.graph, ptk_op_bin_product, &by_head, x->offsets, mix_channels(s, "theta", x, NULL), adjacency);
    ptk_tensor *gate = mix_channels(s, "W_t", x, "b_t");
    ptk_tensor *own = mix_channels(s, "W_h", x, NULL);
    return ptk_dropout(s, PTK_APPLY(s.graph, ptk_op_highway, NULL, x->offsets, gate, messages, own));
}

ptk_tensor *ptk_graph_block(scope s, ptk_tensor *x, const char *trace_name)
{
    ptk_tensor *bins = s.network->bins;
    ptk_tensor *normed = normalise(ptk_within(s, "layernorm1"), x);
    ptk_tensor *places = ptk_trace(s, locate(ptk_within(s, "ffn_dist"), normed), "%s.dist", trace_name);
    const scope builder = ptk_within(s, "message_building_layer");
    ptk_tensor *order = sort_by_hash(builder, places, trace_name);
    ptk_tensor *adjacency = link_elements(ptk_within(builder, "kernel"), ptk_gather(s, places, order, bins));

    /* Messages are sums over a bin that nothing normalises, so a second convolution can pass the range of fp16. */
    if (s.type == PTK_F16)
        s.type = PTK_F32;
    const ptk_permute_attributes gathering = {.type = s.type};
    ptk_tensor *binned = PTK_APPLY(s.graph, ptk_op_permute, &gathering, bins, normed, order);
    s.order = order;
    for (int layer = 0; layer < s.config->num_node_messages; layer++)
        binned = convolve(ptk_within(s, "message_passing_layers.%d", layer), binned, adjacency);
    if (s.config->use_interbin_attention)
        binned = ptk_attend_across_bins(ptk_within(s, "interbin_attention"), binned);
    return ptk_scatter(s, binned, order, s.network->events);
}
