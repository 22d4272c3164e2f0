/* HCAL's pulse, which comes out later the smaller it is. */
#pragma once

#include "ops/calorimeter/lanes.h"
#include "ops/halves.h"

/* Otherwise 0. Without a branch, a loop around it vectorises although floats could trap. */
PTK_FIT_FUNCTION float ptk_only_if(int32_t condition, float value)
{
    return ptk_float_of(ptk_bits_of(value) & (uint32_t)-condition);
}

/* Of a number from 1 on, as 2 artanh s with |s| < 0.18. Unlike a library's it vectorises, and has the same bits on
 * every device. */
PTK_FIT_FUNCTION float ptk_plain_log(float x)
{
    const uint32_t exponent = (ptk_bits_of(x) - ptk_bits_of(0.707106781f)) >> 23;
    const float rest = ptk_float_of(ptk_bits_of(x) - (exponent << 23)), s = (rest - 1.0f) / (rest + 1.0f), q = s * s;
    const float series = ptk_fma(ptk_fma(ptk_fma(2.0f / 7, q, 2.0f / 5), q, 2.0f / 3), q, 2.0f);
    return ptk_fma((float)(int32_t)exponent, 0.693147181f, s * series);
}

/* In ns, from a charge in fC. Even for NaN it stays within the table. */
PTK_FIT_FUNCTION float ptk_hcal_slew(float charge)
{
    const float most = (float)PTK_HCAL_MOST_SLEW, slew = ptk_fma(-1.5610227f, ptk_plain_log(charge), 11.977461f);
    const int32_t is_clamped = !((charge > 1.0f) & (slew < most));
    return ptk_only_if(is_clamped, most) + ptk_only_if(!is_clamped & (slew > 0.0f), slew);
}

/* The cell of a delay that is not negative. */
PTK_FIT_FUNCTION int32_t ptk_hcal_cell_of(float delay)
{
    const int32_t halves = (int32_t)(2.0f * delay);
    return halves + ((float)halves < 2.0f * delay) - PTK_HCAL_FIRST_CELL;
}

/* How many ns it lies before that cell's end. */
PTK_FIT_FUNCTION float ptk_hcal_lead_of(float delay)
{
    return 0.5f * (float)(ptk_hcal_cell_of(delay) + PTK_HCAL_FIRST_CELL) - delay;
}

PTK_FIT_FUNCTION float ptk_hcal_share(PTK_IN(ptk_hcal_cell, cell), float lead, int sample)
{
    return ptk_fma(lead, cell->gain_per_ns_earlier[sample], cell->at_end[sample]);
}

/* The delay in whole ns at which the pulse looks most like the inner samples. */
PTK_FIT_FUNCTION float ptk_hcal_correlation_time(PTK_IN(ptk_hcal_cell, cells), const float *samples, float amplitude)
{
    const float slew = ptk_hcal_slew(amplitude), lead = ptk_hcal_lead_of(slew);
    float best = 0.0f, time = 0.0f;
    for (int delay = PTK_HCAL_EARLIEST; delay <= PTK_HCAL_LATEST; delay++) {
        float product = 0.0f, square = 0.0f;
        PTK_EACH (sample, 1, PTK_HCAL_SAMPLES - 1) {
            const float share = ptk_hcal_share(cells + ptk_hcal_cell_of(slew) + 2 * delay, lead, sample);
            product = ptk_fma(share, samples[sample], product);
            square = ptk_fma(share, share, square);
        }
        const float likeness = square > 0.0f ? product / ptk_sqrt(square) : 0.0f;
        time = likeness > best ? (float)delay : time;
        best = likeness > best ? likeness : best;
    }
    return time;
}
