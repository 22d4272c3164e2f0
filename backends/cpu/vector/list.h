/* The kernels that have a vector version. Each takes the buffers and arguments of its item kernel. */
#pragma once

#include "backends/cpu/team.h"
#include "backends/cpu/vector/vector.h"

#define VECTOR_KERNELS(X)     \
    X(activation_backward)    \
    X(adam_step)              \
    X(attention_backward)     \
    X(attention_forward)      \
    X(bin_adjacency_backward) \
    X(bin_adjacency_forward)  \
    X(bin_product_backward)   \
    X(bin_product_forward)    \
    X(bin_softmax_backward)   \
    X(bin_softmax_forward)    \
    X(channel_map_backward)   \
    X(channel_map_forward)    \
    X(channel_moments)        \
    X(channel_sums)           \
    X(chunk_squares)          \
    X(combine)                \
    X(concat_backward)        \
    X(concat_forward)         \
    X(convolve)               \
    X(convolve_and_pool)      \
    X(copy_rows)              \
    X(copy_slab)              \
    X(correlate)              \
    X(drop_values)            \
    X(ecal_fit)               \
    X(edges_backward)         \
    X(edges_forward)          \
    X(edges_totals)           \
    X(hcal_fit)               \
    X(highway_backward)       \
    X(highway_forward)        \
    X(lamb_step)              \
    X(linear_backward_input)  \
    X(linear_backward_weight) \
    X(linear_forward)         \
    X(linear_int8)            \
    X(max_pool_backward)      \
    X(max_pool_forward)       \
    X(momentum_step)          \
    X(norm_backward)          \
    X(norm_forward)           \
    X(probe_arithmetic)       \
    X(probe_memory)           \
    X(scaled_decode)          \
    X(scaled_encode)          \
    X(segment_broadcast)      \
    X(segment_pool_backward)  \
    X(segment_pool_forward)   \
    X(segment_sum)            \
    X(sgd_step)               \
    X(silu_gate_backward)     \
    X(silu_gate_forward)      \
    X(spread_pixels)          \
    X(sum_pixels)

#define VECTOR_KERNEL(name) ptk_status VECTOR_SYMBOL(name)(const ptk_cpu_call *call)
#define DECLARE_VECTOR_KERNEL(name) VECTOR_KERNEL(name);
VECTOR_KERNELS(DECLARE_VECTOR_KERNEL)
