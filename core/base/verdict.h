#pragma once

#include <math.h>

/* How far a group of results, such as all gradients, is from what a reference case expects. */
typedef struct ptk_verdict {
    const char *group, *worst; /* the second is the name of a tensor */
    int tensors;               /* 0 if the case has none of the group */
    double error, limit;       /* the limit is infinite where none is defined */
} ptk_verdict;

static inline void ptk_verdict_add(ptk_verdict *verdict, const char *tensor, double error)
{
    if (verdict->tensors++ == 0 || !(error <= verdict->error)) {
        verdict->error = isnan(error) ? INFINITY : error;
        verdict->worst = tensor;
    }
}
