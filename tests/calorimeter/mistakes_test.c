/* What the public API refuses, and how. */
#include "fixture.h"

#include <string.h>

static ptk_status create(const ptk_calorimeter_kind *kind, ptk_conditions conditions,
                         const ptk_calorimeter_options *options)
{
    ptk_calorimeter *calorimeter;
    conditions.any.struct_size = kind == &ptk_ecal ? sizeof conditions.ecal : sizeof conditions.hcal;
    const ptk_status status = kind == &ptk_ecal ? ptk_ecal_create(&conditions.ecal, options, &calorimeter)
                                                : ptk_hcal_create(&conditions.hcal, options, &calorimeter);
    assert_true((status == PTK_OK) == (calorimeter != NULL));
    ptk_calorimeter_destroy(calorimeter);
    return status;
}

static void assert_value_refused(const ptk_digis *d, const float *place, float value, const char *message)
{
    const float sound = *place;
    *(float *)place = value;
    assert_fails(create(d->kind, d->conditions, NULL), PTK_ERR_ARGUMENT, message);
    *(float *)place = sound;
}

static void every_array_must_be_there_and_finite(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, 12, 0, 0);
        for (const ptk_condition_array *array = kind->arrays; array->name; array++) {
            ptk_conditions lacking = d.conditions;
            ptk_set_array(array, &lacking, NULL);
            assert_fails(create(kind, lacking, NULL), PTK_ERR_ARGUMENT, test_text("%s is missing", array->name));
            const ptk_stored_tensor tensor = ptk_describe_array(array, &d.conditions);
            if (strcmp(array->dtype, "F32") != 0)
                continue;
            const float *last = (const float *)tensor.data + ptk_stored_count(&tensor) - 1;
            const char *row =
                test_text("%s of %s", array->name, array->rows == PTK_BY_SHAPE ? "shape 1" : "channel 11");
            assert_value_refused(&d, last, NAN, row);
            assert_value_refused(&d, last, -INFINITY, row);
        }
        assert_ok(create(kind, d.conditions, NULL));
        close_digis(&d);
    }
}

static void senseless_values_of_ecal_are_named(void **state)
{
    (void)state;
    const ptk_digis d = make_toy(&ptk_ecal, 12, 0, 0);
    const ptk_ecal_conditions *c = &d.conditions.ecal;
    assert_value_refused(&d, &c->ped_rms[3 * 4 + 1], 0, "cond.ped_rms of channel 4 has 0 in entry 1");
    assert_value_refused(&d, &c->gain_ratio[2 * 5], -2, "cond.gain_ratio of channel 5 has -2");
    assert_value_refused(&d, &c->pulse_shape[12 * 6 + 2], 0, "channel 6 has 0 at its peak");
    assert_value_refused(&d, &c->pulse_cov[144 * 7 + 13], -1e-6f, "channel 7 has the variance -1e-06");
    ((double *)c->noise_corr)[41] = -0.9;
    assert_fails(create(d.kind, d.conditions, NULL), PTK_ERR_ARGUMENT, "endcap is not positive definite at gain 6");
    ((uint8_t *)c->endcap)[8] = 2;
    assert_fails(create(d.kind, d.conditions, NULL), PTK_ERR_ARGUMENT, "cond.endcap of channel 8 has 2");
    close_digis(&d);
}

static void senseless_values_of_hcal_are_named(void **state)
{
    (void)state;
    const ptk_digis d = make_toy(&ptk_hcal, 12, 0, 0);
    const ptk_hcal_conditions *c = &d.conditions.hcal;
    assert_value_refused(&d, &c->qie_slope[16 * 2 + 9], 0, "cond.qie_slope of channel 2 has 0 in entry 9");
    assert_value_refused(&d, &c->eff_width[4 * 3], -1, "cond.eff_width of channel 3");
    assert_value_refused(&d, &c->gain[4], 0, "cond.gain of channel 4");
    assert_value_refused(&d, &c->fc_per_pe[5], 0, "cond.fc_per_pe of channel 5");
    assert_value_refused(&d, &c->noise_corr[6], 0.7f, "cond.noise_corr of channel 6");
    assert_value_refused(&d, &c->sipm_nonlin[3 * 7], 0, "cond.sipm_nonlin of channel 7");
    assert_value_refused(&d, &c->pulse_shape[256], 0.5f, "shape 1 adds up to 1.");
    ((uint8_t *)c->shape)[9] = 2;
    assert_fails(create(d.kind, d.conditions, NULL), PTK_ERR_ARGUMENT, "cond.shape of channel 9 is 2");
    close_digis(&d);
}

static void wrong_options_and_sizes_are_refused(void **state)
{
    (void)state;
    const ptk_digis ecal = make_toy(&ptk_ecal, 4, 0, 0), hcal = make_toy(&ptk_hcal, 4, 0, 0);
    const size_t size = sizeof(ptk_calorimeter_options);
    assert_fails(create(&ptk_ecal, ecal.conditions, &(ptk_calorimeter_options){size, .configuration = "cctime"}),
                 PTK_ERR_ARGUMENT, "no configuration 'cctime'");
    assert_fails(create(&ptk_hcal, hcal.conditions, &(ptk_calorimeter_options){size, .amplitude_errors = true}),
                 PTK_ERR_ARGUMENT, "only ecal");
    assert_fails(create(&ptk_hcal, hcal.conditions, &(ptk_calorimeter_options){0}), PTK_ERR_ARGUMENT, "struct_size");
    assert_fails(create(&ptk_ecal, (ptk_conditions){0}, NULL), PTK_ERR_ARGUMENT, "have 0 channels");
    assert_fails(create(&ptk_hcal, (ptk_conditions){.hcal.channels = 1}, NULL), PTK_ERR_ARGUMENT, "have 0 shapes");
    assert_fails(ptk_ecal_create(NULL, NULL, NULL), PTK_ERR_ARGUMENT, "NULL");
    close_digis(&ecal);
    close_digis(&hcal);
}

static void a_wrong_call_writes_nothing_and_spoils_no_later_one(void **state)
{
    (void)state;
    ptk_digis d = make_toy(&ptk_ecal, 2, 0, 0);
    ptk_calorimeter *calorimeter;
    ptk_calorimeter_hit hits[2] = {{.path = -1}};
    d.conditions.any.struct_size = sizeof d.conditions.ecal;
    assert_ok(ptk_ecal_create(&d.conditions.ecal, NULL, &calorimeter));
    assert_fails(ptk_calorimeter_fit(calorimeter, 2, d.words, (const int32_t[]){0, 2}, hits), PTK_ERR_ARGUMENT,
                 "digi 1 is of channel 2, but the conditions have channels 0 to 1");
    assert_fails(ptk_calorimeter_fit(calorimeter, -1, d.words, d.channels, hits), PTK_ERR_ARGUMENT, "count is -1");
    assert_fails(ptk_calorimeter_fit(calorimeter, 2, NULL, d.channels, hits), PTK_ERR_ARGUMENT, "NULL");
    assert_ok(ptk_calorimeter_fit(calorimeter, 0, NULL, NULL, NULL));
    assert_int_equal(hits[0].path, -1);
    assert_ok(ptk_calorimeter_fit(calorimeter, 2, d.words, d.channels, hits));
    assert_int_equal(hits[0].path, PTK_PATH_FITTED);
    ptk_calorimeter_destroy(calorimeter);
    close_digis(&d);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_array_must_be_there_and_finite),
        cmocka_unit_test(senseless_values_of_ecal_are_named),
        cmocka_unit_test(senseless_values_of_hcal_are_named),
        cmocka_unit_test(wrong_options_and_sizes_are_refused),
        cmocka_unit_test(a_wrong_call_writes_nothing_and_spoils_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
