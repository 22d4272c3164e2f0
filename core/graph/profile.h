#pragma once

#include "ops/op.h"

enum { PTK_MAX_PROFILE_ENTRIES = 64, PTK_GRADIENT_PARTS = 128 };

/* How much of a pass, in any unit, comes before each of so many equal parts of the gradients is finished. */
typedef struct ptk_gradient_progress {
    double until_part[PTK_GRADIENT_PARTS], total;
} ptk_gradient_progress;

/* Where the gradient at `place` lies, among `floats`. */
static inline int ptk_gradient_part(int64_t place, int64_t floats)
{
    return place < floats ? (int)(place * PTK_GRADIENT_PARTS / floats) : PTK_GRADIENT_PARTS;
}

/* For a step before which all parts up to `first_open_part` were finished. */
void ptk_progress_add(ptk_gradient_progress *progress, int first_open_part, double amount);
/* Backward counts as two products for each of forward's, whatever it computes again. */
double ptk_count_flops(const ptk_op *op, const ptk_call *call, bool backward);

/* Time by operator and pass, added up over runs. Start from all zeros. */
typedef struct ptk_profile {
    /* Optional. It sees each step just before that runs, with the inputs in place. */
    ptk_status (*observe)(void *observer, const ptk_op *op, const ptk_call *call, bool backward);
    void *observer;

    ptk_gradient_progress seconds;
    int count;
    struct ptk_profile_entry {
        const ptk_op *op;
        bool backward;
        double seconds, flops;
    } entries[PTK_MAX_PROFILE_ENTRIES];
} ptk_profile;

ptk_status ptk_profile_add(ptk_profile *profile, const ptk_op *op, const ptk_call *call, bool backward, double seconds);
