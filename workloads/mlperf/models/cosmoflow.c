/* CosmoFlow: stages of convolution and pooling, and then dense layers. Weights lie as in TensorFlow. */
#include "mlperf/models/network.h"

#include "ops/channels/channels.h"
#include "ops/dropout/dropout.h"
#include "ops/halo/halo.h"
#include "ops/linear/linear.h"
#include "ops/losses/losses.h"

static const float LEAKY_SLOPE = 0.3f, OUTPUT_BOUND = 1.2f;

static ptk_initialiser glorot(int64_t fan_in, int64_t fan_out)
{
    return (ptk_initialiser){PTK_INIT_UNIFORM, sqrt(6 / (double)(fan_in + fan_out))};
}

static ptk_tensor *add_bias(ptk_image_network *n, const char *kind, int number, ptk_tensor *x, float slope)
{
    const ptk_parameter bias = ptk_name_parameter((ptk_shape){PTK_F32, 1, {ptk_channels_of(x)}}, (ptk_initialiser){0},
                                                  "%s%d.bias", kind, number);
    return PTK_APPLY(&n->graph, ptk_op_channel_map, &(ptk_channel_attributes){.slope = slope}, n->offsets, x, NULL,
                     ptk_graph_parameter(&n->graph, &bias));
}

/* Without `peers` it adds zeros. */
static ptk_tensor *widen(ptk_image_network *n, ptk_tensor *x, int axis, int32_t low, int32_t high,
                         const ptk_peers *peers)
{
    const int32_t own = ptk_find_block_along(&n->partition, axis), rank = n->partition.peers->rank;
    const int32_t step = axis == 0 ? ptk_count_blocks_along(&n->partition, 1) : 1;
    ptk_halo_attributes halo = {
        .axis = axis,
        .low = low,
        .high = high,
        .peers = peers,
        .lower_rank = own > 0 ? rank - step : PTK_NO_PEER,
        .upper_rank = own + 1 < ptk_count_blocks_along(&n->partition, axis) ? rank + step : PTK_NO_PEER,
    };
    ptk_extents_of(x, halo.extents);
    return PTK_APPLY(&n->graph, ptk_op_halo, &halo, n->offsets, x);
}

/* The halo along the height includes that along the depth, which brings the corners. */
static ptk_tensor *convolve_and_pool(ptk_image_network *n, int number, ptk_tensor *x, int64_t outputs)
{
    const int32_t taps = n->config->generation == PTK_GENERATION_07 ? 2 : 3;
    const int64_t inputs = ptk_channels_of(x), volume = (int64_t)taps * taps * taps;
    for (int axis = 0; axis < PTK_CUT_AXES; axis++)
        if (ptk_count_blocks_along(&n->partition, axis) > 1)
            x = widen(n, x, axis, (taps - 1) / 2, taps / 2, n->partition.peers);
    ptk_convolution_attributes own = ptk_plain_convolution(x);
    own.has_taps_first = true;
    for (int axis = 0; axis < PTK_AXES; axis++) {
        own.taps[axis] = taps;
        own.has_halo[axis] = ptk_count_blocks_along(&n->partition, axis) > 1;
    }
    const ptk_parameter weight = ptk_name_parameter((ptk_shape){PTK_F32, 5, {taps, taps, taps, inputs, outputs}},
                                                    glorot(volume * inputs, volume * outputs), "conv%d.weight", number);
    return PTK_APPLY(&n->graph, ptk_op_pooled_convolution, &own, n->offsets, x,
                     ptk_graph_parameter(&n->graph, &weight));
}

/* The bias and the rectifier keep the order of values, so they can follow the pooling, and see an eighth as many. */
static ptk_tensor *run_stage(ptk_image_network *n, int number, ptk_tensor *x, int64_t outputs)
{
    x = convolve_and_pool(n, number, x, outputs);
    return ptk_end_stage(n, add_bias(n, "conv", number, x, LEAKY_SLOPE));
}

/* All ranks of a cube then compute the same dense layers. Each counts the sample, so each has that share of its loss.
 */
static ptk_tensor *join_blocks(ptk_image_network *n, ptk_tensor *x)
{
    x = ptk_convert_images(n, x, PTK_F32);
    for (int axis = 0; axis < PTK_CUT_AXES; axis++) {
        const int32_t extent = (int32_t)x->shape.dims[axis + 1], own = ptk_find_block_along(&n->partition, axis);
        x = widen(n, x, axis, own * extent, (ptk_count_blocks_along(&n->partition, axis) - 1 - own) * extent, NULL);
    }
    n->graph.has_peers = true;
    x = PTK_APPLY(&n->graph, ptk_op_rank_sum, &(ptk_rank_sum_attributes){n->partition.peers}, n->offsets, x);
    return ptk_convert_images(n, x, n->config->dtype);
}

static ptk_tensor *connect(ptk_image_network *n, int number, ptk_tensor *x, int64_t outputs, ptk_tensor **weight)
{
    const int64_t inputs = ptk_shape_cols(&x->shape);
    const ptk_parameter own =
        ptk_name_parameter(ptk_matrix(PTK_F32, inputs, outputs), glorot(inputs, outputs), "fc%d.weight", number);
    *weight = ptk_graph_parameter(&n->graph, &own);
    return PTK_APPLY(&n->graph, ptk_op_linear, &(ptk_linear_attributes){.transposed = true}, n->offsets, x, *weight);
}

static ptk_tensor *drop(ptk_image_network *n, int number, ptk_tensor *x)
{
    if (!n->graph.training || n->config->dropout == 0)
        return x;
    if (!n->noise_keys)
        n->noise_keys = ptk_graph_input(&n->graph, ptk_matrix(PTK_I32, n->capacity, 2), n->offsets);
    const ptk_dropout_attributes own = {(float)n->config->dropout, (uint32_t)number};
    return PTK_APPLY(&n->graph, ptk_op_dropout, &own, n->offsets, x, n->noise_keys);
}

static void add_loss(ptk_image_network *n, ptk_tensor *z, ptk_tensor *const *penalised, int count)
{
    ptk_graph *graph = &n->graph;
    n->objective = n->losses =
        ptk_tensor_keep(PTK_APPLY(graph, ptk_op_squared_error, &(ptk_squared_error_attributes){OUTPUT_BOUND},
                                  n->offsets, z, n->targets, n->loss_scale),
                        "losses");
    n->outputs = ptk_tensor_keep(ptk_graph_output(graph, 1), "output");
    /* Each row has a share of the scale for each of its targets. */
    const ptk_penalty_attributes penalty = {(float)(PTK_COSMOLOGICAL_PARAMETERS * n->config->l2)};
    for (int w = 0; w < count && penalty.factor > 0; w++)
        n->objective =
            PTK_APPLY(graph, ptk_op_weight_penalty, &penalty, n->offsets, n->objective, penalised[w], n->loss_scale);
    ptk_tensor_keep(n->objective, "objective");
}

void ptk_build_cosmoflow(ptk_image_network *n, ptk_tensor *x)
{
    const ptk_integer_list *stages = &n->config->stage_channels, *sizes = &n->config->dense_sizes;
    ptk_tensor *weights[PTK_MAX_LIST_LENGTH + 1];
    for (int s = 0; s < stages->count; s++)
        x = run_stage(n, s + 1, x, stages->values[s]);
    if (ptk_count_blocks(&n->partition) > 1)
        x = join_blocks(n, x);
    for (int d = 0; d < sizes->count; d++)
        x = drop(n, d, add_bias(n, "fc", d + 1, connect(n, d + 1, x, sizes->values[d], &weights[d]), LEAKY_SLOPE));
    x = connect(n, sizes->count + 1, x, PTK_COSMOLOGICAL_PARAMETERS, &weights[sizes->count]);
    add_loss(n, add_bias(n, "fc", sizes->count + 1, x, 1), weights, sizes->count);
}
