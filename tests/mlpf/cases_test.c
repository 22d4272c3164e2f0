/* Reference cases, with every set of kernels that runs here. */
#include "backends/cpu/isa.h"
#include "backends/registry.h"
#include "mlpf/verify/verify.h"
#include "support/testing.h"

static ptk_status verify(const char *path, const char *kernels, const char *dtype)
{
    ptk_device *device;
    ptk_safetensors *reference;
    ptk_mlpf_verification verification = {0};
    ptk_verdict verdicts[PTK_VERIFY_GROUPS];
    setenv("PTK_CPU_ISA", kernels, 1);
    assert_ok(ptk_open_chosen_device("cpu", 1, &device));
    assert_ok(ptk_safetensors_open(path, &reference));
    json_t *overrides = json_pack("{s:s}", "dtype", dtype);
    const ptk_status status = ptk_mlpf_verify_compute(&verification, reference, overrides, device);
    json_decref(overrides);
    if (status == PTK_OK) {
        assert_ok(ptk_mlpf_verify_compare(&verification, reference, verdicts));
        int compared = 0;
        for (const ptk_verdict *v = verdicts; v < verdicts + PTK_VERIFY_GROUPS; compared += v++->tensors)
            if (!(v->error <= v->limit))
                test_fail("%s, %s: %s is off by %g, more than %g", path, kernels, v->worst, v->error, v->limit);
        assert_true(compared > verification.model->parameters.count);
    }
    ptk_mlpf_verification_release(&verification);
    ptk_safetensors_close(reference);
    ptk_device_close(device);
    return status;
}

static void assert_passes(const char *path)
{
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
        if (isa->runs_here()) {
            assert_ok(verify(path, isa->name, "fp32"));
            assert_ok(verify(path, isa->name, "bf16"));
            assert_ok(verify(path, isa->name, "fp16"));
        }
    }
}

static const char *upstream_case(const char *name)
{
    return test_shared_path(test_text("reference/mlpf/%s.safetensors", name));
}

static void our_own_cases_pass(void **state)
{
    (void)state;
    assert_passes(PTK_SOURCE_DIR "/cases/mlpf_attention.safetensors");
    assert_passes(PTK_SOURCE_DIR "/cases/mlpf_gnn_lsh.safetensors");
}

static void upstream_cases_pass(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"attention", "attention_v3", "gnn_lsh", "gnn_lsh_default_bins", "gnn_lsh_v3"};
    for (int c = 0; c < PTK_COUNT(NAMES); c++)
        assert_passes(upstream_case(NAMES[c]));
}

static void other_dialects_and_options_are_refused_by_name(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"attention_calib", "dialect is \"calib\""},  {"attention_v2", "dialect is \"v2\""},
        {"attention_v2_masked", "dialect is \"v2\""}, {"attention_v25", "dialect is \"v2.5\""},
        {"attention_v30", "dialect is \"v3.0\""},     {"attention_options", "input_encoding is \"joint\""},
        {"gnn_lsh_options", "num_and_hashes is 2"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        const char *path = upstream_case(CASES[c][0]);
        assert_fails(verify(path, "", "fp32"), PTK_ERR_INPUT, test_text("%s: %s", path, CASES[c][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_cases_pass),
        cmocka_unit_test(upstream_cases_pass),
        cmocka_unit_test(other_dialects_and_options_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
