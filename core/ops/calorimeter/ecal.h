/* ECAL's multifit, around the solver: from a digi to a problem, and from each fit to the next or to the result. */
#pragma once

#include "ops/calorimeter/solver.h"

enum { PTK_ECAL_PREFIT, PTK_ECAL_FULL_FIT, PTK_ECAL_REFIT_ABOVE, PTK_ECAL_REFIT_BELOW };

typedef struct ptk_ecal_terms {
    ptk_lanes noise[PTK_ECAL_SAMPLES]; /* by the samples' distance */
    ptk_lanes pulse_covariance[PTK_TRIANGLE(PTK_ECAL_TEMPLATE)];
    ptk_lanes prefit_limit, error_step;
    int32_t stage[PTK_FIT_LANES];
} ptk_ecal_terms;

/* All pulses have the one template. */
PTK_FIT_FUNCTION ptk_fit_rules ptk_ecal_rules(void)
{
    const ptk_fit_rules rules = {
        {PTK_ECAL_SAMPLES, 16.0f, 2.0f}, PTK_ECAL_IN_TIME, PTK_ECAL_TEMPLATE_PEAK, PTK_ECAL_TEMPLATE, 0, 0.0f, 0};
    return rules;
}

PTK_FIT_FUNCTION void ptk_ecal_covariance(const ptk_ecal_terms *terms, const ptk_solver *s, ptk_lanes *covariance)
{
    const ptk_fit_rules rules = ptk_ecal_rules();
    PTK_EACH (row, 0, PTK_ECAL_SAMPLES) {
        PTK_EACH (column, 0, row + 1) {
            ptk_lanes sum = terms->noise[row - column];
            PTK_EACH (pulse, 0, PTK_ECAL_SAMPLES) {
                const int at =
                    PTK_LOWER(ptk_place_in_pulses(rules, pulse, row), ptk_place_in_pulses(rules, pulse, column));
                if (column >= ptk_first_sample(rules, pulse))
                    sum = ptk_lanes_fma(s->squares[pulse], terms->pulse_covariance[at], sum);
            }
            covariance[PTK_LOWER(row, column)] = sum;
        }
    }
}

enum { PTK_ECAL_SATURATED_ID = 0, PTK_ECAL_USUAL_ID = 1 };

PTK_FIT_FUNCTION int ptk_ecal_gain_id(uint16_t word)
{
    return word >> 12 & 3;
}

PTK_FIT_FUNCTION int ptk_ecal_gain(uint16_t word)
{
    return ptk_ecal_gain_id(word) == PTK_ECAL_SATURATED_ID ? PTK_ECAL_GAINS - 1 : ptk_ecal_gain_id(word) - 1;
}

PTK_FIT_FUNCTION float ptk_ecal_sample(PTK_IN(ptk_ecal_crystal, crystal), uint16_t word, int gain)
{
    return ((float)(word & 0xfff) - crystal->pedestal[gain]) * crystal->scale[gain];
}

PTK_FIT_FUNCTION int ptk_ecal_has_usual_gain(PTK_IN(uint16_t, words))
{
    int is_unusual = 0;
    PTK_EACH (sample, 0, PTK_ECAL_SAMPLES)
        is_unusual |= words[sample] ^ PTK_ECAL_USUAL_ID << 12;
    return ptk_ecal_gain_id((uint16_t)is_unusual) == 0;
}

/* For a digi with another gain somewhere. */
PTK_FIT_FUNCTION int32_t ptk_ecal_path(PTK_IN(ptk_ecal_crystal, crystal), PTK_IN(uint16_t, words))
{
    for (int sample = 0; sample < PTK_ECAL_SAMPLES; sample++)
        if (ptk_ecal_gain_id(words[sample]) == PTK_ECAL_SATURATED_ID)
            return sample == PTK_ECAL_IN_TIME ? PTK_ECAL_SATURATED_AT_PEAK : PTK_ECAL_SATURATED;
    return crystal->is_endcap ? (int32_t)PTK_FITTED : (int32_t)PTK_ECAL_GAIN_SWITCH;
}

/* Makes the lane busy with the digi, or else writes its result. */
PTK_FIT_FUNCTION void ptk_ecal_begin(ptk_ecal_terms *terms, ptk_solver *s, int lane, const ptk_fit_job *job,
                                     ptk_index digi)
{
    const ptk_fit_rules rules = ptk_ecal_rules();
    PTK_IN(ptk_ecal_crystal, crystal) = (PTK_GLOBAL const ptk_ecal_crystal *)job->conditions + job->channels[digi];
    PTK_IN(uint16_t, words) = job->words + digi * PTK_ECAL_SAMPLES;
    const int gain = ptk_ecal_gain(words[PTK_ECAL_IN_TIME]), is_usual = ptk_ecal_has_usual_gain(words);
    const float peak = ptk_ecal_sample(crystal, words[PTK_ECAL_IN_TIME], gain);
    const int32_t path = is_usual ? (int32_t)PTK_FITTED : ptk_ecal_path(crystal, words);
    if (path != PTK_FITTED) {
        const float full_scale = 4095.0f * 12.0f;
        const float amplitude = path == PTK_ECAL_GAIN_SWITCH ? peak / crystal->pulse[PTK_ECAL_TEMPLATE_PEAK]
                                : path == PTK_ECAL_SATURATED ? peak
                                                             : full_scale;
        job->results[digi] = ptk_result_without_fit(rules, path, amplitude);
        return;
    }

    PTK_IN(float, correlation) =
        (PTK_GLOBAL const float *)job->table + (crystal->is_endcap * PTK_ECAL_GAINS + gain) * PTK_ECAL_SAMPLES;
    PTK_EACH (sample, 0, PTK_ECAL_SAMPLES) {
        PTK_VALUE(s->samples[sample], lane) = ptk_ecal_sample(crystal, words[sample], PTK_ECAL_USUAL_ID - 1);
        PTK_VALUE(terms->noise[sample], lane) = crystal->variance[gain] * correlation[sample];
    }
    if (!is_usual) {
        PTK_EACH (sample, 0, PTK_ECAL_SAMPLES)
            PTK_VALUE(s->samples[sample], lane) = ptk_ecal_sample(crystal, words[sample], ptk_ecal_gain(words[sample]));
    }
    PTK_COPY_TO_LANE(s->pulses, lane, crystal->pulse, PTK_ECAL_TEMPLATE);
    PTK_COPY_TO_LANE(terms->pulse_covariance, lane, crystal->pulse_covariance, PTK_TRIANGLE(PTK_ECAL_TEMPLATE));

    terms->stage[lane] = job->a.has_prefit ? PTK_ECAL_PREFIT : PTK_ECAL_FULL_FIT;
    if (job->a.has_prefit) {
        ptk_solver_restart(s, rules, lane, PTK_ECAL_IN_TIME, PTK_ECAL_IN_TIME + 1, 1);
        PTK_VALUE(s->held, lane) = peak;
        PTK_VALUE(terms->prefit_limit, lane) = crystal->is_endcap ? 10.0f : 15.0f;
    } else {
        ptk_solver_restart(s, rules, lane, 0, job->a.pulses, job->a.max_passes);
    }
}

/* The error is how far the amplitude in time must move to raise chi2 by 1, from one refit to either side. */
PTK_FIT_FUNCTION void ptk_ecal_estimate_error(ptk_ecal_terms *terms, ptk_solver *s, int lane, int64_t max_passes,
                                              PTK_OUT(ptk_fit_result, result))
{
    const int32_t ended = terms->stage[lane]++;
    const float best = result->amplitude, rise = ptk_sqrt(PTK_VALUE(s->chi2, lane) - result->chi2);
    if (ended == PTK_ECAL_FULL_FIT)
        PTK_VALUE(terms->error_step, lane) =
            1.0f / ptk_sqrt(PTK_VALUE(s->nnls.gram[PTK_LOWER(PTK_ECAL_IN_TIME, PTK_ECAL_IN_TIME)], lane));
    const float step = PTK_VALUE(terms->error_step, lane), below = best > step ? best - step : 0.0f;
    if (ended == PTK_ECAL_REFIT_ABOVE)
        result->amplitude_error = step / rise;
    else if (ended == PTK_ECAL_REFIT_BELOW)
        result->amplitude_error = 0.5f * (result->amplitude_error + (best - below) / rise);
    if (ended == PTK_ECAL_FULL_FIT || (ended == PTK_ECAL_REFIT_ABOVE && best / result->amplitude_error > 0.5f))
        ptk_solver_refit(s, ptk_ecal_rules(), lane, ended == PTK_ECAL_FULL_FIT ? best + step : below, max_passes);
}

/* After a lane's fit: makes it busy with the digi's next, or else completes the result. */
PTK_FIT_FUNCTION void ptk_ecal_conclude(ptk_ecal_terms *terms, ptk_solver *s, int lane, const ptk_fit_job *job,
                                        ptk_index digi)
{
    const ptk_fit_rules rules = ptk_ecal_rules();
    const int32_t stage = terms->stage[lane];
    if (stage == PTK_ECAL_PREFIT && !(PTK_VALUE(s->chi2, lane) < PTK_VALUE(terms->prefit_limit, lane))) {
        terms->stage[lane] = PTK_ECAL_FULL_FIT;
        ptk_solver_restart(s, rules, lane, 0, job->a.pulses, job->a.max_passes);
        return;
    }
    if (stage <= PTK_ECAL_FULL_FIT)
        job->results[digi] = ptk_solver_result(s, rules, lane, stage == PTK_ECAL_PREFIT ? PTK_PREFITTED : PTK_FITTED);
    if (job->a.has_error && job->results[digi].path == PTK_FITTED)
        ptk_ecal_estimate_error(terms, s, lane, job->a.max_passes, job->results + digi);
}
