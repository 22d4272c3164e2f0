/* Every kernel set that this processor runs. */
#include "conformance/cpu_suite.h"

int main(int argc, char **argv)
{
    return run_cpu_suite("", argc, argv);
}
