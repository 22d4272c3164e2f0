/* HCAL's MAHI, around the solver: from a digi to a problem, and from each fit to the next or to the result. */
#pragma once

#include "ops/calorimeter/hcal_digi.h"
#include "ops/calorimeter/solver.h"

/* Within the time slew, a pulse in time begins in sample 2. Its shape is uncertain by 2.5 ns, which is five cells. */
enum { PTK_HCAL_LEAD = 1, PTK_HCAL_ONSET = PTK_HCAL_IN_TIME - PTK_HCAL_LEAD };
enum { PTK_HCAL_LENGTH = PTK_HCAL_SAMPLES - PTK_HCAL_ONSET, PTK_HCAL_JITTER_CELLS = 5 };
#define PTK_HCAL_NO_VALUE (-9999.0f)

typedef struct ptk_hcal_terms {
    ptk_lanes variances[PTK_HCAL_SAMPLES], with_previous[PTK_HCAL_SAMPLES], common; /* the last adds to all entries */
    ptk_lanes if_earlier[PTK_MAX_PULSE_VALUES], if_later[PTK_MAX_PULSE_VALUES];     /* how the pulses would change */
    int32_t is_prefit[PTK_FIT_LANES];

    ptk_hcal_digi decoded[PTK_FIT_LANES]; /* ahead of the lanes that will take them */
    uint32_t digis_taken;
} ptk_hcal_terms;

PTK_FIT_FUNCTION ptk_fit_rules ptk_hcal_rules(void)
{
    const ptk_fit_rules rules = {{PTK_HCAL_SAMPLES, 10.0f, 10.0f},
                                 PTK_HCAL_IN_TIME,
                                 PTK_HCAL_LEAD,
                                 PTK_HCAL_LENGTH,
                                 PTK_HCAL_LENGTH,
                                 9999.0f,
                                 1};
    return rules;
}

PTK_FIT_FUNCTION void ptk_hcal_covariance(const ptk_hcal_terms *terms, const ptk_solver *s, ptk_lanes *covariance)
{
    const ptk_fit_rules rules = ptk_hcal_rules();
    PTK_EACH (row, 0, PTK_HCAL_SAMPLES) {
        ptk_lanes sums[PTK_HCAL_SAMPLES];
        PTK_EACH (column, 0, row + 1)
            sums[column] = column == row       ? terms->common + terms->variances[row]
                           : column == row - 1 ? terms->common + terms->with_previous[row]
                                               : terms->common;
        PTK_EACH (pulse, 0, PTK_HCAL_SAMPLES) {
            if (row < ptk_first_sample(rules, pulse) || row >= ptk_end_sample(rules, pulse))
                continue;
            const ptk_lanes weight = 0.5f * s->squares[pulse];
            const ptk_lanes earlier = weight * terms->if_earlier[ptk_place_in_pulses(rules, pulse, row)],
                            later = weight * terms->if_later[ptk_place_in_pulses(rules, pulse, row)];
            PTK_EACH (column, ptk_first_sample(rules, pulse), row + 1) {
                const int at = ptk_place_in_pulses(rules, pulse, column);
                sums[column] = ptk_lanes_fma(earlier, terms->if_earlier[at], sums[column]);
                sums[column] = ptk_lanes_fma(later, terms->if_later[at], sums[column]);
            }
        }
        PTK_EACH (column, 0, row + 1)
            covariance[PTK_LOWER(row, column)] = sums[column];
    }
}

/* Each has the time slew of its own sample's charge. Where that is not positive, the pulse is all zeros. */
PTK_FIT_FUNCTION void ptk_hcal_shape_pulses(ptk_hcal_terms *terms, ptk_solver *s, int lane,
                                            PTK_IN(ptk_hcal_cell, cells), const ptk_hcal_digi *digi)
{
    const ptk_fit_rules rules = ptk_hcal_rules();
    PTK_EACH (pulse, 0, PTK_HCAL_SAMPLES) {
        PTK_IN(ptk_hcal_cell, cell) = cells + digi->cells[pulse];
        const float lead = digi->leads[pulse], presence = ptk_only_if(digi->samples.charge[pulse] > 0.0f, 1.0f);
        float shares[PTK_HCAL_SAMPLES], earlier[PTK_HCAL_SAMPLES], later[PTK_HCAL_SAMPLES];
        PTK_AS_ONE_VECTOR
        for (int i = 0; i < PTK_HCAL_SAMPLES; i++) {
            const float share = ptk_hcal_share(cell, lead, i);
            shares[i] = presence * share;
            earlier[i] = ptk_hcal_share(cell - PTK_HCAL_JITTER_CELLS, lead, i) - share;
            later[i] = ptk_hcal_share(cell + PTK_HCAL_JITTER_CELLS, lead, i) - share;
        }
        PTK_EACH (sample, ptk_first_sample(rules, pulse), ptk_end_sample(rules, pulse)) {
            const int at = ptk_place_in_pulses(rules, pulse, sample), own = sample - pulse + PTK_HCAL_IN_TIME;
            PTK_VALUE(s->pulses[at], lane) = shares[own];
            PTK_VALUE(terms->if_earlier[at], lane) = earlier[own];
            PTK_VALUE(terms->if_later[at], lane) = later[own];
        }
    }
}

/* Makes the lane busy with the digi, or else writes its result. It must be given each digi in turn, up to `end`. */
PTK_FIT_FUNCTION void ptk_hcal_begin(ptk_hcal_terms *terms, ptk_solver *s, int lane, const ptk_fit_job *job,
                                     ptk_index digi, ptk_index end)
{
    const uint32_t place = terms->digis_taken++ % PTK_FIT_LANES;
    if (place == 0)
        ptk_hcal_decode(job, digi, end, terms->decoded);
    const ptk_hcal_digi *own = &terms->decoded[place];
    if (job->samples)
        job->samples[digi] = own->samples;
    if (!own->has_charge) {
        job->results[digi] = ptk_result_without_fit(ptk_hcal_rules(), PTK_HCAL_SKIPPED, 0.0f);
        job->results[digi].chi2 = job->results[digi].time = PTK_HCAL_NO_VALUE;
        return;
    }

    const float correlation = ptk_hcal_tower_of(job, digi)->noise_correlation, *widths = own->widths;
    float common = 0.0f;
    PTK_EACH (sample, 0, PTK_HCAL_SAMPLES) {
        PTK_VALUE(s->samples[sample], lane) = own->samples.charge[sample];
        PTK_VALUE(terms->variances[sample], lane) = own->samples.variance[sample];
    }
    PTK_EACH (sample, 1, PTK_HCAL_SAMPLES)
        PTK_VALUE(terms->with_previous[sample], lane) = correlation * widths[sample - 1] * widths[sample];
    PTK_EACH (sample, 0, PTK_QIE_CAPACITORS)
        common = ptk_fma(widths[sample], widths[sample], common);
    PTK_VALUE(terms->common, lane) = ptk_only_if(correlation == 0.0f, common * (1.0f / (float)PTK_QIE_CAPACITORS));
    ptk_hcal_shape_pulses(terms, s, lane, ptk_hcal_cells_of(job, digi), own);

    terms->is_prefit[lane] = job->a.has_prefit;
    ptk_solver_restart(s, ptk_hcal_rules(), lane, job->a.has_prefit ? PTK_HCAL_IN_TIME : 0,
                       job->a.has_prefit ? PTK_HCAL_IN_TIME + 1 : job->a.pulses, job->a.max_passes);
}

PTK_FIT_FUNCTION float ptk_hcal_dot(const float *a, const float *b)
{
    float sum = 0.0f;
    PTK_EACH (sample, 0, PTK_HCAL_SAMPLES)
        sum = ptk_fma(a[sample], b[sample], sum);
    return sum;
}

/* The delay of the pulse in time, when those of all fitted pulses explain the residuals. Gram and Schmidt's method
 * takes the others' slopes out of its own. */
PTK_FIT_FUNCTION float ptk_hcal_linear_time(ptk_hcal_terms *terms, ptk_solver *s, int lane)
{
    const ptk_fit_rules rules = ptk_hcal_rules();
    enum { OWN = PTK_HCAL_SAMPLES - 1, RESIDUAL };
    float vectors[RESIDUAL + 1][PTK_HCAL_SAMPLES], squares[PTK_HCAL_SAMPLES];
    PTK_EACH (pulse, 0, PTK_HCAL_SAMPLES) {
        const int place = pulse == PTK_HCAL_IN_TIME ? OWN : pulse == OWN ? PTK_HCAL_IN_TIME : pulse;
        const float scale = PTK_VALUE(s->nnls.amplitudes[pulse], lane) * (1.0f / (float)PTK_HCAL_JITTER_CELLS);
        PTK_EACH (sample, 0, PTK_HCAL_SAMPLES)
            vectors[place][sample] = 0.0f;
        PTK_EACH (sample, ptk_first_sample(rules, pulse), ptk_end_sample(rules, pulse)) {
            const int at = ptk_place_in_pulses(rules, pulse, sample);
            vectors[place][sample] =
                scale * (PTK_VALUE(terms->if_later[at], lane) - PTK_VALUE(terms->if_earlier[at], lane));
        }
        squares[place] = ptk_hcal_dot(vectors[place], vectors[place]);
        vectors[RESIDUAL][pulse] = PTK_VALUE(s->residuals[pulse], lane);
    }
    float time = 0.0f;
    PTK_EACH (place, 0, RESIDUAL) {
        const float square = ptk_hcal_dot(vectors[place], vectors[place]);
        const float inverse = square > 1e-12f * squares[place] ? 1.0f / square : 0.0f;
        PTK_EACH (later, place + 1, RESIDUAL + 1) {
            time = ptk_hcal_dot(vectors[place], vectors[later]) * inverse; /* in the end, that of OWN and RESIDUAL */
            PTK_EACH (sample, 0, PTK_HCAL_SAMPLES)
                vectors[later][sample] = ptk_fma(-time, vectors[place][sample], vectors[later][sample]);
        }
    }
    const float limit = 12.5f;
    return time > limit ? limit : time > -limit ? time : -limit;
}

PTK_FIT_FUNCTION float ptk_hcal_time(ptk_hcal_terms *terms, ptk_solver *s, int lane, const ptk_fit_job *job,
                                     ptk_index digi, const ptk_fit_result *result)
{
    if (job->a.timing == PTK_LINEAR_TIME)
        return ptk_hcal_linear_time(terms, s, lane);
    const float least_energy = 5.0f, too_small = -999.0f;
    if (result->energy < least_energy)
        return too_small;
    float samples[PTK_HCAL_SAMPLES];
    PTK_EACH (sample, 0, PTK_HCAL_SAMPLES)
        samples[sample] = PTK_VALUE(s->samples[sample], lane);
    return ptk_hcal_correlation_time(ptk_hcal_cells_of(job, digi), samples, result->amplitude);
}

/* After a lane's fit: makes it busy with the digi's next, or else writes the result. */
PTK_FIT_FUNCTION void ptk_hcal_conclude(ptk_hcal_terms *terms, ptk_solver *s, int lane, const ptk_fit_job *job,
                                        ptk_index digi)
{
    const float prefit_limit = 15.0f;
    if (terms->is_prefit[lane] && !(PTK_VALUE(s->chi2, lane) <= prefit_limit)) {
        terms->is_prefit[lane] = 0;
        ptk_solver_restart(s, ptk_hcal_rules(), lane, 0, job->a.pulses, job->a.max_passes);
        return;
    }
    ptk_fit_result result =
        ptk_solver_result(s, ptk_hcal_rules(), lane, terms->is_prefit[lane] ? PTK_PREFITTED : PTK_FITTED);
    result.energy = result.amplitude * ptk_hcal_tower_of(job, digi)->gain;
    result.time = result.amplitude > 0.0f ? 0.0f : PTK_HCAL_NO_VALUE;
    if (job->a.timing != PTK_NO_TIME && result.amplitude > 0.0f)
        result.time = ptk_hcal_time(terms, s, lane, job, digi, &result);
    job->results[digi] = result;
}
