/* Statistics of many toy events, by upstream's definitions of jet matching and response. */
#pragma once

#include "mlpf/data/toy.h"

typedef struct test_spread {
    int64_t count;
    double mean, min, median, max, iqr;
} test_spread;

typedef struct test_response {
    test_spread ratio; /* of pt, over the matched jets */
    double matched;    /* share of the reference jets */
} test_response;

typedef struct test_survey {
    test_spread elements;
    double per_type[PTK_MAX_ELEMENT_TYPES]; /* means for an event, as are the next two */
    double targets[PTK_MAX_CLASSES], candidates[PTK_MAX_CLASSES];
    double same_class; /* share of the rows on which the baseline has the target's class */
    test_response target_to_baseline, generator_to_baseline, generator_to_target;
    test_response target_to_clusters;     /* the calorimeters alone, uncalibrated */
    test_spread target_met, baseline_met; /* over genmet, where that exceeds the cut on jets */
} test_survey;

/* Of the keys 0 .. events - 1, with reference jets above `min_pt`. */
test_survey test_survey_toy(ptk_detector detector, int events, double min_pt);
