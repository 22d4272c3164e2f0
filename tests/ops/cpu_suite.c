#include "conformance/cpu_suite.h"

#include "backends/cpu/backend.h"
#include "backends/cpu/isa.h"
#include "conformance/harness/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SETS = 16 };

int run_cpu_suite(const char *prefix, int argc, char **argv)
{
    static test_target targets[MAX_SETS];
    int count = 0;
    ptk_status status = PTK_OK;
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name && status == PTK_OK; isa++) {
        if (strncmp(isa->name, prefix, strlen(prefix)) != 0)
            continue;
        setenv("PTK_CPU_ISA", isa->name, true);
        status = count < MAX_SETS ? open_target(&targets[count++], &ptk_backend_cpu, isa->name)
                                  : ptk_fail(PTK_ERR_ARGUMENT, "there are more kernel sets than MAX_SETS");
        targets[count - 1].has_bf16_attention = strcmp(isa->name, "avx512bf16") == 0;
        if (status == PTK_ERR_UNSUPPORTED && !isa->runs_here())
            status = PTK_OK;
    }
    if (status != PTK_OK)
        fprintf(stderr, "%s\n", ptk_error_message());
    const int result =
        status == PTK_OK ? run_conformance_suite(targets, count, argc > 1 ? argv[1] : NULL) : EXIT_FAILURE;
    while (count > 0)
        close_target(&targets[--count]);
    return result;
}
