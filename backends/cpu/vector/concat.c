/* Joins and cuts tensors. */
#include "backends/cpu/vector/kernels.h"

/* Without `from` they are 0. */
static void put_values(void *to, const void *from, int32_t type, int64_t count, bool add)
{
    for (int64_t c = 0; c < count; c += LANES)
        vec_put(to, type, c, count - c, vec_read(from, type, c, from ? count - c : 0), add);
}

static ptk_status run_rows(const ptk_cpu_call *call, ptk_range_task task)
{
    const ptk_concat_args *a = call->args;
    return ptk_run_ranges(call, ptk_live_rows(call->buffers[0], a->rows) * a->pixels,
                          ptk_row_grain(a->left_cols + a->right_cols), task, call);
}

static void *find_row(const ptk_cpu_call *call, int buffer, int64_t at)
{
    return (void *)advance(call->buffers[buffer], ((const ptk_concat_args *)call->args)->type, at);
}

static void join_rows(const void *context, int64_t begin, int64_t end)
{
    enum { LEFT = 1, RIGHT, Y };
    const ptk_cpu_call *call = context;
    const ptk_concat_args a = *(const ptk_concat_args *)call->args;
    for (int64_t row = begin; row < end; row++) {
        const int64_t at = row * (a.left_cols + a.right_cols);
        put_values(find_row(call, Y, at), find_row(call, LEFT, row * a.left_cols), a.type, a.left_cols, false);
        put_values(find_row(call, Y, at + a.left_cols), find_row(call, RIGHT, row * a.right_cols), a.type, a.right_cols,
                   false);
    }
}

VECTOR_KERNEL(concat_forward)
{
    return run_rows(call, join_rows);
}

static void split_rows(const void *context, int64_t begin, int64_t end)
{
    enum { DY = 1, DLEFT, DRIGHT };
    const ptk_cpu_call *call = context;
    const ptk_concat_args a = *(const ptk_concat_args *)call->args;
    for (int64_t row = begin; row < end; row++) {
        const int64_t at = row * (a.left_cols + a.right_cols);
        put_values(find_row(call, DLEFT, row * a.left_cols), find_row(call, DY, at), a.type, a.left_cols,
                   PTK_ACCUMULATES(a, PTK_CONCAT_LEFT));
        put_values(find_row(call, DRIGHT, row * a.right_cols), find_row(call, DY, at + a.left_cols), a.type,
                   a.right_cols, PTK_ACCUMULATES(a, PTK_CONCAT_RIGHT));
    }
}

VECTOR_KERNEL(concat_backward)
{
    return run_rows(call, split_rows);
}

static void copy_runs(const void *context, int64_t begin, int64_t end)
{
    enum { FROM = 1, TO };
    const ptk_cpu_call *call = context;
    const ptk_slab_args a = *(const ptk_slab_args *)call->args;
    for (int64_t run = begin; run < end; run++)
        put_values((void *)advance(call->buffers[TO], a.type, run * a.to_run + a.to_first),
                   advance(call->buffers[FROM], a.type, run * a.from_run + a.from_first), a.type, a.length, a.add);
}

VECTOR_KERNEL(copy_slab)
{
    const ptk_slab_args *a = call->args;
    return ptk_run_ranges(call, ptk_live_rows(call->buffers[0], a->rows) * a->runs, ptk_row_grain(a->length), copy_runs,
                          call);
}
