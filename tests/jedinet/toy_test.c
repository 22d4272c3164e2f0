#include "jedinet/jet_set.h"
#include "support/testing.h"

enum { PX, PY, PZ, E, E_SHARE, PT, PT_SHARE, ETA, ETA_REL, ETA_ROT, PHI, PHI_REL, PHI_ROT, DISTANCE, COS, COS_ROT };

/* Returns the jet's mass. */
static double check_features(ptk_labelled_jet jet)
{
    double sums[PTK_JET_FEATURES] = {0};
    for (int64_t i = 0; i < (int64_t)jet.count * PTK_JET_FEATURES; i++)
        sums[i % PTK_JET_FEATURES] += jet.particles[i];
    const double pt = hypot(sums[PX], sums[PY]);
    for (int64_t slot = 0; slot < jet.count; slot++) {
        const float *p = jet.particles + slot * PTK_JET_FEATURES;
        assert_true(slot == 0 || p[PT] <= p[PT - PTK_JET_FEATURES]);
        assert_near(hypotf(p[PX], p[PY]) / p[PT], 1, 1e-5);
        assert_near(p[PZ] / p[E], p[COS], 1e-5);
        assert_near(p[E] / sums[E], p[E_SHARE], 1e-5);
        assert_near(p[PT] / pt, p[PT_SHARE], 1e-5);
        assert_near(p[ETA] - asinh(sums[PZ] / pt), p[ETA_REL], 1e-5);
        assert_near(remainder(p[PHI] - atan2(sums[PY], sums[PX]) - p[PHI_REL], 2 * PTK_PI), 0, 1e-5);
        assert_near(hypotf(p[ETA_REL], p[PHI_REL]), p[DISTANCE], 1e-5);
        assert_near(hypotf(p[ETA_ROT], p[PHI_ROT]), p[DISTANCE], 1e-5);
        assert_near(tanhf(p[ETA_ROT]), p[COS_ROT], 1e-5);
    }
    return sqrt(sums[E] * sums[E] - pt * pt - sums[PZ] * sums[PZ]);
}

static void toy_jets_have_the_datasets_features_and_their_classes_traits(void **state)
{
    (void)state;
    enum { GLUON, QUARK, W, Z, TOP, JETS = 1500 };
    double counts[PTK_JET_CLASSES] = {0}, masses[PTK_JET_CLASSES] = {0}, particles[PTK_JET_CLASSES] = {0};
    ptk_jet_set jets;
    assert_ok(ptk_jet_set_open(&jets, "toy", NULL));
    for (int64_t index = 0; index < JETS; index++) {
        ptk_labelled_jet jet;
        assert_ok(ptk_jet_set_read(&jets, index, &jet));
        assert_in_range(jet.count, 1, jets.slots);
        counts[jet.label]++;
        masses[jet.label] += check_features(jet);
        particles[jet.label] += jet.count;
    }
    for (int label = 0; label < PTK_JET_CLASSES; label++)
        assert_near(counts[label] / JETS, 0.2, 0.04);
    assert_near(masses[W] / counts[W], 80.4, 10);
    assert_near(masses[Z] / counts[Z] - masses[W] / counts[W], 10.8, 3);
    assert_near(masses[TOP] / counts[TOP], 172.5, 10);
    assert_true(particles[GLUON] / counts[GLUON] > 1.5 * particles[QUARK] / counts[QUARK]);
    ptk_jet_set_close(&jets);
}

static void splits_differ_and_each_repeats(void **state)
{
    (void)state;
    static const char *const SPLITS[] = {"train", "val", "test", "train"};
    float first[PTK_COUNT(SPLITS)];
    for (int s = 0; s < PTK_COUNT(SPLITS); s++) {
        ptk_jet_set jets;
        ptk_labelled_jet jet;
        assert_ok(ptk_jet_set_open(&jets, "toy", SPLITS[s]));
        assert_ok(ptk_jet_set_read(&jets, 0, &jet));
        first[s] = jet.particles[0];
        ptk_jet_set_close(&jets);
    }
    assert_true(first[0] == first[3] && first[0] != first[1] && first[0] != first[2] && first[1] != first[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toy_jets_have_the_datasets_features_and_their_classes_traits),
        cmocka_unit_test(splits_differ_and_each_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
