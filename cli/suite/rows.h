/* What `bench ops` and `bench suite` share. */
#pragma once

#include "cli/suite/operators.h"

#define SIZE_OPTION(target)                                                                              \
    {                                                                                                    \
        "--size", "S", "full (the default); small, for slow kernels; or tiny, only to see that it runs", \
            .choice = (target), .choices = size_names                                                    \
    }

/* Says what will run, and measures the roofs. Release the examiner also if this fails. */
ptk_status begin_timing(const context *c, const suite_size *size, examiner *e);
/* As JSON lines, or as a table of those of one part. */
ptk_status print_rows(const context *c, const json_t *rows, const char *part);
