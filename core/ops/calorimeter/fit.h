/* Takes digis through the lanes. A lane that has finished one takes the next, and no lane's numbers depend on the
 * others, so the results are the same with any number of lanes and any cut into ranges. */
#pragma once

#include "ops/calorimeter/ecal.h"
#include "ops/calorimeter/hcal.h"

enum { PTK_FIT_ECAL, PTK_FIT_HCAL };

typedef struct ptk_fitter {
    ptk_solver solver;
    union {
        ptk_ecal_terms ecal;
        ptk_hcal_terms hcal;
    } terms;
    int32_t digis[PTK_FIT_LANES]; /* -1 where the lane has none */
} ptk_fitter;

/* A detector's conditions are larger than the caches, and an event reads them here and there. */
PTK_FIT_FUNCTION void ptk_fetch_conditions(int detector, const ptk_fit_job *job, ptk_index digi)
{
    const ptk_index bytes = (ptk_index)(detector == PTK_FIT_ECAL ? sizeof(ptk_ecal_crystal) : sizeof(ptk_hcal_tower));
    ptk_fetch_ahead((PTK_GLOBAL const char *)job->conditions + job->channels[digi] * bytes, bytes);
}

/* For a lane that is not busy. Returns the next digi that no lane has taken. */
PTK_FIT_FUNCTION int32_t ptk_fitter_serve(ptk_fitter *f, int detector, int lane, const ptk_fit_job *job, int32_t next,
                                          int32_t end)
{
    ptk_solver *s = &f->solver;
    if (f->digis[lane] >= 0) {
        if (detector == PTK_FIT_ECAL)
            ptk_ecal_conclude(&f->terms.ecal, s, lane, job, f->digis[lane]);
        else
            ptk_hcal_conclude(&f->terms.hcal, s, lane, job, f->digis[lane]);
    }
    for (; !PTK_FLAG(s->is_busy, lane) && next < end; next++) {
        f->digis[lane] = next;
        if (end - next > 2 * PTK_FIT_LANES)
            ptk_fetch_conditions(detector, job, next + 2 * PTK_FIT_LANES);
        if (detector == PTK_FIT_ECAL)
            ptk_ecal_begin(&f->terms.ecal, s, lane, job, next);
        else
            ptk_hcal_begin(&f->terms.hcal, s, lane, job, next, end);
    }
    if (!PTK_FLAG(s->is_busy, lane))
        f->digis[lane] = -1;
    return next;
}

/* Takes at least one of the busy lanes to the end of a pass. Weighing costs all lanes as much as a few descents do, so
 * it pays to let some wait for others. */
PTK_FIT_FUNCTION void ptk_fitter_advance(ptk_fitter *f, int detector, int busy_lanes)
{
    const ptk_fit_rules rules = detector == PTK_FIT_ECAL ? ptk_ecal_rules() : ptk_hcal_rules();
    ptk_solver *s = &f->solver;
    ptk_lanes covariance[PTK_TRIANGLE(PTK_MAX_SAMPLES)];
    ptk_solver_begin_pass(s, rules);
    if (detector == PTK_FIT_ECAL)
        ptk_ecal_covariance(&f->terms.ecal, s, covariance);
    else
        ptk_hcal_covariance(&f->terms.hcal, s, covariance);
    ptk_solver_weigh(s, rules, covariance);
    for (;;) {
        PTK_END_OF_STAGE(*s);
        ptk_nnls_free_steepest(&s->nnls, rules.nnls);
        if (ptk_count_lanes(s->nnls.is_running) <= busy_lanes * 3 / 8)
            break;
        PTK_END_OF_STAGE(*s);
        ptk_nnls_descend(&s->nnls, rules.nnls);
    }
    PTK_END_OF_STAGE(*s);
    ptk_solver_end_pass(s, rules);
}

/* Digis are counted in 32 bits, because Intel's compiler crashes on these loops with 64. */
PTK_FIT_FUNCTION void ptk_fit_digis(int detector, const ptk_fit_job *job, int32_t next, int32_t end)
{
    ptk_fitter f = PTK_ALL_ZEROS;
    for (int lane = 0; lane < PTK_FIT_LANES; lane++)
        f.digis[lane] = -1;
    for (;;) {
        for (int lane = 0; lane < PTK_FIT_LANES; lane++)
            if (!PTK_FLAG(f.solver.is_busy, lane))
                next = ptk_fitter_serve(&f, detector, lane, job, next, end);
        const int busy_lanes = ptk_count_lanes(f.solver.is_busy);
        if (busy_lanes == 0)
            return;
        ptk_fitter_advance(&f, detector, busy_lanes);
    }
}
