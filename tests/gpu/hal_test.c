#include "gpu.h"
#include "hal_contract.h"

static void there_is_a_gpu(void **state)
{
    (void)state;
    require_gpu();
}

int main(void)
{
    int count;
    if (ptk_count_gpus(&count) == PTK_OK)
        return run_hal_contract(&ptk_backend_gpu);
    const struct CMUnitTest tests[] = {cmocka_unit_test(there_is_a_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
