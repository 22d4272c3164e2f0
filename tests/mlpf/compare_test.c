/* Verification notices a wrong value in any expected tensor. */
#include "backends/registry.h"
#include "mlpf/verify/verify.h"
#include "test_files.h"

#include <string.h>

typedef struct fixture {
    ptk_device *device;
    ptk_safetensors *reference;
    ptk_mlpf_verification verification;
} fixture;

static int compute(void **state)
{
    static fixture f;
    assert_ok(ptk_open_chosen_device("cpu", 1, &f.device));
    assert_ok(ptk_safetensors_open(test_source_path("cases/mlpf_gnn_lsh.safetensors"), &f.reference));
    assert_ok(ptk_mlpf_verify_compute(&f.verification, f.reference, NULL, f.device));
    *state = &f;
    return 0;
}

static int release(void **state)
{
    fixture *f = *state;
    ptk_mlpf_verification_release(&f->verification);
    ptk_safetensors_close(f->reference);
    ptk_device_close(f->device);
    return 0;
}

/* The names of the worst tensors of all groups that fail. */
static const char *find_faults(const fixture *f)
{
    ptk_verdict verdicts[PTK_VERIFY_GROUPS];
    assert_ok(ptk_mlpf_verify_compare(&f->verification, f->reference, verdicts));
    const char *names = "";
    for (const ptk_verdict *v = verdicts; v < verdicts + PTK_VERIFY_GROUPS; v++)
        if (!(v->error <= v->limit))
            names = test_text("%s%s", names, v->worst);
    return names;
}

static void assert_noticed(const fixture *f, const ptk_stored_tensor *want, const void *wrong)
{
    char right[sizeof(float)];
    memcpy(right, want->data, sizeof right);
    memcpy((void *)want->data, wrong, sizeof right);
    assert_string_equal(find_faults(f), want->name);
    memcpy((void *)want->data, right, sizeof right);
}

/* A hundredth of the tensor's scale is beyond every limit. */
static float perturb_first(const ptk_stored_tensor *tensor)
{
    const float *values = tensor->data;
    float scale = 0.01f;
    for (int64_t i = 0; i < ptk_stored_count(tensor); i++)
        scale = fmaxf(scale, fabsf(values[i]));
    return values[0] + scale / 100;
}

static void a_wrong_value_fails_its_own_tensor(void **state)
{
    const fixture *f = *state;
    assert_string_equal(find_faults(f), "");
    int expected = 0;
    for (int t = 0; t < ptk_safetensors_count(f->reference); t++) {
        const ptk_stored_tensor *want = ptk_safetensors_at(f->reference, t);
        if (!strchr(want->name, '/') || strncmp(want->name, "input/", 6) == 0)
            continue;
        expected++;
        if (strcmp(want->dtype, "I32") == 0) {
            assert_noticed(f, want, &(int32_t){*(const int32_t *)want->data + 1});
        } else {
            assert_noticed(f, want, &(float){perturb_first(want)});
            assert_noticed(f, want, &(float){NAN});
        }
    }
    assert_true(expected > f->verification.model->parameters.count);
}

static ptk_status compare_with_only(const fixture *f, const char *name, int64_t count)
{
    const char *path = test_scratch_path("case.safetensors");
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_save(path, &(ptk_stored_tensor){name, "F32", 1, {count}, (float[2]){0}}, 1, NULL));
    assert_ok(ptk_safetensors_open(path, &file));
    const ptk_status status = ptk_mlpf_verify_compare(&f->verification, file, (ptk_verdict[PTK_VERIFY_GROUPS]){{0}});
    ptk_safetensors_close(file);
    return status;
}

static void what_was_not_computed_fails_the_case(void **state)
{
    assert_fails(compare_with_only(*state, "loss/ispu", 1), PTK_ERR_NUMERIC, "expects loss/ispu");
    assert_fails(compare_with_only(*state, "loss/Total", 2), PTK_ERR_NUMERIC, "in that shape");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_value_fails_its_own_tensor),
        cmocka_unit_test(what_was_not_computed_fails_the_case),
    };
    return cmocka_run_group_tests(tests, compute, release);
}
