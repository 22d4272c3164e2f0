/* Rows times weights: a linear layer's forward pass, and the gradient of its input. */
#include "backends/cpu/memo.h"
#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/int8.h"
#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/slabs.h"

enum {
    MAX_SLAB_ROWS = 24 * STRIP_ROWS,
    WEIGHTS_IN_CACHE = 64 * 1024, /* floats that a task streams again and again, so they should fit L2 */
};

typedef struct weight_product {
    matrix left, weights; /* of the first group */
    destination to;
    int64_t groups;
    int32_t precision;
    const float *gains; /* for int8 */
    slabs slabs;
    int64_t block_cols;
    float *packed;
} weight_product;

static bool needs_no_panels(const weight_product *p)
{
    return has_few_columns(p->weights) && p->left.type == p->precision && !p->gains;
}

static int64_t count_panels(const weight_product *p)
{
    return p->groups * ptk_ceil_div(p->weights.cols, PANEL_WIDTH);
}

static int64_t count_panel_floats(const weight_product *p)
{
    const int64_t inputs = p->weights.rows;
    return PANEL_WIDTH * (p->gains ? int8_depth(inputs) + INT8_EXTRA_ROWS : packed_depth(inputs, p->precision));
}

static matrix find_weights(const weight_product *p, int64_t group)
{
    matrix own = p->weights;
    own.data = advance(own.data, PTK_F32, group * own.rows * own.cols);
    return own;
}

static panel_row find_panels(const weight_product *p, int64_t group, int64_t col)
{
    const int64_t first = group * ptk_ceil_div(p->weights.cols, PANEL_WIDTH) + col / PANEL_WIDTH;
    return (panel_row){p->packed + first * count_panel_floats(p), count_panel_floats(p), PANEL_WIDTH, p->gains};
}

static void pack_panel(const weight_product *p, int64_t panel, float *packed)
{
    const int64_t in_group = count_panels(p) / p->groups;
    const matrix own =
        block_of(find_weights(p, panel / in_group), 0, panel % in_group * PANEL_WIDTH, p->weights.rows, PANEL_WIDTH);
    if (p->gains)
        pack_int8_panel(packed + panel * count_panel_floats(p), own, p->gains);
    else
        pack_panels(packed + panel * count_panel_floats(p), PANEL_WIDTH, own, p->precision);
}

static void pack_all_weights(const void *job, float *packed)
{
    for (int64_t panel = 0; panel < count_panels(job); panel++)
        pack_panel(job, panel, packed);
}

static void pack_used_weights(const void *job, int64_t begin, int64_t end)
{
    const weight_product *p = job;
    for (int64_t panel = begin; panel < end; panel++) {
        const int64_t group = panel / (count_panels(p) / p->groups);
        const ptk_span users = ptk_group_span(p->slabs.offsets, p->slabs.rows, p->slabs.by_segment, group);
        if (users.end > users.begin)
            pack_panel(p, panel, p->packed);
    }
}

/* Settled weights are packed once, and others at each launch. */
static ptk_status provide_panels(const ptk_cpu_call *call, weight_product *p)
{
    const matrix w = p->weights;
    const ptk_view source = call->views[PTK_LINEAR_WEIGHT], gains = p->gains ? call->views[PTK_LINEAR_GAINS] : source;
    const ptk_memo_request request = {
        source,
        {w.rows, w.cols, w.col_step, p->groups, p->precision, p->gains ? (int64_t)gains.offset : -1},
        count_panels(p) * count_panel_floats(p),
        pack_all_weights,
        p};
    if (gains.buffer == source.buffer)
        PTK_TRY(ptk_recall(call->team->pool, &request, &p->packed));
    if (p->packed)
        return PTK_OK;
    PTK_TRY(ptk_shared_scratch(call, request.floats, &p->packed));
    return ptk_run_ranges(call, count_panels(p), ptk_row_grain(count_panel_floats(p)), pack_used_weights, p);
}

/* Tasks go through all slabs for one block of columns before the next, so that its weights stay in cache. */
static void multiply_slab(const void *job, int64_t task, float *scratch)
{
    const weight_product *p = job;
    const slab own = find_slab(&p->slabs, task % count_slabs(&p->slabs));
    const int64_t col = task / count_slabs(&p->slabs) * p->block_cols, block = p->slabs.by_segment ? 0 : own.group;
    const bool has_weights = own.group < p->groups;
    const matrix left =
        block_of(p->left, own.begin, block * p->weights.rows, own.rows, has_weights ? p->weights.rows : 0);
    destination to = destination_at(p->to, own.begin, block * p->weights.cols + col);
    to.bias = has_weights ? advance(p->to.bias, PTK_F32, own.group * p->weights.cols + col) : NULL;
    const int64_t group = has_weights ? own.group : 0;
    if (needs_no_panels(p)) {
        multiply_by_columns(left, find_weights(p, group), to, scratch);
        return;
    }
    panel_row panels = find_panels(p, group, col);
    panels.gains = has_weights ? panels.gains : NULL;
    multiply_by_panels(left, panels, ptk_min(p->block_cols, p->weights.cols - col), to, p->precision, scratch);
}

static ptk_status multiply_by_weights(const ptk_cpu_call *call, const int32_t *offsets, const ptk_linear_args *a,
                                      matrix left, matrix weights, const float *gains, destination to)
{
    /* Slabs do not change a sum here, so few rows may be cut finer for more threads. */
    const int64_t threads = call->team->threads;
    const int64_t share = ptk_ceil_div(ptk_live_rows(offsets, a->rows) + 1, threads > 1 ? 4 * threads : 1);
    const int64_t depth = packed_depth(weights.rows, a->x_type);
    weight_product p = {
        .left = left,
        .weights = weights,
        .to = to,
        .groups = a->groups,
        .precision = a->x_type,
        .gains = gains,
        .slabs = {offsets, a->rows, a->by_segment, a->groups, ptk_min(MAX_SLAB_ROWS, ptk_round_up(share, STRIP_ROWS))},
        .block_cols = ptk_min(BLOCK_COLS, ptk_round_up(ptk_ceil_div(WEIGHTS_IN_CACHE, depth), PANEL_WIDTH)),
    };
    if (!needs_no_panels(&p))
        PTK_TRY(provide_panels(call, &p));
    return ptk_run_tasks(call, count_slabs(&p.slabs) * ptk_ceil_div(weights.cols, p.block_cols),
                         strip_scratch(weights.rows), multiply_slab, &p);
}

/* The first group's weights, as [inputs, outputs]. */
static matrix weights_of(const float *weight, const ptk_linear_args *a)
{
    if (a->transposed)
        return row_major(weight, PTK_F32, a->inputs, a->outputs, a->outputs);
    return transposed(row_major(weight, PTK_F32, a->outputs, a->inputs, a->inputs));
}

VECTOR_KERNEL(linear_forward)
{
    struct {
        const int32_t *offsets;
        const void *x;
        const float *weight, *bias;
        const void *residual;
        void *y, *slope;
        ptk_linear_args a;
    } job;
    PTK_BIND(job, call);
    const ptk_linear_args *a = &job.a;
    const destination to = {job.y, a->y_type, a->y_cols, job.residual, job.bias, a->activation, job.slope};
    return multiply_by_weights(call, job.offsets, a,
                               row_major(job.x, a->x_type, a->rows.capacity, a->x_cols, a->x_cols),
                               weights_of(job.weight, a), NULL, to);
}

VECTOR_KERNEL(linear_int8)
{
    struct {
        const int32_t *offsets;
        const void *x;
        const float *weight, *bias;
        const void *residual;
        const float *gains;
        void *y;
        ptk_linear_args a;
    } job;
    PTK_BIND(job, call);
    const ptk_linear_args *a = &job.a;
    const destination to = {job.y, a->y_type, a->y_cols, job.residual, job.bias, a->activation, NULL};
    return multiply_by_weights(call, job.offsets, a,
                               row_major(job.x, a->x_type, a->rows.capacity, a->x_cols, a->x_cols),
                               weights_of(job.weight, a), job.gains, to);
}

VECTOR_KERNEL(linear_backward_input)
{
    struct {
        const int32_t *offsets;
        const void *dz;
        const float *weight;
        void *dx;
        ptk_linear_args a;
    } job;
    PTK_BIND(job, call);
    const ptk_linear_args *a = &job.a;
    return multiply_by_weights(call, job.offsets, a,
                               row_major(job.dz, a->y_type, a->rows.capacity, a->y_cols, a->y_cols),
                               transposed(weights_of(job.weight, a)), NULL,
                               plain_destination(job.dx, a->x_type, a->x_cols, PTK_ACCUMULATES(*a, PTK_LINEAR_X)));
}

typedef struct activation_job {
    const int32_t *offsets;
    const void *saved, *dy;
    void *dz;
    ptk_activation_args a;
} activation_job;

VECTOR_INLINE void scale_as(activation_job job, int64_t begin, int64_t end)
{
    for (int64_t i = begin; i < end; i += LANES) {
        const vec saved = vec_read(job.saved, job.a.type, i, end - i);
        const vec slope = job.a.activation == PTK_IDENTITY ? saved : vec_slope_from_output(job.a.activation, saved);
        vec_write(job.dz, job.a.type, i, end - i, vec_read(job.dy, job.a.type, i, end - i) * slope);
    }
}

static void scale_by_slope(const void *context, int64_t begin, int64_t end)
{
    activation_job job = *(const activation_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.type, scale_as(job, begin, end))
}

VECTOR_KERNEL(activation_backward)
{
    activation_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows) * job.a.cols, PTK_STREAM_GRAIN, scale_by_slope,
                          &job);
}
