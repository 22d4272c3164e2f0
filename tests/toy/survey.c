#include "survey.h"

#include "base/memory.h"
#include "mlpf/data/jets.h"
#include "support/testing.h"

static const double MATCH_DISTANCE = 0.1;

typedef struct sample {
    double *values;
    size_t count, capacity;
    size_t tried; /* reference jets, matched or not */
} sample;

static void add_value(sample *s, double value)
{
    assert_ok(PTK_RESERVE(s->values, s->capacity, s->count + 1));
    s->values[s->count++] = value;
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const sample *sorted, double level)
{
    const double position = level * (double)(sorted->count - 1);
    const double below = sorted->values[(size_t)position], above = sorted->values[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

/* Releases the sample. */
static test_spread summarise(sample *s)
{
    test_spread spread = {.count = (int64_t)s->count};
    if (s->count > 0) {
        qsort(s->values, s->count, sizeof *s->values, ascending);
        for (size_t i = 0; i < s->count; i++)
            spread.mean += s->values[i] / (double)s->count;
        spread.min = quantile(s, 0);
        spread.median = quantile(s, 0.5);
        spread.max = quantile(s, 1);
        spread.iqr = quantile(s, 0.75) - quantile(s, 0.25);
    }
    free(s->values);
    return spread;
}

static test_response summarise_response(sample *s)
{
    const double matched = (double)s->count / (double)s->tried;
    return (test_response){summarise(s), matched};
}

static void match_jets(const ptk_table *references, const ptk_table *jets, double min_pt, sample *ratios)
{
    for (int64_t r = 0; r < references->rows; r++) {
        const float *reference = ptk_table_row(references, r);
        if (reference[PTK_JET_PT] <= min_pt)
            continue;
        double least = MATCH_DISTANCE, pt = 0;
        for (int64_t j = 0; j < jets->rows; j++) {
            const float *jet = ptk_table_row(jets, j);
            const double eta = jet[PTK_JET_ETA] - reference[PTK_JET_ETA];
            const double phi = jet[PTK_JET_PHI] - reference[PTK_JET_PHI];
            const double distance = fabs(eta) < least ? hypot(eta, remainder(phi, 2 * PTK_PI)) : least;
            if (distance < least) {
                least = distance;
                pt = jet[PTK_JET_PT];
            }
        }
        ratios->tried++;
        if (pt > 0)
            add_value(ratios, pt / reference[PTK_JET_PT]);
    }
}

static double missing_pt(const ptk_table *particles)
{
    double px = 0, py = 0;
    for (int64_t row = 0; row < particles->rows; row++) {
        const float *y = ptk_table_row(particles, row);
        px += y[PTK_Y_PT] * y[PTK_Y_COS_PHI];
        py += y[PTK_Y_PT] * y[PTK_Y_SIN_PHI];
    }
    return hypot(px, py);
}

/* One particle for each cluster: every type but the two kinds of track and the superclusters, which repeat others. */
static void clusters_as_particles(const ptk_table *x, ptk_table *particles)
{
    assert_ok(ptk_table_reset(particles, x->rows, PTK_Y_COLUMNS));
    for (int64_t row = 0; row < x->rows; row++) {
        const float *element = ptk_table_row(x, row);
        const int type = (int)element[PTK_X_TYPE];
        float *y = ptk_table_row(particles, row);
        y[PTK_Y_CLASS] = (float)(type != 1 && type != 6 && type != 10);
        for (int column = PTK_X_PT; column <= PTK_X_ENERGY; column++)
            y[PTK_Y_PT + column - PTK_X_PT] = element[column];
    }
}

static void count_rows(const ptk_event *event, double weight, test_survey *survey)
{
    for (int64_t row = 0; row < event->x.rows; row++) {
        const int target = (int)ptk_table_row(&event->ytarget, row)[PTK_Y_CLASS];
        const int candidate = (int)ptk_table_row(&event->ycand, row)[PTK_Y_CLASS];
        survey->per_type[(int)ptk_table_row(&event->x, row)[PTK_X_TYPE]] += weight;
        survey->targets[target] += weight;
        survey->candidates[candidate] += weight;
        survey->same_class += target == candidate ? weight : 0;
    }
}

test_survey test_survey_toy(ptk_detector detector, int events, double min_pt)
{
    const ptk_jet_definition definition = ptk_detector_jet_definition(detector);
    test_survey survey = {0};
    sample elements = {0}, target_met = {0}, baseline_met = {0};
    sample target_to_baseline = {0}, generator_to_baseline = {0}, generator_to_target = {0}, target_to_clusters = {0};
    ptk_event event = {0};
    ptk_table jets = {0}, clusters = {0};
    for (int key = 0; key < events; key++) {
        assert_ok(ptk_toy_generate(detector, (uint64_t)key, &event));
        add_value(&elements, (double)event.x.rows);
        count_rows(&event, 1.0 / events, &survey);
        if (event.genmet > min_pt) {
            add_value(&target_met, missing_pt(&event.ytarget) / event.genmet);
            add_value(&baseline_met, missing_pt(&event.ycand) / event.genmet);
        }
        match_jets(&event.genjets, &event.targetjets, min_pt, &generator_to_target);
        assert_ok(ptk_cluster_table_jets(definition, &event.ycand, &jets, NULL));
        match_jets(&event.targetjets, &jets, min_pt, &target_to_baseline);
        match_jets(&event.genjets, &jets, min_pt, &generator_to_baseline);
        clusters_as_particles(&event.x, &clusters);
        assert_ok(ptk_cluster_table_jets(definition, &clusters, &jets, NULL));
        match_jets(&event.targetjets, &jets, min_pt, &target_to_clusters);
    }
    ptk_event_release(&event);
    free(jets.values);
    free(clusters.values);

    survey.elements = summarise(&elements);
    survey.same_class /= survey.elements.mean;
    survey.target_met = summarise(&target_met);
    survey.baseline_met = summarise(&baseline_met);
    survey.target_to_baseline = summarise_response(&target_to_baseline);
    survey.generator_to_baseline = summarise_response(&generator_to_baseline);
    survey.generator_to_target = summarise_response(&generator_to_target);
    survey.target_to_clusters = summarise_response(&target_to_clusters);
    return survey;
}
