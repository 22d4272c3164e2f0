/* For a rank that is alone. tests/cli/mlperf_test.c has several. */
#include "ops/halo/halo.h"
#include "conformance/reference/reference.h"

enum { X = 1 };

/* The column of x that one of y comes from, or -1. */
static int64_t find_origin(const reference_call *call, int64_t col)
{
    const ptk_halo_attributes *own = call->attributes;
    int64_t step = call->in[X].cols / ptk_count_pixels(own->extents), found = col % step, rest = col / step;
    for (int axis = PTK_AXES - 1; axis >= 0; step *= own->extents[axis--]) {
        const int64_t low = axis == own->axis ? own->low : 0, high = axis == own->axis ? own->high : 0;
        const int64_t at = rest % (low + own->extents[axis] + high) - low;
        if (at < 0 || at >= own->extents[axis])
            return -1;
        found += at * step;
        rest /= low + own->extents[axis] + high;
    }
    return found;
}

static void forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->out->cols; col++)
            put(call->out, row, col,
                find_origin(call, col) < 0 ? exact(0.0) : at(&call->in[X], row, find_origin(call, col)));
}

static void backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->dy.cols; col++)
            if (find_origin(call, col) >= 0)
                add_gradient(&call->in[X], row, find_origin(call, col), at(&call->dy, row, col));
}

const reference reference_halo = {forward, backward};

static void forward_sum(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->out->cols; col++)
            put(call->out, row, col, at(&call->in[X], row, col));
}

static void backward_sum(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->dy.cols; col++)
            add_gradient(&call->in[X], row, col, at(&call->dy, row, col));
}

const reference reference_rank_sum = {forward_sum, backward_sum};
