#include "agreement.h"

#include "../mlpf/case_names.h"
#include "particles.h"
#include "workspace.h"

static outcome run_as(rival who, const char *command)
{
    return run_program((conditions){.program = who.program, .before = who.before},
                       test_text("%s --device %s", command, who.device));
}
#define assert_runs(who, command) assert_outcome(run_as(who, command), 0, "")

static void assert_verifies(rival tested, const char *kernels, const char *workload, const char *path)
{
    link_here(path, "case.safetensors");
    assert_outcome(run_as(tested, test_text("verify %s case.safetensors", workload)), 0,
                   test_text("%s kernels", kernels));
    assert_int_equal(remove("case.safetensors"), 0);
}

void assert_fits_pass(rival tested, const char *kernels)
{
    assert_verifies(tested, kernels, "ecal", test_source_path("cases/ecal.safetensors"));
    assert_verifies(tested, kernels, "hcal", test_source_path("cases/hcal.safetensors"));
    assert_verifies(tested, kernels, "ecal", test_shared_path("reference/ecal/multifit.safetensors"));
    assert_verifies(tested, kernels, "hcal", test_shared_path("reference/hcal/mahi.safetensors"));
}

void assert_cases_pass(rival tested, const char *kernels)
{
    for (int c = 0; c < PTK_COUNT(OWN_CASES); c++)
        assert_verifies(tested, kernels, "mlpf", test_source_path(test_text("cases/%s.safetensors", OWN_CASES[c])));
    for (int c = 0; c < PTK_COUNT(UPSTREAM_CASES); c++)
        assert_verifies(tested, kernels, "mlpf",
                        test_shared_path(test_text("reference/mlpf/%s.safetensors", UPSTREAM_CASES[c])));
    assert_fits_pass(tested, kernels);
}

void assert_same_losses(const char *run, const char *other, double tolerance)
{
    assert_int_equal(test_log_length(run), test_log_length(other));
    for (int64_t step = 1; step <= (int64_t)test_log_length(run); step++)
        assert_near(test_logged(run, step, "loss") / test_logged(other, step, "loss"), 1, tolerance);
}

void assert_tiny_model_agrees(rival tested, rival trusted)
{
    assert_runs(trusted, TINY " --out trusted");
    assert_runs(tested, TINY " --out tested");
    assert_same_losses("tested", "trusted", 1e-4);

    assert_runs(tested, TINY " --out resumed --stop-at 1");
    assert_runs(tested, TINY " --out resumed --resume");
    assert_same_file("resumed/weights.safetensors", "tested/weights.safetensors");
    assert_same_losses("resumed", "tested", 0);

    assert_runs(trusted, TINY " --out moved --stop-at 3");
    assert_runs(tested, TINY " --out moved --resume");
    assert_same_losses("moved", "trusted", 1e-4);

    assert_runs(trusted, "infer --model tested --data toy:clic --events 4 --batch 1 --out trusted.csv");
    assert_runs(tested, "infer --model tested --data toy:clic --events 4 --batch 1 --out tested.csv");
    assert_same_particles("tested.csv", "trusted.csv", 1e-4);
}
