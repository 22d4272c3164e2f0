/* The list of operator cases on the GPU. usage: test_gpu_conformance [SET [PATTERN]], with a set of PTK_GPU_KERNELS */
#include "gpu.h"

#include "conformance/harness/suite.h"

#include <stdio.h>
#include <stdlib.h>

static int run_set(const char *kernels, const char *pattern)
{
    test_target target;
    const ptk_status status = open_gpu_target(&target, kernels);
    if (status != PTK_OK)
        fprintf(stderr, "%s\n", ptk_error_message());
    const int result = status == PTK_OK ? run_conformance_suite(&target, 1, pattern) : EXIT_FAILURE;
    close_target(&target);
    return result;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return run_set(argv[1], argc > 2 ? argv[2] : NULL);
    if (!has_group_kernels())
        return run_set("tiled", NULL) | run_set("item", NULL);
    /* The cases are so small that the default set takes the least blocks. */
    return run_set("group", NULL) | run_set("small", NULL) | run_set("large", NULL) | run_set("item", NULL);
}
