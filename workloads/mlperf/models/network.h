/* CosmoFlow or DeepCAM as a graph, at one capacity. */
#pragma once

#include "graph/graph.h"
#include "mlperf/models/partition.h"
#include "ops/convolution/convolution.h"

enum { PTK_MOST_KEPT_STAGES = 72 };

typedef struct ptk_image_network {
    /* Set these, and start the graph. */
    ptk_graph graph;
    const ptk_mlperf_config *config;
    ptk_partition partition;
    int64_t capacity;
    bool keeps_stages;

    ptk_tensor *offsets, *images, *targets, *loss_scale;
    ptk_tensor *noise_keys, *class_weights; /* where they are needed */
    ptk_tensor *losses, *objective;         /* without and with the penalty */
    ptk_tensor *outputs;                    /* predictions, or logits */
    ptk_tensor *confusion;
    ptk_tensor *stages[PTK_MOST_KEPT_STAGES]; /* what each pooling or block gives */
    int stage_count;
} ptk_image_network;

ptk_status ptk_image_network_build(ptk_image_network *n);

/* For the two models. They start from the images in their own type. */
void ptk_build_cosmoflow(ptk_image_network *n, ptk_tensor *x);
void ptk_build_deepcam(ptk_image_network *n, ptk_tensor *x);

static inline int64_t ptk_channels_of(const ptk_tensor *images)
{
    return images->shape.dims[images->shape.rank - 1];
}

void ptk_extents_of(const ptk_tensor *images, int32_t extents[PTK_AXES]);
/* With one tap, at a stride of 1, and from the type of x to the same. */
ptk_convolution_attributes ptk_plain_convolution(const ptk_tensor *x);
PTK_PRINTF(3) ptk_parameter ptk_name_parameter(ptk_shape shape, ptk_initialiser start, const char *name_format, ...);
ptk_tensor *ptk_convert_images(ptk_image_network *n, ptk_tensor *x, ptk_dtype type);
ptk_tensor *ptk_end_stage(ptk_image_network *n, ptk_tensor *x);
