#include "base/memory.h"
#include "calorimeter/calorimeter.h"
#include "fixture.h"

static ptk_digis make_events(const ptk_calorimeter_kind *kind, ptk_toy_calorimeter toy)
{
    ptk_safetensors *file;
    ptk_digis d;
    assert_ok(ptk_make_toy_digis(kind, &toy, &file));
    assert_ok(ptk_read_digis(file, kind, &d));
    return d;
}

static const float *truth_of(const ptk_digis *d)
{
    return ptk_safetensors_find(d->file, "truth")->data;
}

static void an_event_depends_on_its_seed_and_number_alone(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis all = make_events(kind, (ptk_toy_calorimeter){1, 500, 0, 4, 0.2, 60});
        const ptk_digis last = make_events(kind, (ptk_toy_calorimeter){1, 500, 3, 1, 0.2, 60});
        const ptk_digis other = make_events(kind, (ptk_toy_calorimeter){2, 500, 3, 1, 0.2, 60});
        const size_t bytes = 50 * (size_t)kind->samples * sizeof *all.words;
        assert_int_equal(last.count, all.count - all.offsets[3]);
        assert_near((double)all.count, 400, 60);
        assert_memory_equal(last.words, all.words + all.offsets[3] * kind->samples, bytes);
        assert_memory_not_equal(last.words, all.words, bytes);
        assert_memory_not_equal(last.words, other.words, bytes);
        close_digis(&all);
        close_digis(&last);
        close_digis(&other);
    }
}

static void pileup_fills_the_other_crossings(void **state)
{
    (void)state;
    for (int pileup = 0; pileup <= 200; pileup += 100) {
        const ptk_digis d = make_toy(&ptk_hcal, 2000, pileup, 0);
        double filled = 0;
        for (int64_t digi = 0; digi < d.count; digi++)
            filled += truth_of(&d)[digi * PTK_HCAL_SAMPLES] > 0;
        assert_near(filled / (double)d.count, 1 - exp(-0.006 * pileup), pileup ? 0.04 : 0);
        close_digis(&d);
    }
}

/* The generator and the fit must mean the same pulse, noise and calibration. */
static void the_fit_finds_the_signals_that_were_put_in(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, 6000, 60, 0);
        ptk_calorimeter *calorimeter;
        ptk_calorimeter_hit *hits;
        assert_ok(PTK_ALLOCATE(hits, d.count));
        assert_ok(ptk_calorimeter_create(kind, &d.conditions, &(ptk_calorimeter_options){0}, &calorimeter));
        assert_ok(ptk_calorimeter_fit(calorimeter, d.count, d.words, d.channels, hits));
        double signals = 0, responses = 0, fits = 0, chi2 = 0;
        for (int64_t digi = 0; digi < d.count; digi++) {
            const double truth = truth_of(&d)[digi * kind->samples + kind->in_time];
            if (hits[digi].path != PTK_PATH_FITTED)
                continue;
            fits++;
            chi2 += hits[digi].chi2;
            if (truth > (kind == &ptk_ecal ? 200 : 20000)) {
                signals++;
                responses += hits[digi].amplitude / truth;
            }
        }
        assert_true(signals > 100);
        assert_near(responses / signals, 1, 0.02);
        assert_near(chi2 / fits, kind->samples / 2.0, 2.5);
        ptk_calorimeter_destroy(calorimeter);
        free(hits);
        close_digis(&d);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_depends_on_its_seed_and_number_alone),
        cmocka_unit_test(pileup_fills_the_other_crossings),
        cmocka_unit_test(the_fit_finds_the_signals_that_were_put_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
