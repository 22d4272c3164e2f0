/* Sums over rows, split among groups. */
#pragma once

#include "backends/simt/launch/launch.h"

/* The spans that are summed: each of the first `count` segments, or else all live rows. */
typedef struct ptk_spans {
    ptk_view offsets;
    ptk_rows rows;
    bool by_segment;
    int64_t count;
} ptk_spans;

/* The caller sets the first three members. With no buffer, the result is left out. */
typedef struct ptk_sum {
    ptk_view result;
    int32_t type, accumulate;

    ptk_view written;   /* by the kernel that sums: the result, or its parts */
    ptk_destination to; /* which describes that */
    ptk_total total;
} ptk_sum;

/* Up to `most_parts`, but none that no span could fill. Leaving those out changes no bit of a sum. */
ptk_split ptk_choose_split(ptk_rows rows, int64_t most_parts, int32_t least_rows);
/* Finds a place for the parts of `blocks` results with `block_size` values each. */
ptk_status ptk_prepare_sum(ptk_simt *simt, ptk_sum *sum, ptk_split split, int64_t blocks, int64_t block_size);
/* Adds up the parts of two sums, where they have any. `second` may be NULL. */
ptk_status ptk_finish_sums(ptk_simt *simt, ptk_spans spans, const ptk_sum *first, const ptk_sum *second);

/* The inputs of the kernel column_sums. */
typedef struct ptk_columns {
    ptk_view terms;
    int32_t type;
    int64_t cols;
    ptk_view x, statistics;
    int32_t x_type;
} ptk_columns;

/* Prepares and starts both sums, but does not finish them. `weighted` may be NULL. */
ptk_status ptk_sum_columns(ptk_simt *simt, ptk_spans spans, ptk_columns columns, ptk_sum *plain, ptk_sum *weighted);
