/* The fits in float64 against CMSSW's. The other tests, and the project's own cases, then rest on them. */
#include "fixture.h"

static const void *expected(const ptk_digis *d, const char *configuration, const char *member)
{
    const ptk_stored_tensor *tensor = ptk_safetensors_find(d->file, test_text("%s.%s", configuration, member));
    assert_non_null(tensor);
    return tensor->data;
}

static void check_configuration(const ptk_digis *d, const char *configuration)
{
    const float *amplitudes = expected(d, configuration, "amplitudes"), *chi2 = expected(d, configuration, "chi2");
    const uint8_t *paths = expected(d, configuration, "path");
    const void *passes = expected(d, configuration, "passes");
    const int samples = d->kind->samples;
    for (int64_t digi = 0; digi < d->count; digi++) {
        const reference_hit hit = fit_in_float64(d, configuration, digi);
        double largest = d->kind == &ptk_ecal ? 1 : 100;
        for (int k = 0; k < samples; k++)
            if (fabsf(amplitudes[digi * samples + k]) > largest)
                largest = fabsf(amplitudes[digi * samples + k]);
        for (int k = 0; k < samples; k++)
            assert_near(hit.amplitudes[k], amplitudes[digi * samples + k], 1e-6 * largest);
        assert_near(hit.chi2, chi2[digi], 1e-4 * fmax(1, fabsf(chi2[digi])));
        assert_int_equal(hit.path, paths[digi]);
        assert_int_equal(hit.passes,
                         d->kind == &ptk_ecal ? ((const uint8_t *)passes)[digi] : ((const uint16_t *)passes)[digi]);
    }
}

static void amplitudes_paths_and_passes_are_upstreams(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = open_digis(kind, shared_case_path(kind));
        check_configuration(&d, "hlt");
        check_configuration(&d, "prefit");
        close_digis(&d);
    }
}

static void errors_of_ecal_are_upstreams(void **state)
{
    (void)state;
    const ptk_digis d = open_digis(&ptk_ecal, shared_case_path(&ptk_ecal));
    const float *errors = expected(&d, "hlt", "amplitude_error");
    int64_t apart = 0;
    for (int64_t digi = 0; digi < d.count; digi++) {
        const double error = fit_in_float64(&d, "hlt", digi).amplitude_error;
        apart += isnan(errors[digi]) ? !isnan(error) : !(fabs(error - errors[digi]) <= 1e-4 * errors[digi]);
    }
    assert_in_range(apart, 0, d.count / 1000);
    close_digis(&d);
}

static void times_of_hcal_are_upstreams(void **state)
{
    (void)state;
    const ptk_digis d = open_digis(&ptk_hcal, shared_case_path(&ptk_hcal));
    const float *linear = expected(&d, "prefit", "time"), *whole = expected(&d, "cctime", "time");
    for (int64_t digi = 0; digi < d.count; digi++) {
        assert_near(fit_in_float64(&d, "prefit", digi).time, linear[digi], 1e-5);
        assert_near(fit_in_float64(&d, "cctime", digi).time, whole[digi], 0);
    }
    close_digis(&d);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amplitudes_paths_and_passes_are_upstreams),
        cmocka_unit_test(errors_of_ecal_are_upstreams),
        cmocka_unit_test(times_of_hcal_are_upstreams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
