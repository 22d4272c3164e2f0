/* Non-negative least squares after Lawson and Hanson, on the normal equations. It is cut into two steps without
 * branches, so that each lane can be anywhere in its own problem. */
#pragma once

#include "ops/calorimeter/factor.h"

typedef struct ptk_nnls {
    ptk_lanes gram[PTK_TRIANGLE(PTK_MAX_SAMPLES)], projections[PTK_MAX_SAMPLES];
    ptk_lanes amplitudes[PTK_MAX_SAMPLES]; /* 0 unless the pulse is free */
    ptk_mask is_free[PTK_MAX_SAMPLES], is_allowed[PTK_MAX_SAMPLES];

    ptk_mask is_running;
    ptk_mask is_optimal; /* over the free pulses */
    ptk_lanes iterations, next_loosening, least_slope;
    ptk_lanes last_pulse, last_slope;
} ptk_nnls;

/* So that rounding cannot keep a lane going, the least slope grows by `loosening` every `period` iterations. */
typedef struct ptk_nnls_rules {
    int size;
    float period, loosening;
} ptk_nnls_rules;

#define PTK_NNLS_MAX_ITERATIONS 500.0f
#define PTK_NNLS_LEAST_SLOPE 1e-11f

/* Those lanes go on from their amplitudes and free pulses. */
PTK_FIT_FUNCTION void ptk_nnls_start(ptk_nnls *s, ptk_nnls_rules rules, ptk_mask starts)
{
    ptk_mask has_free = s->is_free[0];
    PTK_EACH (pulse, 1, rules.size)
        has_free |= s->is_free[pulse];
    s->is_running |= starts;
    s->is_optimal |= starts & ptk_not(has_free);
    s->iterations = ptk_choose(starts, ptk_all(0), s->iterations);
    s->next_loosening = ptk_choose(starts, ptk_all(rules.period), s->next_loosening);
    s->least_slope = ptk_choose(starts, ptk_all(PTK_NNLS_LEAST_SLOPE), s->least_slope);
    s->last_pulse = ptk_choose(starts, ptk_all(-1), s->last_pulse);
}

/* Each lane that is at an optimum frees the pulse that lowers chi2 fastest, or ends. */
PTK_FIT_FUNCTION void ptk_nnls_free_steepest(ptk_nnls *s, ptk_nnls_rules rules)
{
    ptk_lanes steepest = ptk_all(0), chosen = ptk_all(-1);
    PTK_EACH (pulse, 0, rules.size) {
        ptk_lanes slope = s->projections[pulse];
        PTK_EACH (other, 0, rules.size) {
            const int at = other < pulse ? PTK_LOWER(pulse, other) : PTK_LOWER(other, pulse);
            slope = ptk_lanes_fnma(s->gram[at], s->amplitudes[other], slope);
        }
        slope = ptk_choose(s->is_allowed[pulse] & ptk_not(s->is_free[pulse]), slope, ptk_all(0));
        chosen = ptk_choose(slope > steepest, ptk_all(pulse), chosen);
        steepest = ptk_larger(slope, steepest);
    }
    const ptk_mask is_new = (chosen != s->last_pulse) | (steepest != s->last_slope);
    const ptk_mask frees =
        s->is_optimal & is_new & (steepest >= s->least_slope) & (s->iterations < PTK_NNLS_MAX_ITERATIONS);
    PTK_EACH (pulse, 0, rules.size)
        s->is_free[pulse] |= frees & (chosen == (float)pulse);
    s->last_pulse = ptk_choose(frees, chosen, s->last_pulse);
    s->last_slope = ptk_choose(frees, steepest, s->last_slope);
    s->is_running &= frees | ptk_not(s->is_optimal);
    s->is_optimal = ptk_all(0) > 0.0f;
}

/* Each lane moves towards the optimum over its free pulses. It gets there, or binds the first that reaches 0. One that
 * is NaN counts as having reached it, so every lane ends. Those that have ended are there already, and stay. */
PTK_FIT_FUNCTION void ptk_nnls_descend(ptk_nnls *s, ptk_nnls_rules rules)
{
    ptk_ldl factor;
    ptk_lanes optimum[PTK_MAX_SAMPLES];
    ptk_factorise(s->gram, rules.size, s->is_free, &factor);
    PTK_EACH (pulse, 0, rules.size)
        optimum[pulse] = s->projections[pulse];
    ptk_solve_factored(&factor, rules.size, optimum);

    /* Shares of the way are at most 1. */
    ptk_lanes reaches_zero[PTK_MAX_SAMPLES], share = ptk_all(2);
    PTK_EACH (pulse, 0, rules.size) {
        const ptk_lanes now = s->amplitudes[pulse];
        reaches_zero[pulse] = ptk_choose(s->is_free[pulse] & ptk_not(optimum[pulse] > 0.0f),
                                         ptk_larger(now / (now - optimum[pulse]), ptk_all(0)), ptk_all(3));
        share = ptk_smaller(reaches_zero[pulse], share);
    }
    const ptk_mask arrives = share > 1.0f;
    PTK_EACH (pulse, 0, rules.size) {
        const ptk_lanes now = s->amplitudes[pulse];
        const ptk_lanes next = ptk_choose(arrives, optimum[pulse], ptk_lanes_fma(share, optimum[pulse] - now, now));
        s->is_free[pulse] &= reaches_zero[pulse] > share;
        s->amplitudes[pulse] = ptk_choose(s->is_free[pulse], ptk_larger(next, ptk_all(0)), ptk_all(0));
    }

    s->is_optimal = s->is_running & arrives;
    s->iterations += ptk_choose(s->is_optimal, ptk_all(1), ptk_all(0));
    const ptk_mask loosens = s->iterations == s->next_loosening;
    s->next_loosening += ptk_choose(loosens, ptk_all(rules.period), ptk_all(0));
    s->least_slope *= ptk_choose(loosens, ptk_all(rules.loosening), ptk_all(1));
}
