#pragma once

#include "ops/language.h"

typedef enum ptk_activation {
    PTK_IDENTITY,
    PTK_ELU,
    PTK_RELU,
    PTK_RELU6,
    PTK_LEAKY_RELU,
    PTK_GELU,
    PTK_SELU
} ptk_activation;

#define PTK_LEAKY_SLOPE 0.01f
#define PTK_SELU_GAIN 1.05070099f
#define PTK_SELU_FLOOR 1.75809934f /* SELU tends to minus this */
#define PTK_INVERSE_ROOT_2 0.707106781f
#define PTK_INVERSE_ROOT_2PI 0.398942280f

PTK_FUNCTION float ptk_sigmoid(float z)
{
    return 1.0f / (1.0f + ptk_exp(-z));
}

PTK_FUNCTION float ptk_normal_cdf(float z)
{
    return 0.5f + 0.5f * ptk_erf(z * PTK_INVERSE_ROOT_2);
}

/* NaN passes through all of them, so that a diverging run is noticed. */
PTK_FUNCTION float ptk_activate(int32_t activation, float z)
{
    switch (activation) {
    case PTK_ELU:
        return z < 0.0f ? ptk_expm1(z) : z;
    case PTK_RELU:
        return z < 0.0f ? 0.0f : z;
    case PTK_RELU6:
        return z < 0.0f ? 0.0f : (z > 6.0f ? 6.0f : z);
    case PTK_LEAKY_RELU:
        return z < 0.0f ? PTK_LEAKY_SLOPE * z : z;
    case PTK_GELU:
        return z * ptk_normal_cdf(z);
    case PTK_SELU:
        return z < 0.0f ? PTK_SELU_FLOOR * ptk_expm1(z) : PTK_SELU_GAIN * z;
    default:
        return z;
    }
}

/* The derivative where the output is y. GELU is not monotonic, so its output does not tell. */
PTK_FUNCTION float ptk_slope_from_output(int32_t activation, float y)
{
    switch (activation) {
    case PTK_ELU:
        return y > 0.0f ? 1.0f : y + 1.0f;
    case PTK_RELU:
        return y > 0.0f ? 1.0f : 0.0f;
    case PTK_RELU6:
        return y > 0.0f && y < 6.0f ? 1.0f : 0.0f;
    case PTK_LEAKY_RELU:
        return y > 0.0f ? 1.0f : PTK_LEAKY_SLOPE;
    case PTK_SELU:
        return y > 0.0f ? PTK_SELU_GAIN : y + PTK_SELU_FLOOR;
    default:
        return 1.0f;
    }
}

PTK_FUNCTION float ptk_slope(int32_t activation, float z, float y)
{
    if (activation == PTK_GELU)
        return ptk_normal_cdf(z) + z * PTK_INVERSE_ROOT_2PI * ptk_exp(-0.5f * z * z);
    return ptk_slope_from_output(activation, y);
}
