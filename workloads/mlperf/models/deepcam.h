/* The parts of DeepCAM that reference cases check alone. Weights lie as in PyTorch. */
#pragma once

#include "mlperf/models/network.h"

enum { PTK_SCOPE_SIZE = PTK_NAME_SIZE / 2 };

/* Where layers go. */
typedef struct ptk_scope {
    ptk_image_network *network;
    char prefix[PTK_SCOPE_SIZE]; /* of their names */
    bool is_encoder;             /* their weights start from a normal distribution, and not a uniform one */
} ptk_scope;

typedef enum ptk_block_kind { PTK_ENTRY_BLOCK, PTK_MIDDLE_BLOCK, PTK_LAST_BLOCK } ptk_block_kind;

extern const float ptk_weather_class_weights[PTK_WEATHER_CLASSES];

ptk_tensor *ptk_separable(ptk_scope s, ptk_tensor *x, int64_t outputs, int32_t stride, int32_t dilation);
ptk_tensor *ptk_xception_block(ptk_scope s, ptk_block_kind kind, ptk_tensor *x, int64_t outputs);
ptk_tensor *ptk_spatial_pyramid(ptk_scope s, ptk_tensor *x, int64_t outputs);
ptk_tensor *ptk_upsample(ptk_scope s, ptk_tensor *x, int64_t outputs, ptk_dtype type);
/* Sets the network's losses and confusion. */
void ptk_add_segmentation_loss(ptk_image_network *n, ptk_tensor *logits);

/* From one sample's row of the confusion: the mean over the classes of their intersection over their union. */
double ptk_intersection_over_union(const int32_t *confusion, int64_t count);
