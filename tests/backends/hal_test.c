#include "backends/cpu/backend.h"
#include "deferred_backend.h"
#include "hal_contract.h"

int main(void)
{
    const int failures = run_hal_contract(&ptk_backend_cpu);
    return failures + run_hal_contract(&ptk_backend_deferred);
}
