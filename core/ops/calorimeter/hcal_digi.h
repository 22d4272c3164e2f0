/* From HCAL's words to charges. */
#pragma once

#include "ops/calorimeter/hcal_pulse.h"

typedef struct ptk_hcal_digi {
    ptk_hcal_samples samples;
    float widths[PTK_HCAL_SAMPLES];                                /* of the pedestals */
    float dark_charges[PTK_HCAL_SAMPLES], steps[PTK_HCAL_SAMPLES]; /* the second are the ADC's, in fC */
    float leads[PTK_HCAL_SAMPLES];                                 /* with the cells, each charge's time slew */
    int32_t cells[PTK_HCAL_SAMPLES];
    int32_t has_charge;
} ptk_hcal_digi;

PTK_FIT_FUNCTION PTK_GLOBAL const ptk_hcal_tower *ptk_hcal_tower_of(const ptk_fit_job *job, ptk_index digi)
{
    return (PTK_GLOBAL const ptk_hcal_tower *)job->conditions + job->channels[digi];
}

PTK_FIT_FUNCTION PTK_GLOBAL const ptk_hcal_cell *ptk_hcal_cells_of(const ptk_fit_job *job, ptk_index digi)
{
    PTK_IN(ptk_qie_bin, end_of_bins) = (PTK_GLOBAL const ptk_qie_bin *)job->table + PTK_QIE_CODES;
    return (PTK_GLOBAL const ptk_hcal_cell *)end_of_bins + ptk_hcal_tower_of(job, digi)->shape * PTK_HCAL_CELLS;
}

/* Leaves the charges as the SiPM gave them. */
PTK_FIT_FUNCTION void ptk_hcal_look_up(const ptk_fit_job *job, ptk_index digi, ptk_hcal_digi *out)
{
    PTK_IN(ptk_hcal_tower, tower) = ptk_hcal_tower_of(job, digi);
    PTK_EACH (sample, 0, PTK_HCAL_SAMPLES) {
        const int word = job->words[digi * PTK_HCAL_SAMPLES + sample], code = word & 0xff, range = code >> 6;
        const ptk_qie_bin bin = ((PTK_GLOBAL const ptk_qie_bin *)job->table)[code];
        PTK_IN(ptk_hcal_capacitor, own) = tower->capacitors + (word >> 10 & 3);
        const float charge_per_count = own->charge_per_count[range];
        out->samples.charge[sample] = ptk_fma(bin.centre - own->offset[range], charge_per_count, -own->pedestal);
        out->steps[sample] = bin.width * charge_per_count;
        out->dark_charges[sample] = own->dark_charge;
        out->widths[sample] = own->width;
    }
}

/* Undoes the SiPM's saturation, and takes off its dark current. */
PTK_FIT_FUNCTION void ptk_hcal_correct(PTK_IN(ptk_hcal_tower, tower), ptk_hcal_digi *own)
{
    const float *in_time = own->samples.charge + PTK_HCAL_IN_TIME, charge_per_pixel = tower->charge_per_pixel;
    const float pixels = (in_time[0] + in_time[1] + in_time[2]) / charge_per_pixel;
    const float correction =
        ptk_fma(ptk_fma(tower->saturation[2], pixels, tower->saturation[1]), pixels, tower->saturation[0]);
    PTK_AS_ONE_VECTOR
    for (int sample = 0; sample < PTK_HCAL_SAMPLES; sample++) {
        const float charge = ptk_fma(own->samples.charge[sample], correction, -own->dark_charges[sample]);
        const float width = own->widths[sample], step = own->steps[sample];
        const float shot_noise = ptk_only_if(charge > width, charge * charge_per_pixel);
        own->samples.charge[sample] = charge;
        own->samples.variance[sample] = ptk_fma(step, step * (1.0f / 12), ptk_fma(width, width, shot_noise));
    }
}

PTK_FIT_FUNCTION void ptk_hcal_find_slews(ptk_hcal_digi *own)
{
    PTK_AS_ONE_VECTOR
    for (int sample = 0; sample < PTK_HCAL_SAMPLES; sample++) {
        const float slew = ptk_hcal_slew(own->samples.charge[sample]);
        own->cells[sample] = ptk_hcal_cell_of(slew);
        own->leads[sample] = ptk_hcal_lead_of(slew);
    }
    float total = 0.0f;
    PTK_EACH (sample, 0, PTK_HCAL_SAMPLES)
        total += own->samples.charge[sample];
    own->has_charge = (own->samples.charge[PTK_HCAL_IN_TIME] > 0.0f) & (total > 0.0f);
}

/* Decodes up to a digi for each lane. One digi is a long chain of dependent instructions, so each step takes all. */
PTK_FIT_FUNCTION void ptk_hcal_decode(const ptk_fit_job *job, ptk_index first, ptk_index end, ptk_hcal_digi *digis)
{
    /* With one lane this must be a constant, or Intel's compiler crashes. */
    const int count = PTK_FIT_LANES > 1 && end - first < PTK_FIT_LANES ? (int)(end - first) : (int)PTK_FIT_LANES;
    for (int d = 0; d < count; d++)
        ptk_hcal_look_up(job, first + d, &digis[d]);
    for (int d = 0; d < count; d++)
        ptk_hcal_correct(ptk_hcal_tower_of(job, first + d), &digis[d]);
    for (int d = 0; d < count; d++)
        ptk_hcal_find_slews(&digis[d]);
}
