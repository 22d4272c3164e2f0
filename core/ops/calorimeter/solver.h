/* The fit that both calorimeters share. The covariance of the samples depends on the amplitudes, so it goes in passes:
 * each weighs the samples by the amplitudes of the last, and solves for new ones. */
#pragma once

#include "ops/calorimeter/nnls.h"

/* A detector's constants. Pulse k has `length` values from sample k - lead on, as far as those exist. They begin at
 * k * stride among the solver's `pulses`. */
typedef struct ptk_fit_rules {
    ptk_nnls_rules nnls;
    int in_time, lead, length, stride;
    float first_chi2;
    int stops_in_cycles;
} ptk_fit_rules;

enum { PTK_MAX_PULSE_VALUES = 48 };
#define PTK_CHI2_TOLERANCE 1e-3f
#define PTK_LARGEST_AMPLITUDE 1e28f /* so that its energy is finite too */

typedef struct ptk_solver {
    ptk_lanes samples[PTK_MAX_SAMPLES], pulses[PTK_MAX_PULSE_VALUES];
    ptk_lanes held; /* an amplitude in time that counts for the covariance alone */
    ptk_mask is_busy;
    ptk_lanes passes_left, chi2, previous_chi2;

    ptk_lanes squares[PTK_MAX_SAMPLES]; /* of the amplitudes, as the pass began */
    ptk_ldl covariance;
    ptk_nnls nnls;
    ptk_lanes residuals[PTK_MAX_SAMPLES]; /* what the pass has left of the samples */
} ptk_solver;

PTK_FIT_FUNCTION int ptk_first_sample(ptk_fit_rules rules, int pulse)
{
    return pulse > rules.lead ? pulse - rules.lead : 0;
}

PTK_FIT_FUNCTION int ptk_end_sample(ptk_fit_rules rules, int pulse)
{
    const int end = pulse - rules.lead + rules.length;
    return end < rules.nnls.size ? end : rules.nnls.size;
}

PTK_FIT_FUNCTION int ptk_place_in_pulses(ptk_fit_rules rules, int pulse, int sample)
{
    return pulse * rules.stride + sample - pulse + rules.lead;
}

/* Gives one lane a new fit of its samples, with the pulses from `first` up to `end`. */
PTK_FIT_FUNCTION void ptk_solver_restart(ptk_solver *s, ptk_fit_rules rules, int lane, int first, int end,
                                         int64_t passes)
{
    PTK_EACH (pulse, 0, rules.nnls.size) {
        PTK_VALUE(s->nnls.amplitudes[pulse], lane) = 0.0f;
        PTK_FLAG(s->nnls.is_free[pulse], lane) = 0;
        PTK_FLAG(s->nnls.is_allowed[pulse], lane) = pulse >= first && pulse < end ? PTK_YES : 0;
    }
    PTK_VALUE(s->held, lane) = 0.0f;
    PTK_VALUE(s->chi2, lane) = PTK_VALUE(s->previous_chi2, lane) = rules.first_chi2;
    PTK_VALUE(s->passes_left, lane) = (float)passes;
    PTK_FLAG(s->is_busy, lane) = PTK_YES;
}

/* Lets a lane that has ended go on, with the amplitude in time fixed. */
PTK_FIT_FUNCTION void ptk_solver_refit(ptk_solver *s, ptk_fit_rules rules, int lane, float amplitude, int64_t passes)
{
    const int pulse = rules.in_time;
    const float change = amplitude - PTK_VALUE(s->held, lane);
    PTK_EACH (sample, ptk_first_sample(rules, pulse), ptk_end_sample(rules, pulse))
        PTK_VALUE(s->samples[sample], lane) =
            ptk_fma(-change, PTK_VALUE(s->pulses[ptk_place_in_pulses(rules, pulse, sample)], lane),
                    PTK_VALUE(s->samples[sample], lane));
    PTK_VALUE(s->nnls.amplitudes[pulse], lane) = 0.0f;
    PTK_FLAG(s->nnls.is_free[pulse], lane) = PTK_FLAG(s->nnls.is_allowed[pulse], lane) = 0;
    PTK_VALUE(s->held, lane) = amplitude;
    PTK_VALUE(s->passes_left, lane) = (float)passes;
    PTK_FLAG(s->is_busy, lane) = PTK_YES;
}

/* For the busy lanes that are not within one. */
PTK_FIT_FUNCTION void ptk_solver_begin_pass(ptk_solver *s, ptk_fit_rules rules)
{
    const ptk_mask begins = s->is_busy & ptk_not(s->nnls.is_running);
    PTK_EACH (pulse, 0, rules.nnls.size) {
        const ptk_lanes own = s->nnls.amplitudes[pulse], amplitude = pulse == rules.in_time ? own + s->held : own;
        s->squares[pulse] = ptk_choose(begins, amplitude * amplitude, s->squares[pulse]);
    }
    ptk_nnls_start(&s->nnls, rules.nnls, begins);
}

/* Forms the normal equations, from the covariance that belongs to `squares`. A lane within a pass gets those that it
 * had. */
PTK_FIT_FUNCTION void ptk_solver_weigh(ptk_solver *s, ptk_fit_rules rules, const ptk_lanes *covariance)
{
    const int size = rules.nnls.size;
    ptk_lanes samples[PTK_MAX_SAMPLES], pulses[PTK_MAX_SAMPLES][PTK_MAX_SAMPLES];
    ptk_factorise(covariance, size, 0, &s->covariance);
    PTK_EACH (sample, 0, size)
        samples[sample] = s->samples[sample];
    ptk_eliminate(&s->covariance, 0, size, samples);
    PTK_END_OF_STAGE(*s);

    PTK_EACH (pulse, 0, size) {
        const int first = ptk_first_sample(rules, pulse);
        ptk_lanes weighted[PTK_MAX_SAMPLES];
        PTK_EACH (sample, first, size)
            pulses[pulse][sample] = sample < ptk_end_sample(rules, pulse)
                                        ? s->pulses[ptk_place_in_pulses(rules, pulse, sample)]
                                        : ptk_all(0);
        ptk_eliminate(&s->covariance, first, size, pulses[pulse]);
        PTK_EACH (sample, first, size)
            weighted[sample] = pulses[pulse][sample] * ptk_inverse_pivot(&s->covariance, sample);

        ptk_lanes projection = ptk_all(0);
        PTK_EACH (sample, first, size)
            projection = ptk_lanes_fma(weighted[sample], samples[sample], projection);
        s->nnls.projections[pulse] = projection;
        PTK_EACH (other, 0, pulse + 1) {
            ptk_lanes product = ptk_all(0);
            PTK_EACH (sample, first, size)
                product = ptk_lanes_fma(weighted[sample], pulses[other][sample], product);
            s->nnls.gram[PTK_LOWER(pulse, other)] = product;
        }
        PTK_END_OF_STAGE(*s);
        PTK_END_OF_STAGE(pulses);
    }
}

/* For the busy lanes that have their amplitudes. Those whose fit it ends are no longer busy. */
PTK_FIT_FUNCTION void ptk_solver_end_pass(ptk_solver *s, ptk_fit_rules rules)
{
    ptk_lanes whitened[PTK_MAX_SAMPLES], chi2 = ptk_all(0);
    PTK_EACH (sample, 0, rules.nnls.size)
        whitened[sample] = s->samples[sample];
    PTK_EACH (pulse, 0, rules.nnls.size) {
        PTK_EACH (sample, ptk_first_sample(rules, pulse), ptk_end_sample(rules, pulse))
            whitened[sample] = ptk_lanes_fnma(s->nnls.amplitudes[pulse],
                                              s->pulses[ptk_place_in_pulses(rules, pulse, sample)], whitened[sample]);
    }
    PTK_EACH (sample, 0, rules.nnls.size)
        s->residuals[sample] = whitened[sample];
    ptk_eliminate(&s->covariance, 0, rules.nnls.size, whitened);
    PTK_EACH (sample, 0, rules.nnls.size)
        chi2 = ptk_lanes_fma(whitened[sample] * ptk_inverse_pivot(&s->covariance, sample), whitened[sample], chi2);

    const ptk_mask has_ended = s->is_busy & ptk_not(s->nnls.is_running);
    ptk_mask counts = has_ended;
    if (rules.stops_in_cycles)
        counts &= ptk_not((chi2 == s->previous_chi2) & (chi2 < s->chi2));
    const ptk_lanes change = chi2 - s->chi2;
    s->previous_chi2 = ptk_choose(counts, s->chi2, s->previous_chi2);
    s->chi2 = ptk_choose(counts, chi2, s->chi2);
    s->passes_left -= ptk_choose(counts, ptk_all(1), ptk_all(0));
    const ptk_mask goes_on =
        counts & (s->passes_left > 0.0f) & ((change >= PTK_CHI2_TOLERANCE) | (change <= -PTK_CHI2_TOLERANCE));
    s->is_busy &= goes_on | ptk_not(has_ended);
}

/* A result with at most the pulse in time. */
PTK_FIT_FUNCTION ptk_fit_result ptk_result_without_fit(ptk_fit_rules rules, int32_t path, float amplitude)
{
    ptk_fit_result result = {amplitude, 0.0f, 0.0f, 0.0f, 0.0f, path, {0.0f}};
    result.amplitudes[rules.in_time] = amplitude;
    return result;
}

/* Conditions that are valid one by one can still overflow together, or give a covariance that is not positive
 * definite. Such a fit has failed, and has no amplitudes. */
PTK_FIT_FUNCTION ptk_fit_result ptk_solver_result(ptk_solver *s, ptk_fit_rules rules, int lane, int32_t path)
{
    ptk_fit_result result = ptk_result_without_fit(rules, path, PTK_VALUE(s->nnls.amplitudes[rules.in_time], lane));
    float total = result.chi2 = PTK_VALUE(s->chi2, lane);
    PTK_EACH (pulse, 0, rules.nnls.size) {
        result.amplitudes[pulse] = PTK_VALUE(s->nnls.amplitudes[pulse], lane);
        total += result.amplitudes[pulse];
    }
    if (result.chi2 >= 0.0f && total <= PTK_LARGEST_AMPLITUDE)
        return result;
    return ptk_result_without_fit(rules, PTK_FIT_FAILED, 0.0f);
}
