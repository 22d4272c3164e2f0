#pragma once

#include "ops/optimiser/hyper.h"
#include "ops/rows.h"

#define PTK_OPTIMISER_KERNELS(X)       \
    X(sgd_step, 3, ptk_flat_args)      \
    X(momentum_step, 4, ptk_flat_args) \
    X(adam_step, 7, ptk_adam_args)     \
    X(chunk_squares, 3, ptk_rows)      \
    X(lamb_step, 7, ptk_rows)          \
    X(loss_scale_step, 3, ptk_flat_args)

typedef struct ptk_flat_args {
    int64_t count;
} ptk_flat_args;

PTK_KERNEL(sgd_step, i, PTK_IN(float, gradients), PTK_IN(float, hyper), PTK_OUT(float, weights), ptk_flat_args a)
{
    const float unscale = hyper[PTK_HYPER_UNSCALE];
    if (i < a.count && unscale != 0.0f)
        weights[i] -= hyper[PTK_HYPER_RATE] * (gradients[i] * unscale + hyper[PTK_HYPER_DECAY] * weights[i]);
}

PTK_KERNEL(momentum_step, i, PTK_IN(float, gradients), PTK_IN(float, hyper), PTK_OUT(float, weights),
           PTK_OUT(float, velocities), ptk_flat_args a)
{
    const float unscale = hyper[PTK_HYPER_UNSCALE];
    if (i >= a.count || unscale == 0.0f)
        return;
    velocities[i] -= hyper[PTK_HYPER_FIRST_SHARE] * velocities[i] +
                     hyper[PTK_HYPER_RATE] * (gradients[i] * unscale + hyper[PTK_HYPER_DECAY] * weights[i]);
    weights[i] += velocities[i];
}

typedef struct ptk_adam_args {
    int64_t count;
    int32_t decays_gradients; /* the weight decay joins them, and not the direction */
} ptk_adam_args;

/* What undoes the loss scale and then clips the gradients to a norm of 1. Without the norm, nothing is clipped. */
PTK_FUNCTION float ptk_gradient_factor(PTK_IN(float, hyper), PTK_IN(float, squared_norm))
{
    const float unscale = hyper[PTK_HYPER_UNSCALE];
    return squared_norm && *squared_norm * unscale * unscale > 1.0f ? 1.0f / ptk_sqrt(*squared_norm) : unscale;
}

/* Updates the moments. It then moves the weights as AdamW does, or only stores the `directions` for LAMB. */
PTK_KERNEL(adam_step, i, PTK_IN(float, gradients), PTK_IN(float, hyper), PTK_IN(float, squared_norm),
           PTK_OUT(float, weights), PTK_OUT(float, first), PTK_OUT(float, second), PTK_OUT(float, directions),
           ptk_adam_args a)
{
    if (i >= a.count)
        return;
    if (hyper[PTK_HYPER_UNSCALE] == 0.0f) {
        if (directions)
            directions[i] = 0.0f;
        return;
    }
    const float decay = hyper[PTK_HYPER_DECAY] * weights[i];
    const float g = gradients[i] * ptk_gradient_factor(hyper, squared_norm) + (a.decays_gradients ? decay : 0.0f);
    first[i] += hyper[PTK_HYPER_FIRST_SHARE] * (g - first[i]);
    second[i] += hyper[PTK_HYPER_SECOND_SHARE] * (g * g - second[i]);
    const float spread = ptk_sqrt(second[i] * hyper[PTK_HYPER_SECOND_CORRECTION]) + hyper[PTK_HYPER_EPSILON];
    const float direction = first[i] * hyper[PTK_HYPER_FIRST_CORRECTION] / spread + (a.decays_gradients ? 0.0f : decay);
    if (directions)
        directions[i] = direction;
    else
        weights[i] -= hyper[PTK_HYPER_RATE] * direction;
}

/* The item is a chunk. */
PTK_KERNEL(chunk_squares, chunk, PTK_IN(int32_t, chunks), PTK_IN(float, x), PTK_OUT(float, sums), ptk_rows a)
{
    const ptk_span span = ptk_segment_span(chunks, a, chunk);
    float sum = 0.0f;
    for (ptk_index i = span.begin; i < span.end; i++)
        sum += x[i] * x[i];
    sums[chunk] = sum;
}

/* The rate for one chunk, scaled by its tensor's trust ratio. `a` describes how `tensors` cuts up the chunks. */
PTK_FUNCTION float ptk_lamb_rate(PTK_IN(int32_t, tensors), PTK_IN(float, hyper), PTK_IN(float, weight_squares),
                                 PTK_IN(float, direction_squares), ptk_rows a, ptk_index chunk)
{
    const ptk_index tensor = ptk_segment_of(tensors, a, chunk);
    const float weight = ptk_sqrt(weight_squares[tensor]), direction = ptk_sqrt(direction_squares[tensor]);
    const int32_t trusted = weight > 0.0f && direction > 0.0f && hyper[PTK_HYPER_DECAY] != 0.0f;
    return hyper[PTK_HYPER_RATE] * (trusted ? weight / direction : 1.0f);
}

/* The item is a chunk. */
PTK_KERNEL(lamb_step, chunk, PTK_IN(int32_t, chunks), PTK_IN(int32_t, tensors), PTK_IN(float, hyper),
           PTK_IN(float, directions), PTK_IN(float, weight_squares), PTK_IN(float, direction_squares),
           PTK_OUT(float, weights), ptk_rows a)
{
    const float rate = ptk_lamb_rate(tensors, hyper, weight_squares, direction_squares, a, chunk);
    for (ptk_index i = chunks[chunk]; i < chunks[chunk + 1]; i++)
        weights[i] -= rate * directions[i];
}

/* The item is a row of all three. */
PTK_KERNEL(loss_scale_step, row, PTK_IN(float, squared_norms), PTK_OUT(float, scalers), PTK_OUT(float, hypers),
           ptk_flat_args a)
{
    if (row >= a.count)
        return;
    PTK_GLOBAL float *scaler = scalers + row * PTK_SCALER_COUNT;
    PTK_GLOBAL float *hyper = hypers + row * PTK_HYPER_COUNT;
    const float scale = scaler[PTK_SCALER_SCALE];
    if (!(squared_norms[row] <= PTK_FLOAT_MAX)) {
        hyper[PTK_HYPER_UNSCALE] = 0.0f;
        scaler[PTK_SCALER_SCALE] = 0.5f * scale;
        scaler[PTK_SCALER_GOOD_STEPS] = 0.0f;
        scaler[PTK_SCALER_SKIPPED_STEPS] += 1.0f;
        return;
    }
    scaler[PTK_SCALER_FIRST_MASS] += hyper[PTK_HYPER_FIRST_SHARE] * (1.0f - scaler[PTK_SCALER_FIRST_MASS]);
    scaler[PTK_SCALER_SECOND_MASS] += hyper[PTK_HYPER_SECOND_SHARE] * (1.0f - scaler[PTK_SCALER_SECOND_MASS]);
    hyper[PTK_HYPER_FIRST_CORRECTION] = 1.0f / scaler[PTK_SCALER_FIRST_MASS];
    hyper[PTK_HYPER_SECOND_CORRECTION] = 1.0f / scaler[PTK_SCALER_SECOND_MASS];
    hyper[PTK_HYPER_UNSCALE] = 1.0f / scale;

    const float good_steps = scaler[PTK_SCALER_GOOD_STEPS] + 1.0f;
    const int32_t has_overflowed = scaler[PTK_SCALER_SKIPPED_STEPS] > 0.0f;
    const int32_t is_due =
        good_steps >= (float)(has_overflowed ? PTK_SCALER_GROWTH_STEPS : PTK_SCALER_FIRST_GROWTH_STEPS);
    scaler[PTK_SCALER_GOOD_STEPS] = is_due ? 0.0f : good_steps;
    scaler[PTK_SCALER_SCALE] = is_due && scale < (float)PTK_SCALER_LARGEST ? 2.0f * scale : scale;
}
