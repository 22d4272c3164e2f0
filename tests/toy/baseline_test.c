/* The rules of the baseline, on events of a few elements that are built here. */
#include "mlpf/data/toy/stages.h"
#include "support/testing.h"

#include <stdlib.h>

enum { CLIC_CLUSTER = 2, CMS_ECAL = 4, CMS_HCAL = 5, CMS_GSF = 6, CMS_SUPERCLUSTER = 10 };

/* So soft that the field moves it further than any link radius, and aimed to cross the seam of the azimuth. */
static const toy_element TRACK = {.type = TOY_TRACK_TYPE, .charge = -1, .pt = 4, .phi = 3.1, .energy = 4};

typedef struct expectation {
    int code;
    double energy;
} expectation;

static toy_element cluster_at(int type, double phi, double front, double back, double tail)
{
    const double energy = front + back + tail;
    return (toy_element){type, .pt = energy, .phi = phi, .energy = energy, .cluster = {{front, back, tail}, 0.02}};
}

static double impact_phi(const toy_setup *setup)
{
    return TRACK.phi + asin(0.3 * setup->field * (setup->face_radius / 1000) / (2 * TRACK.pt));
}

static double hadron_signal(const toy_setup *setup, double energy)
{
    return energy * ptk_toy_hadron_response(setup, energy);
}

static void assert_reconstructs(const toy_setup *setup, int count, const toy_element *elements,
                                const expectation *expected)
{
    const ptk_layout *layout = ptk_detector_layout(setup->detector);
    ptk_random random = ptk_random_stream(0, 0);
    ptk_table x = {0}, ycand = {0};
    assert_ok(ptk_table_reset(&x, count, layout->features));
    for (int row = 0; row < count; row++)
        ptk_toy_write_element(setup, &elements[row], &random, ptk_table_row(&x, row));
    assert_ok(ptk_toy_reconstruct(setup, &x, &ycand));
    assert_int_equal(ycand.rows, count);
    for (int row = 0; row < count; row++) {
        const float *y = ptk_table_row(&ycand, row);
        assert_int_equal(layout->class_codes[(int)y[PTK_Y_CLASS]], expected[row].code);
        assert_near(y[PTK_Y_ENERGY], expected[row].energy, 0.002 * expected[row].energy);
    }
    free(x.values);
    free(ycand.values);
}

static void an_empty_event_has_no_particles(void **state)
{
    (void)state;
    assert_reconstructs(&ptk_toy_cms, 0, NULL, NULL);
}

static void a_track_takes_its_cluster_and_leaves_the_others(void **state)
{
    (void)state;
    const toy_setup *clic = &ptk_toy_clic;
    const toy_element elements[] = {
        TRACK,
        cluster_at(CLIC_CLUSTER, impact_phi(clic), 0.2, 1.2 * hadron_signal(clic, 4), 0), /* an upward fluctuation */
        cluster_at(CLIC_CLUSTER, impact_phi(clic) + 0.05, 3, 0, 0),
        cluster_at(CLIC_CLUSTER, TRACK.phi, 0, hadron_signal(clic, 7), 0), /* where it would have gone without field */
    };
    assert_reconstructs(clic, 4, elements, (expectation[]){{211, 4}, {0, 0}, {22, 3}, {130, 7}});
}

static void what_the_track_cannot_explain_is_a_neutral_hadron(void **state)
{
    (void)state;
    const toy_setup *cms = &ptk_toy_cms;
    const toy_element elements[] = {
        TRACK,
        cluster_at(CMS_ECAL, impact_phi(cms), 1, 0, 0),
        cluster_at(CMS_HCAL, impact_phi(cms) + 0.05, 0, hadron_signal(cms, 4) - 1 + hadron_signal(cms, 20), 0),
    };
    assert_reconstructs(cms, 3, elements, (expectation[]){{211, 4}, {0, 0}, {130, 20}});
}

static void clic_tells_leptons_by_their_clusters(void **state)
{
    (void)state;
    const toy_setup *clic = &ptk_toy_clic;
    const toy_element electron[] = {TRACK, cluster_at(CLIC_CLUSTER, impact_phi(clic), 3.9, 0, 0)};
    assert_reconstructs(clic, 2, electron, (expectation[]){{11, 4}, {0, 0}});
    const toy_element muon[] = {TRACK, cluster_at(CLIC_CLUSTER, impact_phi(clic), 0.2, 1.1, 0.4)};
    assert_reconstructs(clic, 2, muon, (expectation[]){{13, 4}, {0, 0}});
}

static void cms_tells_leptons_by_their_tracks_and_counts_them_once(void **state)
{
    (void)state;
    const toy_setup *cms = &ptk_toy_cms;
    toy_element muon = TRACK, refit = TRACK;
    muon.track.muon_stations = 3;
    assert_reconstructs(cms, 1, &muon, (expectation[]){{13, 4}});

    refit.type = CMS_GSF;
    refit.track.electron_score = 0.9;
    const toy_element electron[] = {TRACK, cluster_at(CMS_ECAL, impact_phi(cms), 4.1, 0, 0), refit,
                                    cluster_at(CMS_SUPERCLUSTER, impact_phi(cms), 4.1, 0, 0)};
    assert_reconstructs(cms, 4, electron, (expectation[]){{0, 0}, {0, 0}, {11, 4}, {0, 0}});

    refit.track.electron_score = 0.1;
    assert_reconstructs(cms, 2, (toy_element[]){TRACK, refit}, (expectation[]){{211, 4}, {0, 0}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_event_has_no_particles),
        cmocka_unit_test(a_track_takes_its_cluster_and_leaves_the_others),
        cmocka_unit_test(what_the_track_cannot_explain_is_a_neutral_hadron),
        cmocka_unit_test(clic_tells_leptons_by_their_clusters),
        cmocka_unit_test(cms_tells_leptons_by_their_tracks_and_counts_them_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
