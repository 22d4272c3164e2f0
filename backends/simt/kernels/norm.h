/* Norms. A subgroup takes a row, and reads it again from the cache for each pass. column_sums does the gradients of the
 * gain and the bias. A dead row has no columns. */
#pragma once

#include "backends/simt/kernels/quads.h"

PTK_FUNCTION ptk_quad normalise_quad(ptk_quad x, float mean, float scale)
{
    PTK_FOR (k, PTK_QUAD)
        x.at[k] = (x.at[k] - mean) * scale;
    return x;
}

PTK_GROUP_KERNEL(norm_forward, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain), PTK_IN(float, bias),
                 PTK_OUT(void, y), PTK_OUT(float, statistics), ptk_row_norm_args args)
{
    (void)shared;
    const ptk_norm_args a = args.norm;
    const ptk_index row = ptk_global_subgroup(), start = row * a.cols;
    const int cols = row < ptk_live_rows(offsets, a.rows) ? (int)a.cols : 0, width = args.width;
    float sum = 0.0f, squares = 0.0f;
    PTK_FOR_QUADS (col, a.centred ? cols : 0, width) {
        const ptk_quad own = ptk_load_quad(x, a.x_type, start + col, width);
        sum += (own.at[0] + own.at[1]) + (own.at[2] + own.at[3]);
    }
    const float mean = ptk_lanes_sum(sum, PTK_ALL_LANES) / (float)cols;
    PTK_FOR_QUADS (col, cols, width) {
        const ptk_quad deviation = normalise_quad(ptk_load_quad(x, a.x_type, start + col, width), mean, 1.0f);
        PTK_FOR (k, PTK_QUAD)
            squares = k < width ? ptk_fma(deviation.at[k], deviation.at[k], squares) : squares;
    }
    const float scale = 1.0f / ptk_sqrt(ptk_lanes_sum(squares, PTK_ALL_LANES) / (float)cols + a.epsilon);
    if (ptk_lane() == 0 && cols > 0) {
        statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN] = mean;
        statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] = scale;
    }

    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : 0;
    PTK_FOR_QUADS (col, cols, width) {
        ptk_quad value = ptk_zero_quad();
        if (group < a.groups) {
            const ptk_quad normalised = normalise_quad(ptk_load_quad(x, a.x_type, start + col, width), mean, scale);
            const ptk_quad gains = ptk_load_quad(gain, PTK_F32, group * cols + col, width);
            value = ptk_load_quad(bias, PTK_F32, group * cols + col, width);
            PTK_FOR (k, PTK_QUAD)
                value.at[k] = ptk_fma(normalised.at[k], gains.at[k], value.at[k]);
        }
        ptk_put_quad(y, a.y_type, start + col, width, value, 0);
    }
}

/* The gradient of the normalised values. */
PTK_FUNCTION ptk_quad load_gained(PTK_IN(void, dy), PTK_IN(float, gain), ptk_row_norm_args args, ptk_index group,
                                  ptk_index row, int col)
{
    if (group >= args.norm.groups)
        return ptk_zero_quad();
    const ptk_quad gains = ptk_load_quad(gain, PTK_F32, group * args.norm.cols + col, args.width);
    ptk_quad gained = ptk_load_quad(dy, args.norm.y_type, row * args.norm.cols + col, args.width);
    PTK_FOR (k, PTK_QUAD)
        gained.at[k] *= gains.at[k];
    return gained;
}

PTK_GROUP_KERNEL(norm_backward, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain),
                 PTK_IN(float, statistics), PTK_IN(void, dy), PTK_OUT(void, dx), ptk_row_norm_args args)
{
    (void)shared;
    const ptk_norm_args a = args.norm;
    const ptk_index row = ptk_global_subgroup(), start = row * a.cols;
    const int cols = row < ptk_live_rows(offsets, a.rows) ? (int)a.cols : 0, width = args.width;
    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : 0;
    const float mean = cols > 0 ? statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN] : 0.0f;
    const float scale = cols > 0 ? statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] : 0.0f;
    float plain = 0.0f, weighted = 0.0f;
    PTK_FOR_QUADS (col, cols, width) {
        const ptk_quad normalised = normalise_quad(ptk_load_quad(x, a.x_type, start + col, width), mean, scale);
        const ptk_quad gained = load_gained(dy, gain, args, group, row, col);
        PTK_FOR (k, PTK_QUAD) {
            plain += gained.at[k];
            weighted = k < width ? ptk_fma(gained.at[k], normalised.at[k], weighted) : weighted;
        }
    }
    plain = a.centred ? ptk_lanes_sum(plain, PTK_ALL_LANES) / (float)cols : 0.0f;
    weighted = ptk_lanes_sum(weighted, PTK_ALL_LANES) / (float)cols;
    PTK_FOR_QUADS (col, cols, width) {
        const ptk_quad normalised = normalise_quad(ptk_load_quad(x, a.x_type, start + col, width), mean, scale);
        ptk_quad value = load_gained(dy, gain, args, group, row, col);
        PTK_FOR (k, PTK_QUAD)
            value.at[k] = (value.at[k] - ptk_fma(weighted, normalised.at[k], plain)) * scale;
        ptk_put_quad(dx, a.x_type, start + col, width, value, PTK_ACCUMULATES(a, PTK_NORM_X));
    }
}
