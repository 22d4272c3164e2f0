/* Every row of the toy events against upstream's layout. Columns, types and classes go by upstream's numbers here, so
 * that the generator's own names for them are tested too. */
#include "mlpf/data/jets.h"
#include "mlpf/data/toy.h"
#include "support/testing.h"

enum { CLIC_EVENTS = 300, CMS_EVENTS = 6, TRACK = 1, GSF = 6 };

static ptk_event events[CLIC_EVENTS + CMS_EVENTS];

typedef struct event_row {
    ptk_detector detector;
    int type;
    const float *x, *target, *candidate;
} event_row;

static ptk_detector detector_of(int event)
{
    return event < CLIC_EVENTS ? PTK_DETECTOR_CLIC : PTK_DETECTOR_CMS;
}

static int generate_events(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(events); i++)
        assert_ok(ptk_toy_generate(detector_of(i), (uint64_t)i, &events[i]));
    return 0;
}

static int release_events(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(events); i++)
        ptk_event_release(&events[i]);
    return 0;
}

static event_row row_of(int event, int64_t row)
{
    const ptk_event *e = &events[event];
    const float *x = ptk_table_row(&e->x, row);
    return (event_row){detector_of(event), (int)x[0], x, ptk_table_row(&e->ytarget, row),
                       ptk_table_row(&e->ycand, row)};
}

static void check_every_row(void **state)
{
    void (*const *check)(event_row) = *state;
    for (int i = 0; i < PTK_COUNT(events); i++)
        for (int64_t row = 0; row < events[i].x.rows; row++)
            (*check)(row_of(i, row));
}

static void assert_finite_table(const ptk_table *table, int64_t rows, int64_t cols)
{
    assert_true(table->rows == rows && table->cols == cols);
    for (int64_t i = 0; i < rows * cols; i++)
        assert_true(isfinite(table->values[i]));
}

static void tables_are_finite_aligned_and_ordered_by_type(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(events); i++) {
        const ptk_event *event = &events[i];
        assert_finite_table(&event->x, event->x.rows, detector_of(i) == PTK_DETECTOR_CMS ? 55 : 17);
        assert_finite_table(&event->ytarget, event->x.rows, 14);
        assert_finite_table(&event->ycand, event->x.rows, 14);
        assert_finite_table(&event->genjets, event->genjets.rows, 4);
        assert_finite_table(&event->targetjets, event->targetjets.rows, 4);
        assert_true(isfinite(event->genmet) && event->genmet >= 0);
        for (int64_t row = 1; row < event->x.rows; row++)
            assert_true(row_of(i, row - 1).type <= row_of(i, row).type);
    }
}

/* `p` is pt, eta, sine, cosine and energy. */
static void assert_physical(const float *p)
{
    assert_true(p[0] > 0 && p[4] > 0.9999 * p[0] * coshf(p[1]));
    assert_near(hypotf(p[2], p[3]), 1, 1e-6);
}

static void momenta_are_physical(event_row row)
{
    assert_physical(&row.x[1]);
    assert_near(row.x[5], row.x[1] * coshf(row.x[2]), 1e-5 * row.x[5]);
    const float *particles[] = {row.target, row.candidate};
    for (int i = 0; i < PTK_COUNT(particles); i++) {
        if (particles[i][0] != 0)
            assert_physical(&particles[i][2]);
        for (int column = 1; particles[i][0] == 0 && column < 12; column++)
            assert_true(particles[i][column] == 0);
    }
}

static void columns_agree_with_each_other(event_row row)
{
    const float *x = row.x;
    if (row.detector == PTK_DETECTOR_CMS) {
        assert_near(hypotf(hypotf(x[17], x[18]), x[19]), x[5], 1e-5 * x[5]);
        assert_near(fabsf(x[8]), row.type == TRACK || row.type == GSF, 0);
        if (x[8] != 0)
            assert_near(tanf(x[38]), sinhf(x[2]), 1e-4);
        if (row.type == GSF)
            assert_near(x[23] + x[24] + x[25] + x[26] + x[27], 1, 1e-6);
        if (x[8] != 0 && x[1] > 2) /* a positive particle turns towards smaller azimuth */
            assert_true(x[8] * sinf(x[11] - atan2f(x[3], x[4])) < 0);
    } else if (row.type == TRACK) {
        assert_near(x[11], sinhf(x[2]), 1e-5);
        assert_near(fabsf(x[13]) * x[1], 3e-4 * 4, 1e-6); /* in a field of 4 T */
    } else {
        assert_near(x[10] + x[11] + x[12], x[5], 1e-5 * x[5]);
        assert_near(atan2f(hypotf(x[6], x[7]), x[8]), x[9], 1e-5);
        assert_true(hypotf(x[6], x[7]) > 1500 || fabsf(x[8]) > 2310);
    }
}

static void classes_suit_their_elements(event_row row)
{
    /* For CMS these are among the classes that upstream's relabelling leaves alone. */
    static const unsigned CLIC[] = {[1] = 1 << 1 | 1 << 4 | 1 << 5, [2] = 1 << 2 | 1 << 3};
    static const unsigned CMS[] = {[1] = 1 << 1 | 1 << 6 | 1 << 7,
                                   [4] = 1 << 2 | 1 << 5,
                                   [5] = 1 << 2,
                                   [6] = 1 << 6,
                                   [8] = 1 << 4,
                                   [9] = 1 << 3,
                                   [11] = 1 << 2};
    const unsigned allowed = 1 | (row.detector == PTK_DETECTOR_CMS ? CMS : CLIC)[row.type];
    assert_true(allowed >> (int)row.target[0] & 1);
    assert_true(allowed >> (int)row.candidate[0] & 1);
}

static void targets_stand_on_their_own_elements(event_row row)
{
    const float *x = row.x, *y = row.target;
    if (y[0] == 0)
        return;
    const bool is_track = row.type == TRACK || row.type == GSF;
    assert_true(y[8] == 1 && y[10] == is_track && y[7] >= 0 && y[7] <= (row.detector == PTK_DETECTOR_CMS));
    if (is_track) {
        const float charge = row.detector == PTK_DETECTOR_CMS ? x[8] : copysignf(1, x[13]);
        assert_true(y[1] == charge);
        assert_near(logf(y[2] / x[1]), 0, 0.6); /* wide enough for an electron that radiated */
        assert_near(hypotf(y[3] - x[2], hypotf(y[4] - x[3], y[5] - x[4])), 0, 0.06);
    } else {
        assert_true(y[1] == 0 && y[11] > 0);
        if (y[2] > 10) /* stiff, even if it is a charged particle that was not tracked */
            assert_near(hypotf(y[3] - x[2], hypotf(y[4] - x[3], y[5] - x[4])), 0, 0.35);
    }
}

/* Has bit c set if column c is other than 0 in some element of that type. */
static uint64_t filled_columns(ptk_detector detector, int type)
{
    uint64_t filled = 0;
    for (int i = 0; i < PTK_COUNT(events); i++) {
        for (int64_t row = 0; detector_of(i) == detector && row < events[i].x.rows; row++) {
            const event_row r = row_of(i, row);
            for (int column = 0; r.type == type && column < events[i].x.cols; column++)
                filled |= (uint64_t)(r.x[column] != 0) << column;
        }
    }
    return filled;
}

static void columns_are_filled_unless_the_real_ones_are_zero(void **state)
{
    (void)state;
    const uint64_t clic = (1 << 17) - 1, cms = ((uint64_t)1 << 55) - 1;
    assert_int_equal(filled_columns(PTK_DETECTOR_CLIC, 1), clic & ~(1U << 8 | 1U << 9 | 1U << 16));
    assert_int_equal(filled_columns(PTK_DETECTOR_CLIC, 2), clic);

    const ptk_layout *layout = ptk_detector_layout(PTK_DETECTOR_CMS);
    uint64_t filled = 0;
    for (int i = 0; i < layout->type_count; i++) {
        const uint64_t of_type = filled_columns(PTK_DETECTOR_CMS, layout->types[i]);
        assert_true(of_type != 0);
        filled |= of_type;
    }
    assert_int_equal(filled, cms & ~(uint64_t)(1 << 9 | 1 << 20 | 1 << 21 | 1 << 29));
}

static void particle_numbers_count_the_targets(void **state)
{
    (void)state;
    int borrowed = 0;
    for (int i = 0; i < PTK_COUNT(events); i++) {
        int count = 0, highest = 0;
        for (int64_t row = 0; row < events[i].x.rows; row++) {
            const float *y = row_of(i, row).target;
            if (y[0] != 0)
                assert_near(y[13], ++count, 0);
            borrowed += y[0] == 0 && y[13] > 0;
            highest = (int)ptk_max(highest, (int)y[13]);
        }
        assert_int_equal(highest, count);
    }
    assert_true(borrowed > 0);
}

static void target_jets_are_the_sums_of_the_targets_that_name_them(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(events); i++) {
        const ptk_table *jets = &events[i].targetjets;
        for (int64_t jet = 0; jet < jets->rows; jet++) {
            double px = 0, py = 0, energy = 0;
            for (int64_t row = 0; row < events[i].x.rows; row++) {
                const float *y = ptk_table_row(&events[i].ytarget, row);
                if (y[12] == (float)jet) {
                    assert_true(y[0] != 0);
                    px += y[2] * y[5], py += y[2] * y[4], energy += y[6];
                }
            }
            const float *expected = ptk_table_row(jets, jet);
            assert_true(expected[0] >= ptk_detector_jet_definition(detector_of(i)).min_pt);
            assert_near(hypot(px, py), expected[0], 1e-5 * expected[0]);
            assert_near(energy, expected[3], 1e-5 * expected[3]);
        }
    }
}

#define ROW_TEST(check)                                             \
    {                                                               \
#check, check_every_row, NULL, NULL, &(void (*)(event_row)) \
        {                                                           \
            check                                                   \
        }                                                           \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_finite_aligned_and_ordered_by_type),
        ROW_TEST(momenta_are_physical),
        ROW_TEST(columns_agree_with_each_other),
        ROW_TEST(classes_suit_their_elements),
        ROW_TEST(targets_stand_on_their_own_elements),
        cmocka_unit_test(columns_are_filled_unless_the_real_ones_are_zero),
        cmocka_unit_test(particle_numbers_count_the_targets),
        cmocka_unit_test(target_jets_are_the_sums_of_the_targets_that_name_them),
    };
    return cmocka_run_group_tests(tests, generate_events, release_events);
}
