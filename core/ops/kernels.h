/* The one list of kernels, as X(name, number of buffers, type of the arguments). Backends make their entry points from
 * it, so adding a kernel touches none of them. */
#pragma once

#include "ops/attention/kernels.h"
#include "ops/bins/kernels.h"
#include "ops/calorimeter/kernels.h"
#include "ops/channels/kernels.h"
#include "ops/concat/kernels.h"
#include "ops/convolution/kernels.h"
#include "ops/dropout/kernels.h"
#include "ops/edges/kernels.h"
#include "ops/events/kernels.h"
#include "ops/gate/kernels.h"
#include "ops/halo/kernels.h"
#include "ops/linear/kernels.h"
#include "ops/losses/kernels.h"
#include "ops/mlpf/kernels.h"
#include "ops/norm/kernels.h"
#include "ops/optimiser/kernels.h"
#include "ops/permute/kernels.h"
#include "ops/pixels/kernels.h"
#include "ops/probe/kernels.h"
#include "ops/reduce/kernels.h"
#include "ops/segment/kernels.h"

#define PTK_OPERATOR_KERNELS(X) \
    PTK_ATTENTION_KERNELS(X)    \
    PTK_BINS_KERNELS(X)         \
    PTK_CHANNELS_KERNELS(X)     \
    PTK_CONCAT_KERNELS(X)       \
    PTK_CONVOLUTION_KERNELS(X)  \
    PTK_DROPOUT_KERNELS(X)      \
    PTK_EDGES_KERNELS(X)        \
    PTK_GATE_KERNELS(X)         \
    PTK_HALO_KERNELS(X)         \
    PTK_LINEAR_KERNELS(X)       \
    PTK_LOSSES_KERNELS(X)       \
    PTK_MLPF_KERNELS(X)         \
    PTK_NORM_KERNELS(X)         \
    PTK_OPTIMISER_KERNELS(X)    \
    PTK_PERMUTE_KERNELS(X)      \
    PTK_PIXELS_KERNELS(X)       \
    PTK_SEGMENT_KERNELS(X)

#define PTK_KERNELS(X) \
    PTK_OPERATOR_KERNELS(X) PTK_PROBE_KERNELS(X) PTK_CALORIMETER_KERNELS(X) PTK_REDUCE_KERNELS(X) PTK_EVENTS_KERNELS(X)

#define PTK_KERNEL_ID(name, buffers, args_type) PTK_KERNEL_##name,
enum { PTK_KERNELS(PTK_KERNEL_ID) PTK_KERNEL_COUNT };
enum { PTK_OPERATOR_KERNEL_COUNT = PTK_KERNEL_probe_arithmetic };
