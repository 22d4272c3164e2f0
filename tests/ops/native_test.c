/* Every kernel set that this processor runs, or those whose names start with PTK_TEST_KERNELS. */
#include "conformance/cpu_suite.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    const char *prefix = getenv("PTK_TEST_KERNELS");
    return run_cpu_suite(prefix ? prefix : "", argc, argv);
}
