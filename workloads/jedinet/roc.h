/* How well one class's probability tells its jets from all others. */
#pragma once

#include "jedinet/scores.h"

enum { PTK_ROC_STEPS = 200 };

typedef struct ptk_roc {
    int64_t signal, background; /* jets */
    double area, area_error;    /* NaN where too few jets define them. A tie counts half, and the error is DeLong's. */
    int count;
    struct ptk_roc_point {
        double efficiency, mistag_rate;
    } points[PTK_ROC_STEPS]; /* the tightest cut that reaches each step of efficiency, once */
} ptk_roc;

ptk_status ptk_measure_roc(const ptk_jet_scores *scores, int class_number, ptk_roc *roc);
