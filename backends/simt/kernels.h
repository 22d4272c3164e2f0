/* The lists of device images and of group kernels, the latter as X(name, number of buffers, type of the arguments). */
#pragma once

#include "backends/simt/arguments.h"

/* The item kernels, PTK_GROUP_KERNELS, and PTK_TILE_KERNELS for each type of operand, in the order of ptk_dtype. */
#define PTK_IMAGES(X) X(items) X(groups) X(fp32) X(bf16) X(fp16)

#define PTK_GROUP_KERNELS(X)                         \
    X(activation_backward, 4, ptk_slope_args)        \
    X(add_parts, 5, ptk_totals_args)                 \
    X(adjacency_backward, 5, ptk_bin_args)           \
    X(adjacency_forward, 4, ptk_bin_args)            \
    X(bin_softmax_backward, 4, ptk_bin_args)         \
    X(bin_softmax_forward, 2, ptk_bin_args)          \
    X(chunk_squares, 3, ptk_rows)                    \
    X(column_sums, 6, ptk_column_args)               \
    X(depthwise_convolve, 7, ptk_depthwise_args)     \
    X(depthwise_correlate, 6, ptk_depthwise_args)    \
    X(edges_backward, 6, ptk_edges_args)             \
    X(edges_forward, 5, ptk_edges_args)              \
    X(held_norm_backward, 8, ptk_norm_gradient_args) \
    X(lamb_step, 7, ptk_rows)                        \
    X(list_patches, 5, ptk_patch_args)               \
    X(move_rows, 5, ptk_move_args)                   \
    X(norm_backward, 6, ptk_row_norm_args)           \
    X(norm_forward, 6, ptk_row_norm_args)            \
    X(pack_filter, 2, ptk_patch_args)                \
    X(repack, 3, ptk_repack_args)                    \
    X(segment_sort, 4, ptk_sort_args)                \
    X(signed_argmax, 4, ptk_hash_args)               \
    X(softmax_backward, 4, ptk_softmax_args)         \
    X(softmax_forward, 3, ptk_softmax_args)          \
    X(take_rows, 2, ptk_take_args)                   \
    X(unpack_filter, 2, ptk_patch_args)

/* A product is named after its block, and after what is contiguous in its left and its right operand: the depth (d), or
 * the other dimension (x). That of patches gathers its left operand. Attention is named after its head size. */
#define PTK_TILE_KERNELS(X)                                 \
    X(product_tiny_dd, 7, ptk_product_args)                 \
    X(product_tiny_dx, 7, ptk_product_args)                 \
    X(product_tiny_xx, 7, ptk_product_args)                 \
    X(product_small_dd, 7, ptk_product_args)                \
    X(product_small_dx, 7, ptk_product_args)                \
    X(product_small_xx, 7, ptk_product_args)                \
    X(product_large_dd, 7, ptk_product_args)                \
    X(product_large_dx, 7, ptk_product_args)                \
    X(product_large_xx, 7, ptk_product_args)                \
    X(patches_small_dd, 9, ptk_product_args)                \
    X(patches_small_xx, 9, ptk_product_args)                \
    X(patches_large_dd, 9, ptk_product_args)                \
    X(patches_large_xx, 9, ptk_product_args)                \
    X(attention_forward_16, 8, ptk_attention_args)          \
    X(attention_forward_32, 8, ptk_attention_args)          \
    X(attention_forward_16_dropout, 8, ptk_attention_args)  \
    X(attention_forward_32_dropout, 8, ptk_attention_args)  \
    X(attention_queries_16, 11, ptk_attention_args)         \
    X(attention_queries_32, 11, ptk_attention_args)         \
    X(attention_queries_16_dropout, 11, ptk_attention_args) \
    X(attention_queries_32_dropout, 11, ptk_attention_args) \
    X(attention_keys_16, 10, ptk_attention_args)            \
    X(attention_keys_32, 10, ptk_attention_args)            \
    X(attention_keys_16_dropout, 10, ptk_attention_args)    \
    X(attention_keys_32_dropout, 10, ptk_attention_args)
