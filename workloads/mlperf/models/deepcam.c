/* DeepCAM: DeepLabv3+ with an Xception encoder, and transposed convolutions in the decoder. */
#include "mlperf/models/deepcam.h"

#include "base/arithmetic.h"
#include "ops/channels/channels.h"
#include "ops/concat/concat.h"
#include "ops/losses/losses.h"
#include "ops/pixels/pixels.h"

#include <stdarg.h>
#include <stdio.h>

static const float EPSILON = 1e-5f, RUNNING_SHARE = 0.1f;
enum { RELU, LINEAR }; /* a rectifier's slopes */

/* The classes' frequencies to the power of -1/8. */
const float ptk_weather_class_weights[] = {1.001729912f, 2.614611224f, 1.716419748f};

PTK_PRINTF(2) static ptk_scope within(ptk_scope outer, const char *name_format, ...)
{
    char name[PTK_SCOPE_SIZE / 4];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);
    ptk_scope inner = outer;
    snprintf(inner.prefix, sizeof inner.prefix, "%.*s%s.", PTK_SCOPE_SIZE / 2, outer.prefix, name);
    return inner;
}

static ptk_tensor *declare(ptk_scope s, const char *name, ptk_shape shape, ptk_initialiser start)
{
    const ptk_parameter parameter = ptk_name_parameter(shape, start, "%s%s", s.prefix, name);
    return ptk_graph_parameter(&s.network->graph, &parameter);
}

static ptk_initialiser start_by_fan(ptk_scope s, int64_t fan)
{
    return s.is_encoder ? (ptk_initialiser){PTK_INIT_NORMAL, sqrt(2 / (double)fan)}
                        : (ptk_initialiser){PTK_INIT_UNIFORM, 1 / sqrt((double)fan)};
}

static ptk_tensor *declare_weight(ptk_scope s, int64_t first, int64_t second, int32_t taps)
{
    return declare(s, "weight", (ptk_shape){PTK_F32, 4, {first, second, taps, taps}},
                   start_by_fan(s, second * taps * taps));
}

static ptk_convolution_attributes describe(const ptk_tensor *x, int32_t taps, int32_t stride, int32_t dilation)
{
    ptk_convolution_attributes own = ptk_plain_convolution(x);
    for (int axis = 1; axis < PTK_AXES; axis++) {
        own.taps[axis] = taps;
        own.strides[axis] = stride;
        own.dilations[axis] = dilation;
    }
    return own;
}

static ptk_tensor *convolve(ptk_scope s, ptk_tensor *x, int64_t outputs, int32_t taps, int32_t stride, int32_t dilation)
{
    const ptk_convolution_attributes own = describe(x, taps, stride, dilation);
    return PTK_APPLY(&s.network->graph, ptk_op_convolution, &own, x->offsets, x,
                     declare_weight(s, outputs, ptk_channels_of(x), taps));
}

static ptk_tensor *mix_channels(ptk_scope s, ptk_tensor *x, int64_t outputs)
{
    return convolve(s, x, outputs, 1, 1, 1);
}

ptk_tensor *ptk_separable(ptk_scope s, ptk_tensor *x, int64_t outputs, int32_t stride, int32_t dilation)
{
    const ptk_convolution_attributes own = describe(x, 3, stride, dilation);
    x = PTK_APPLY(&s.network->graph, ptk_op_depthwise, &own, x->offsets, x,
                  declare_weight(within(s, "dw"), ptk_channels_of(x), 1, 3));
    return mix_channels(within(s, "pw"), x, outputs);
}

ptk_tensor *ptk_upsample(ptk_scope s, ptk_tensor *x, int64_t outputs, ptk_dtype type)
{
    ptk_convolution_attributes own = describe(x, 3, 2, 1);
    own.is_transposed = true;
    own.type = type;
    return PTK_APPLY(&s.network->graph, ptk_op_convolution, &own, x->offsets, x,
                     declare_weight(s, ptk_channels_of(x), outputs, 3));
}

typedef struct norm {
    ptk_tensor *gain, *bias, *running;
} norm;

static norm declare_gain_and_bias(ptk_scope s, ptk_shape shape)
{
    ptk_tensor *gain = declare(s, "gamma", shape, (ptk_initialiser){PTK_INIT_CONSTANT, 1});
    return (norm){gain, declare(s, "beta", shape, (ptk_initialiser){0}), NULL};
}

static norm declare_norm(ptk_scope layer, int64_t channels)
{
    const ptk_scope s = within(layer, "bn");
    const ptk_shape shape = {PTK_F32, 1, {channels}};
    norm own = declare_gain_and_bias(s, shape);
    ptk_parameter running[] = {
        ptk_name_parameter(shape, (ptk_initialiser){0}, "%srunning_mean", s.prefix),
        ptk_name_parameter(shape, (ptk_initialiser){PTK_INIT_CONSTANT, 1}, "%srunning_var", s.prefix),
    };
    for (int r = 0; r < PTK_COUNT(running); r++)
        running[r].frozen = running[r].is_state = true;
    own.running = ptk_graph_join(&s.network->graph, running, PTK_COUNT(running));
    return own;
}

static ptk_tensor *apply_norm(ptk_image_network *n, norm own, ptk_tensor *x, ptk_tensor *residual, int slope)
{
    ptk_graph *graph = &n->graph;
    const ptk_channel_attributes attributes = {(float)slope, EPSILON, n->partition.peers};
    if (!graph->training || !own.running)
        return PTK_APPLY(graph, ptk_op_channel_map, &attributes, x->offsets, x, own.gain, own.bias, residual,
                         own.running);
    graph->has_peers |= attributes.peers != NULL;
    ptk_tensor *y = PTK_APPLY(graph, ptk_op_batch_norm, &attributes, x->offsets, x, own.gain, own.bias, residual);
    ptk_graph_update(graph, &ptk_op_running_mean, &(ptk_running_attributes){RUNNING_SHARE}, own.running,
                     ptk_graph_output(graph, 2));
    return y;
}

static ptk_tensor *normalise(ptk_scope s, ptk_tensor *x, int slope)
{
    return apply_norm(s.network, declare_norm(s, ptk_channels_of(x)), x, NULL, slope);
}

static ptk_tensor *convolve_and_rectify(ptk_scope s, ptk_tensor *x, int64_t outputs, int32_t taps, int32_t dilation)
{
    return normalise(s, convolve(s, x, outputs, taps, 1, dilation), RELU);
}

static ptk_tensor *separate_and_normalise(ptk_scope s, ptk_tensor *x, int64_t outputs, int32_t dilation, int slope)
{
    return normalise(s, ptk_separable(s, x, outputs, 1, dilation), slope);
}

/* Whichever of the two paths ends in a norm has the other for its residual, so the sum takes no pass of its own. */
ptk_tensor *ptk_xception_block(ptk_scope s, ptk_block_kind kind, ptk_tensor *x, int64_t outputs)
{
    const bool is_middle = kind == PTK_MIDDLE_BLOCK;
    const int32_t stride = kind == PTK_ENTRY_BLOCK ? 2 : 1;
    ptk_tensor *skip = is_middle ? x : convolve(within(s, "skip"), x, outputs, 1, stride, 1);
    const norm of_skip = is_middle ? (norm){0} : declare_norm(within(s, "skip"), outputs);
    x = separate_and_normalise(within(s, "sep1"), x, kind == PTK_LAST_BLOCK ? ptk_channels_of(x) : outputs, 1, RELU);
    x = separate_and_normalise(within(s, "sep2"), x, outputs, 1, is_middle ? RELU : LINEAR);
    x = ptk_separable(within(s, "sep3"), x, outputs, stride, 1);
    if (is_middle)
        return apply_norm(s.network, declare_norm(within(s, "sep3"), outputs), x, skip, RELU);
    return apply_norm(s.network, of_skip, skip, x, kind == PTK_LAST_BLOCK ? LINEAR : RELU);
}

static ptk_tensor *join(ptk_scope s, ptk_tensor *left, ptk_tensor *right)
{
    ptk_concat_attributes own;
    ptk_extents_of(left, own.extents);
    return PTK_APPLY(&s.network->graph, ptk_op_concat_channels, &own, left->offsets, left, right);
}

static ptk_tensor *pool_whole_field(ptk_scope s, ptk_tensor *x, int64_t outputs)
{
    ptk_image_network *n = s.network;
    ptk_pixel_attributes field = {.type = x->shape.type};
    ptk_extents_of(x, field.extents);
    x = mix_channels(s, PTK_APPLY(&n->graph, ptk_op_pixel_mean, &field, x->offsets, x), outputs);
    const norm own = n->config->generation == PTK_GENERATION_07
                         ? declare_norm(s, outputs)
                         : declare_gain_and_bias(within(s, "affine"), (ptk_shape){PTK_F32, 3, {outputs, 1, 1}});
    return PTK_APPLY(&n->graph, ptk_op_pixel_spread, &field, x->offsets, apply_norm(n, own, x, NULL, RELU));
}

ptk_tensor *ptk_spatial_pyramid(ptk_scope s, ptk_tensor *x, int64_t outputs)
{
    enum { DILATED_BRANCHES = 3, DILATION_STEP = 6 };
    ptk_tensor *all = convolve_and_rectify(within(s, "aspp1"), x, outputs, 1, 1);
    for (int b = 1; b <= DILATED_BRANCHES; b++)
        all = join(s, all, convolve_and_rectify(within(s, "aspp%d", b + 1), x, outputs, 3, b * DILATION_STEP));
    s.is_encoder = false;
    all = join(s, all, pool_whole_field(within(s, "pool"), x, outputs));
    return convolve_and_rectify(within(s, "fuse"), all, outputs, 1, 1);
}

static int64_t width(ptk_scope s, int64_t channels)
{
    return ptk_ceil_div(channels, s.network->config->width_divisor);
}

/* *early is what the first block gives. */
static ptk_tensor *encode(ptk_scope s, ptk_tensor *x, ptk_tensor **early)
{
    static const int64_t ENTRIES[] = {128, 256, 728}, EXITS[] = {1536, 1536, 2048};
    const int blocks = PTK_COUNT(ENTRIES) + (int)s.network->config->middle_blocks + 1;
    x = normalise(within(s, "stem1"), convolve(within(s, "stem1"), x, width(s, 32), 3, 2, 1), RELU);
    x = convolve_and_rectify(within(s, "stem2"), x, width(s, 64), 3, 1);
    for (int b = 0; b < blocks; b++) {
        const ptk_scope own = within(s, "block%d", b + 1);
        if (b < PTK_COUNT(ENTRIES))
            x = ptk_xception_block(own, PTK_ENTRY_BLOCK, x, width(s, ENTRIES[b]));
        else if (b + 1 < blocks)
            x = ptk_xception_block(own, PTK_MIDDLE_BLOCK, x, ptk_channels_of(x));
        else
            x = ptk_xception_block(own, PTK_LAST_BLOCK, x, width(s, 1024));
        *early = b == 0 ? x : *early;
        ptk_end_stage(s.network, x);
    }
    for (int e = 0; e < PTK_COUNT(EXITS); e++)
        x = separate_and_normalise(within(s, "exit%d", e + 1), x, width(s, EXITS[e]), 2, RELU);
    return ptk_spatial_pyramid(s, x, width(s, 256));
}

static ptk_tensor *upsample_and_rectify(ptk_scope s, ptk_tensor *x)
{
    return normalise(s, ptk_upsample(s, x, ptk_channels_of(x), x->shape.type), RELU);
}

static ptk_tensor *decode(ptk_scope s, ptk_tensor *x, ptk_tensor *early)
{
    const int64_t channels = ptk_channels_of(x);
    ptk_tensor *low = convolve_and_rectify(within(s, "low"), early, width(s, 48), 1, 1);
    x = upsample_and_rectify(within(s, "up2"), upsample_and_rectify(within(s, "up1"), x));
    x = convolve_and_rectify(within(s, "dec1"), join(s, x, low), channels, 3, 1);
    x = convolve_and_rectify(within(s, "dec2"), x, channels, 3, 1);
    x = mix_channels(within(s, "dec3"), x, channels);
    const norm shift = {.bias =
                            declare(s, "dec3.bias", (ptk_shape){PTK_F32, 1, {channels}}, start_by_fan(s, channels))};
    x = upsample_and_rectify(within(s, "up3"), apply_norm(s.network, shift, x, NULL, LINEAR));
    return ptk_upsample(within(s, "up4"), x, PTK_WEATHER_CLASSES, PTK_F32);
}

void ptk_add_segmentation_loss(ptk_image_network *n, ptk_tensor *logits)
{
    ptk_graph *graph = &n->graph;
    n->class_weights = ptk_graph_input(graph, ptk_matrix(PTK_F32, 1, PTK_WEATHER_CLASSES), NULL);
    n->objective = n->losses = ptk_tensor_keep(
        PTK_APPLY(graph, ptk_op_pixel_entropy, NULL, n->offsets, logits, n->targets, n->loss_scale, n->class_weights),
        "losses");
    n->confusion = ptk_tensor_keep(ptk_graph_output(graph, 1), "confusion");
}

void ptk_build_deepcam(ptk_image_network *n, ptk_tensor *x)
{
    ptk_tensor *early = x;
    x = encode((ptk_scope){n, .is_encoder = true}, x, &early);
    n->outputs = ptk_tensor_keep(decode((ptk_scope){n, .is_encoder = false}, x, early), "logits");
    ptk_add_segmentation_loss(n, n->outputs);
}

double ptk_intersection_over_union(const int32_t *confusion, int64_t count)
{
    enum { CLASSES = PTK_WEATHER_CLASSES };
    double both[CLASSES] = {0}, either[CLASSES] = {0}, mean = 0;
    for (int64_t cell = 0; cell < count; cell++) {
        const int64_t label = cell / CLASSES % CLASSES, guess = cell % CLASSES;
        either[label] += confusion[cell];
        (label == guess ? both : either)[guess] += confusion[cell];
    }
    for (int c = 0; c < CLASSES; c++)
        mean += (either[c] > 0 ? both[c] / either[c] : 1) / CLASSES;
    return mean;
}
