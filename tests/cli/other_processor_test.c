/* Holds a cross-built program against this build's.
 * usage: test_cli_other_processor PROGRAM KERNELS 'EMULATOR [OPTION...]', where it must choose KERNELS by itself */
#include "agreement.h"
#include "workspace.h"

static rival other = {.device = "cpu"};
static const char *kernels;

static void every_case_passes(void **state)
{
    (void)state;
    assert_cases_pass(other, kernels);
}

static void a_tiny_model_trains_resumes_and_infers_as_here(void **state)
{
    (void)state;
    assert_tiny_model_agrees(other, (rival){.device = "cpu"});
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s PROGRAM KERNELS EMULATOR\n", argv[0]);
        return 2;
    }
    other.program = argv[1];
    kernels = argv[2];
    other.before = argv[3];
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(every_case_passes),
        WORKSPACE_TEST(a_tiny_model_trains_resumes_and_infers_as_here),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
