/* Prints the sizes, the baseline's performance and the speed of the toy generators. */
#include "survey.h"

#include "base/clock.h"
#include "mlpf/data/jets.h"
#include "support/testing.h"

#include <stdio.h>

static void print_response(const char *name, test_response response)
{
    printf("    %-22s median %.3f  IQR %.3f  matched %.3f\n", name, response.ratio.median, response.ratio.iqr,
           response.matched);
}

static void print_contents(const ptk_layout *layout, const test_survey *survey)
{
    const test_spread *size = &survey->elements;
    printf("  elements: mean %.1f, IQR %.0f, %.0f to %.0f\n", size->mean, size->iqr, size->min, size->max);
    for (int i = 0; i < layout->type_count; i++)
        printf("    type %-2d %8.1f\n", layout->types[i], survey->per_type[layout->types[i]]);
    printf("  classes of target and baseline, the same on %.3f of rows\n", survey->same_class);
    for (int i = 0; i < layout->class_count; i++)
        printf("    %-24s %8.2f %8.2f\n", layout->class_names[i], survey->targets[i], survey->candidates[i]);
}

static double seconds_per_event(ptk_detector detector, int events)
{
    ptk_event event = {0};
    const double start = ptk_read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (int key = 0; key < events; key++)
        assert_ok(ptk_toy_generate(detector, (uint64_t)key, &event));
    ptk_event_release(&event);
    return (ptk_read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / events;
}

static void print_figures(ptk_detector detector, int events)
{
    printf("toy:%s, %d events, %.3f ms of processor time each\n", ptk_detector_names[detector], events,
           1e3 * seconds_per_event(detector, events));
    const double cuts[] = {ptk_detector_jet_definition(detector).min_pt, 20, 60};
    for (int i = 0; i < PTK_COUNT(cuts); i++) {
        const test_survey survey = test_survey_toy(detector, events, cuts[i]);
        if (i == 0)
            print_contents(ptk_detector_layout(detector), &survey);
        printf("  above %g GeV\n", cuts[i]);
        print_response("target to baseline", survey.target_to_baseline);
        print_response("target to clusters", survey.target_to_clusters);
        print_response("generator to baseline", survey.generator_to_baseline);
        print_response("generator to target", survey.generator_to_target);
        printf("    MET over genmet: target median %.3f IQR %.3f, baseline median %.3f IQR %.3f\n",
               survey.target_met.median, survey.target_met.iqr, survey.baseline_met.median, survey.baseline_met.iqr);
    }
}

int main(void)
{
    print_figures(PTK_DETECTOR_CLIC, 5000);
    print_figures(PTK_DETECTOR_CMS, 200);
    return 0;
}
