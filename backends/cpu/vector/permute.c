#include "backends/cpu/vector/kernels.h"

typedef struct copy_job {
    const int32_t *offsets, *order;
    const void *from;
    void *to;
    ptk_copy_args a;
} copy_job;

/* No hardware prefetcher can guess the order. */
enum { ROWS_AHEAD = 4 };

VECTOR_INLINE void copy_as(copy_job job, int64_t begin, int64_t end)
{
    const int64_t cols = job.a.cols;
    for (int64_t row = begin; row < end; row++) {
        const int64_t moved = job.order ? job.order[row] : row;
        const int64_t later = job.order ? job.order[ptk_min(row + ROWS_AHEAD, end - 1)] : row;
        const int64_t from = (job.a.scatter ? row : moved) * cols, to = (job.a.scatter ? moved : row) * cols;
        for (int64_t c = 0; c < cols; c += LANES) {
            __builtin_prefetch(job.a.scatter ? advance(job.to, job.a.to_type, later * cols + c)
                                             : advance(job.from, job.a.from_type, later * cols + c));
            vec_put(job.to, job.a.to_type, to + c, cols - c, vec_read(job.from, job.a.from_type, from + c, cols - c),
                    job.a.add);
        }
    }
}

static void copy_range(const void *context, int64_t begin, int64_t end)
{
    copy_job job = *(const copy_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.from_type,
                       AS(job.a.to_type, job.a.from_type, copy_as(job, begin, end)) else copy_as(job, begin, end))
}

VECTOR_KERNEL(copy_rows)
{
    copy_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows), ptk_row_grain(job.a.cols), copy_range, &job);
}
