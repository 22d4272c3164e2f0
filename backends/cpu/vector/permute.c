#include "backends/cpu/vector/kernels.h"

typedef struct copy_job {
    const int32_t *offsets, *order;
    const void *from;
    void *to;
    ptk_copy_args a;
} copy_job;

static void copy_range(const void *context, int64_t begin, int64_t end)
{
    const copy_job job = *(const copy_job *)context;
    const int64_t cols = job.a.cols;
    for (int64_t row = begin; row < end; row++) {
        const int64_t moved = job.order ? job.order[row] : row;
        const int64_t from = (job.a.scatter ? row : moved) * cols, to = (job.a.scatter ? moved : row) * cols;
        for (int64_t c = 0; c < cols; c += LANES)
            vec_put(job.to, job.a.to_type, to + c, cols - c, vec_read(job.from, job.a.from_type, from + c, cols - c),
                    job.a.add);
    }
}

VECTOR_KERNEL(copy_rows)
{
    copy_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows), ptk_row_grain(job.a.cols), copy_range, &job);
}
