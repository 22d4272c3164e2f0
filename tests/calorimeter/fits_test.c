/* Properties of the fits, on the device that PTK_TEST_DEVICE names. */
#include "backends/cpu/isa.h"
#include "base/memory.h"
#include "base/random.h"
#include "calorimeter/streams.h"
#include "calorimeter/verify.h"
#include "fixture.h"
#include "test_files.h"

#include <fenv.h>

static ptk_device *device;

static int64_t scaled(int64_t count)
{
    const char *brief = getenv("PTK_TEST_BRIEF");
    return ptk_device_describe(device)->is_accelerator || (brief && *brief == '1') ? count / 8 : count;
}

static ptk_calorimeter_options options_for(const ptk_calorimeter_kind *kind, const char *configuration, ptk_device *on)
{
    return (ptk_calorimeter_options){sizeof(ptk_calorimeter_options), on, kind == &ptk_ecal, configuration};
}

/* To be freed. */
static ptk_calorimeter_hit *fit_all(const ptk_digis *d, const char *configuration, ptk_device *on)
{
    const ptk_calorimeter_options options = options_for(d->kind, configuration, on);
    ptk_calorimeter *calorimeter;
    ptk_calorimeter_hit *hits;
    assert_ok(PTK_ALLOCATE(hits, d->count));
    assert_ok(ptk_calorimeter_create(d->kind, &d->conditions, &options, &calorimeter));
    assert_ok(ptk_calorimeter_fit(calorimeter, d->count, d->words, d->channels, hits));
    ptk_calorimeter_destroy(calorimeter);
    return hits;
}

/* Only the bits of a NaN may differ. */
static void assert_same_hit(ptk_calorimeter_hit a, ptk_calorimeter_hit b)
{
    if (isnan(a.amplitude_error) && isnan(b.amplitude_error))
        a.amplitude_error = b.amplitude_error = 0;
    assert_memory_equal(&a, &b, sizeof a);
}

/* Random bits, flat and full-scale digis, and sound ones with a few wild samples. */
static void spoil_digis(const ptk_digis *d, uint64_t seed)
{
    ptk_random random = ptk_random_stream(seed, 0);
    for (int64_t digi = 0; digi < d->count; digi++) {
        const uint64_t way = ptk_random_below(&random, 6), flat = ptk_random_bits(&random);
        for (int sample = 0; sample < d->kind->samples; sample++) {
            uint16_t *word = (uint16_t *)d->words + digi * d->kind->samples + sample;
            const uint16_t bits = (uint16_t)ptk_random_bits(&random), usual_gain = 0x1000;
            const uint16_t choices[] = {bits,
                                        (uint16_t)flat,
                                        (bits & 0xfff) | usual_gain,
                                        bits | usual_gain,
                                        (bits & 0x2000) | usual_gain | (bits % 2 ? 0xfff : 0),
                                        bits % 8 ? *word : (uint16_t)(flat | usual_gain)};
            *word = choices[way];
        }
    }
}

static void assert_sound(const ptk_digis *d, const ptk_calorimeter_hit *hit)
{
    assert_true(isfinite(hit->chi2) && isfinite(hit->energy) && isfinite(hit->time));
    assert_true(hit->amplitude == hit->amplitudes[d->kind->in_time]);
    for (int pulse = 0; pulse < PTK_COUNT(hit->amplitudes); pulse++)
        assert_true(isfinite(hit->amplitudes[pulse]) &&
                    (hit->amplitudes[pulse] >= 0 || hit->path > PTK_PATH_PREFITTED));
}

/* Returns how many fits failed. */
static int64_t check_soundness(const ptk_digis *d)
{
    int64_t failed = 0;
    for (const ptk_fit_configuration *c = d->kind->configurations; c->name; c++) {
        ptk_calorimeter_hit *hits = fit_all(d, c->name, device);
        for (int64_t digi = 0; digi < d->count; digi++) {
            assert_sound(d, &hits[digi]);
            failed += hits[digi].path == PTK_PATH_FAILED;
        }
        free(hits);
    }
    return failed;
}

/* About one in 100,000 has amplitudes so large that float32 loses the noise beside them, and is marked as failed. */
static void no_bits_make_a_fit_hang_or_give_an_amplitude_that_is_not_finite(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        for (int seed = 0; seed < (test_is_full() ? 8 : 1); seed++) {
            const ptk_digis d = make_toy(kind, scaled(8000), 60, seed);
            spoil_digis(&d, (uint64_t)seed);
            assert_in_range(check_soundness(&d), 0, 1);
            close_digis(&d);
        }
    }
}

/* Each channel has a few values at the ends of their ranges. */
static void nor_do_absurd_conditions(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, scaled(1600), 60, 1);
        ptk_random random = ptk_random_stream(1, 1);
        spoil_digis(&d, 2);
        for (const ptk_condition_array *array = kind->arrays; array->name; array++) {
            const ptk_stored_tensor tensor = ptk_describe_array(array, &d.conditions);
            for (int64_t at = 0; array->most == PTK_LARGEST_CONDITION && at < ptk_stored_count(&tensor); at++)
                if (ptk_random_below(&random, 8) == 0)
                    ((float *)tensor.data)[at] = ptk_random_below(&random, 2) ? 1e9f : 2e-9f;
        }
        assert_true(check_soundness(&d) > 0);
        close_digis(&d);
    }
}

/* Where float64 finds no Cholesky factor, there is no answer to give. */
static void a_covariance_that_is_not_positive_definite_fails_the_fit(void **state)
{
    (void)state;
    const ptk_digis d = make_toy(&ptk_ecal, scaled(2400), 60, 7);
    for (int64_t channel = 0; channel < d.conditions.any.channels; channel++) {
        float *covariance = (float *)d.conditions.ecal.pulse_cov + channel * PTK_ECAL_TEMPLATE * PTK_ECAL_TEMPLATE;
        covariance[4 * PTK_ECAL_TEMPLATE + 3] = covariance[3 * PTK_ECAL_TEMPLATE + 4] *= 10;
    }
    ptk_calorimeter_hit *hits = fit_all(&d, "hlt", device);
    int64_t failed = 0;
    for (int64_t digi = 0; digi < d.count; digi++) {
        assert_int_equal(hits[digi].path == PTK_PATH_FAILED, isnan(fit_in_float64(&d, "hlt", digi).chi2) != 0);
        failed += hits[digi].path == PTK_PATH_FAILED;
    }
    assert_true(failed > 0);
    free(hits);
    close_digis(&d);
}

static void toy_events_get_what_float64_gives(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        for (int pileup = 0; pileup <= 200; pileup += 100) {
            const char *path = test_scratch_path("case.safetensors");
            const ptk_digis toy = make_toy(kind, scaled(2400), pileup, pileup);
            save_case(path, &toy, NULL, toy.count);
            const ptk_digis d = open_digis(kind, path);
            ptk_tensor_list results = {0};
            ptk_verdict verdicts[PTK_MAX_FIT_VERDICTS];
            int count;
            assert_ok(ptk_calorimeter_verify_compute(&d, device, &results));
            assert_ok(ptk_calorimeter_verify_compare(&d, &results, verdicts, &count));
            assert_true(count >= 13);
            for (const ptk_verdict *v = verdicts; v < verdicts + count; v++)
                if (!(v->error <= v->limit))
                    test_fail("%s at a pile-up of %d: %s is off by %g", kind->name, pileup, v->group, v->error);
            ptk_tensor_list_release(&results);
            close_digis(&d);
            close_digis(&toy);
        }
    }
}

static void a_hit_does_not_depend_on_the_other_digis(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, scaled(1200), 100, 3);
        for (const ptk_fit_configuration *c = kind->configurations; c->name; c++) {
            const ptk_calorimeter_options options = options_for(kind, c->name, device);
            ptk_calorimeter_hit *together = fit_all(&d, c->name, device), apart[64];
            ptk_calorimeter *calorimeter;
            assert_ok(ptk_calorimeter_create(kind, &d.conditions, &options, &calorimeter));
            for (int64_t first = 0, count = 0; first + count <= d.count && count < PTK_COUNT(apart); first += count++) {
                assert_ok(ptk_calorimeter_fit(calorimeter, count, d.words + first * kind->samples, d.channels + first,
                                              apart));
                for (int64_t h = 0; h < count; h++)
                    assert_same_hit(apart[h], together[first + h]);
            }
            ptk_calorimeter_destroy(calorimeter);
            free(together);
        }
        close_digis(&d);
    }
}

static ptk_device *open_cpu(const char *kernels)
{
    ptk_device *cpu;
    setenv("PTK_CPU_ISA", kernels, true);
    assert_ok(ptk_device_select("cpu", &cpu));
    unsetenv("PTK_CPU_ISA");
    return cpu;
}

static void every_set_of_cpu_kernels_gives_the_same_bits(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, scaled(2000), 100, 4);
        for (const ptk_fit_configuration *c = kind->configurations; c->name; c++) {
            ptk_device *plain = open_cpu("item");
            ptk_calorimeter_hit *want = fit_all(&d, c->name, plain);
            for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
                if (!isa->runs_here())
                    continue;
                ptk_device *cpu = open_cpu(isa->name);
                ptk_calorimeter_hit *got = fit_all(&d, c->name, cpu);
                for (int64_t digi = 0; digi < d.count; digi++)
                    assert_same_hit(got[digi], want[digi]);
                free(got);
                ptk_device_close(cpu);
            }
            free(want);
            ptk_device_close(plain);
        }
        close_digis(&d);
    }
}

static void the_callers_rounding_and_traps_do_not_reach_the_fit(void **state)
{
    (void)state;
    FOR_EACH_KIND (kind) {
        const ptk_digis d = make_toy(kind, 64, 60, 5);
        ptk_calorimeter_hit *want = fit_all(&d, "hlt", NULL);
        fesetround(FE_UPWARD);
        feenableexcept(FE_INVALID | FE_DIVBYZERO);
        ptk_calorimeter_hit *got = fit_all(&d, "hlt", NULL);
        const int rounding = fegetround();
        fesetenv(FE_DFL_ENV);
        assert_int_equal(rounding, FE_UPWARD);
        for (int64_t digi = 0; digi < d.count; digi++)
            assert_same_hit(got[digi], want[digi]);
        free(got);
        free(want);
        close_digis(&d);
    }
}

static void streams_on_one_calorimeter_give_what_one_call_does(void **state)
{
    (void)state;
    enum { EVENTS = 24, FIRST = 2 };
    FOR_EACH_KIND (kind) {
        ptk_safetensors *file;
        ptk_digis d;
        assert_ok(ptk_make_toy_digis(kind, &(ptk_toy_calorimeter){6, scaled(400), 0, EVENTS, 0.3, 60}, &file));
        assert_ok(ptk_read_digis(file, kind, &d));
        const ptk_calorimeter_options options = options_for(kind, "hlt", device);
        ptk_calorimeter_hit *want = fit_all(&d, "hlt", device), *got;
        ptk_streams streams = {0};
        int64_t digis;
        assert_ok(PTK_ALLOCATE(got, d.count));
        assert_ok(ptk_streams_add(&streams, &d, &options, 4));
        assert_ok(ptk_streams_add(&streams, &d, &options, 1));
        assert_ok(ptk_streams_run(&streams, FIRST, EVENTS - FIRST, got, &digis));
        assert_int_equal(digis, d.count - d.offsets[FIRST]);
        assert_int_equal(streams.groups[0].events + streams.groups[1].events, EVENTS - FIRST);
        for (int64_t digi = 0; digi < digis; digi++)
            assert_same_hit(got[digi], want[d.offsets[FIRST] + digi]);

        ((int32_t *)d.channels)[d.count - 1] = -7;
        assert_fails(ptk_streams_run(&streams, 0, 2 * EVENTS, NULL, &digis), PTK_ERR_ARGUMENT, "of channel -7");
        ptk_streams_release(&streams);
        free(got);
        free(want);
        close_digis(&d);
    }
}

int main(void)
{
    const char *choice = getenv("PTK_TEST_DEVICE");
    assert_ok(ptk_device_select(choice ? choice : "cpu", &device));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(toy_events_get_what_float64_gives),
        cmocka_unit_test(a_hit_does_not_depend_on_the_other_digis),
        cmocka_unit_test(no_bits_make_a_fit_hang_or_give_an_amplitude_that_is_not_finite),
        cmocka_unit_test(nor_do_absurd_conditions),
        cmocka_unit_test(a_covariance_that_is_not_positive_definite_fails_the_fit),
        cmocka_unit_test(every_set_of_cpu_kernels_gives_the_same_bits),
        cmocka_unit_test(the_callers_rounding_and_traps_do_not_reach_the_fit),
        cmocka_unit_test(streams_on_one_calorimeter_give_what_one_call_does),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptk_device_close(device);
    return failures;
}
