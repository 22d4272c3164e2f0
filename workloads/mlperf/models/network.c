#include "mlperf/models/network.h"

#include "ops/permute/permute.h"

#include <stdarg.h>
#include <stdio.h>

void ptk_extents_of(const ptk_tensor *images, int32_t extents[PTK_AXES])
{
    for (int axis = 0; axis < PTK_AXES; axis++)
        extents[axis] = (int32_t)images->shape.dims[axis + 1];
}

ptk_convolution_attributes ptk_plain_convolution(const ptk_tensor *x)
{
    ptk_convolution_attributes own = {
        .taps = {1, 1, 1}, .strides = {1, 1, 1}, .dilations = {1, 1, 1}, .type = x->shape.type};
    ptk_extents_of(x, own.extents);
    return own;
}

ptk_parameter ptk_name_parameter(ptk_shape shape, ptk_initialiser start, const char *name_format, ...)
{
    ptk_parameter parameter = {.shape = shape, .initialiser = start};
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(parameter.name, sizeof parameter.name, name_format, arguments);
    va_end(arguments);
    return parameter;
}

/* The operator gives a matrix, which has the same rows. */
ptk_tensor *ptk_convert_images(ptk_image_network *n, ptk_tensor *x, ptk_dtype type)
{
    if (x->shape.type == type)
        return x;
    ptk_tensor *y = PTK_APPLY(&n->graph, ptk_op_permute, &(ptk_permute_attributes){.type = type}, n->offsets, x);
    y->shape = x->shape;
    y->shape.type = type;
    return y;
}

ptk_tensor *ptk_end_stage(ptk_image_network *n, ptk_tensor *x)
{
    if (n->keeps_stages)
        n->stages[n->stage_count++] = ptk_tensor_keep(x, "stage");
    return x;
}

ptk_status ptk_image_network_build(ptk_image_network *n)
{
    const ptk_mlperf_config *config = n->config;
    const bool is_cosmoflow = config->kind == PTK_COSMOFLOW;
    const ptk_block_place block = ptk_find_block(&n->partition, config);
    ptk_graph *graph = &n->graph;
    n->offsets = ptk_graph_input(graph, ptk_matrix(PTK_I32, 2, 1), NULL);
    n->images = ptk_graph_input(graph, ptk_images(PTK_F32, n->capacity, block.extents, config->channels), n->offsets);
    n->targets = ptk_graph_input(
        graph, ptk_matrix(is_cosmoflow ? PTK_F32 : PTK_I32, n->capacity, ptk_mlperf_targets(config)), n->offsets);
    n->loss_scale = ptk_graph_input(graph, ptk_matrix(PTK_F32, 1, 1), NULL);
    (is_cosmoflow ? ptk_build_cosmoflow : ptk_build_deepcam)(n, ptk_convert_images(n, n->images, config->dtype));
    return ptk_graph_status(graph);
}
