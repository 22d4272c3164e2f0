/* The AVX-512 kernel sets, built over SIMDe. */
#include "conformance/cpu_suite.h"

int main(int argc, char **argv)
{
    return run_cpu_suite("avx512", argc, argv);
}
