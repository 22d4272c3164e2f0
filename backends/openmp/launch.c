#include "backends/openmp/launch.h"

#include "base/arithmetic.h"
#include "hal/address.h"

#include <string.h>

static void run(const ptk_offloader *self, int region, ptk_span items, void *const *buffers, int count,
                const void *args)
{
    ptk_region_launch launch = {self->device, self->threads, items.begin, items.end, .args = args};
    memcpy(launch.buffers, buffers, (size_t)count * sizeof *buffers);
    ptk_run_region(region, &launch);
}

/* run_<kernel>(self, items, buffers..., args) for every tiled kernel, so that the compiler checks each launch. */
#define BUFFER_PARAMETER(index) void *buffer##index /* NOLINT(bugprone-macro-parentheses): a declaration */
#define BUFFER_ARGUMENT(index) buffer##index
#define DEFINE_RUN(name, count, args_type)                                                               \
    static void run_##name(const ptk_offloader *self, int64_t items, PTK_EACH_##count(BUFFER_PARAMETER), \
                           args_type args)                                                               \
    {                                                                                                    \
        void *const buffers[] = {PTK_EACH_##count(BUFFER_ARGUMENT)};                                     \
        run(self, PTK_REGION_##name, (ptk_span){0, items}, buffers, count, &args);                       \
    }
PTK_TILED_KERNELS(DEFINE_RUN)

void ptk_offloader_release(ptk_offloader *self)
{
    if (self->scratch)
        ptk_offload_release(self->device, self->scratch);
    self->scratch = NULL;
    self->scratch_count = 0;
}

/* It starts as zeros, since tiles read past their operands, and a subnormal number there would slow them down. */
static ptk_status reserve_scratch(ptk_offloader *self, int64_t count)
{
    if (count <= self->scratch_count)
        return PTK_OK;
    ptk_offloader_release(self);
    const size_t bytes = (size_t)count * sizeof(float);
    self->scratch = ptk_offload_allocate(self->device, bytes);
    if (!self->scratch)
        return ptk_fail(PTK_ERR_MEMORY, "the OpenMP device cannot give %.3g MB more. Use a smaller batch or model",
                        (double)bytes / 1e6);
    ptk_offload_clear(self->device, self->scratch, bytes);
    self->scratch_count = count;
    return PTK_OK;
}

static int64_t count_panels(int64_t cols)
{
    return ptk_ceil_div(cols, PTK_TILE_COLS);
}

/* A tile may start at any entry. An odd number of panels also spreads a column over a cache's sets. */
static int64_t stride_of_copy(int64_t cols)
{
    return (count_panels(cols + ptk_max(PTK_TILE_ROWS, PTK_TILE_COLS)) | 1) * PTK_TILE_COLS;
}

static int64_t size_of_copy(ptk_widen_args a)
{
    return (a.rows.capacity + PTK_TILE_ROWS) * a.stride;
}

static ptk_widen_args copy_of_rows(const ptk_linear_args *a, int64_t cols, int32_t type)
{
    return (ptk_widen_args){a->rows, cols, stride_of_copy(cols), 1, cols, 0, 1, type, a->x_type};
}

/* Each group's matrix as [depth, cols]. */
static ptk_widen_args copy_of_weights(const ptk_linear_args *a, int64_t depth, int64_t cols, bool is_stored_so)
{
    return (ptk_widen_args){.rows = {a->groups * depth, 1},
                            .cols = cols,
                            .stride = stride_of_copy(cols),
                            .height = depth,
                            .block_step = depth * cols,
                            .row_step = is_stored_so ? cols : 1,
                            .col_step = is_stored_so ? 1 : depth,
                            .type = PTK_F32,
                            .precision = a->x_type};
}

typedef struct operand {
    void *offsets, *values;
    ptk_widen_args copy;
} operand;

/* Puts the copies of both into the scratch, and leaves room for `more` floats after them. */
static ptk_status widen_both(ptk_offloader *self, const operand from[2], int64_t more, float *places[3])
{
    PTK_TRY(reserve_scratch(self, size_of_copy(from[0].copy) + size_of_copy(from[1].copy) + more));
    places[0] = self->scratch;
    for (int i = 0; i < 2; i++) {
        const ptk_widen_args a = from[i].copy;
        run_widen(self, a.rows.capacity * count_panels(a.cols), from[i].offsets, from[i].values, places[i], a);
        places[i + 1] = places[i] + size_of_copy(a);
    }
    return PTK_OK;
}

typedef struct product_output {
    void *bias, *addend, *values, *slope;
    int32_t activation, type;
} product_output;

static ptk_status multiply_rows(ptk_offloader *self, const ptk_linear_args *a, const operand operands[2],
                                product_output out)
{
    float *copies[3];
    PTK_TRY(widen_both(self, operands, 0, copies));
    const ptk_widen_args *right = &operands[1].copy;
    const int64_t blocks = a->by_segment ? 1 : a->groups;
    run_row_product(self, ptk_ceil_div(a->rows.capacity, PTK_TILE_ROWS) * blocks * count_panels(right->cols),
                    operands[0].offsets, copies[0], copies[1], out.bias, out.addend, out.values, out.slope,
                    (ptk_row_product_args){a->rows, right->height, right->cols, blocks, a->groups,
                                           operands[0].copy.stride, right->stride, a->by_segment, out.activation,
                                           out.type});
    return PTK_OK;
}

static ptk_status linear_forward(ptk_offloader *self, void *const *b, const void *args)
{
    enum { OFFSETS, X, WEIGHT, BIAS, RESIDUAL, Y, SLOPE };
    const ptk_linear_args *a = args;
    const operand operands[] = {{b[OFFSETS], b[X], copy_of_rows(a, a->x_cols, a->x_type)},
                                {NULL, b[WEIGHT], copy_of_weights(a, a->inputs, a->outputs, a->transposed)}};
    return multiply_rows(self, a, operands,
                         (product_output){b[BIAS], b[RESIDUAL], b[Y], b[SLOPE], a->activation, a->y_type});
}

static ptk_status linear_backward_input(ptk_offloader *self, void *const *b, const void *args)
{
    enum { OFFSETS, DZ, WEIGHT, DX };
    const ptk_linear_args *a = args;
    const operand operands[] = {{b[OFFSETS], b[DZ], copy_of_rows(a, a->y_cols, a->y_type)},
                                {NULL, b[WEIGHT], copy_of_weights(a, a->outputs, a->inputs, !a->transposed)}};
    void *addend = PTK_ACCUMULATES(*a, PTK_LINEAR_X) ? b[DX] : NULL;
    return multiply_rows(self, a, operands, (product_output){.addend = addend, .values = b[DX], .type = a->x_type});
}

static void add_up(const ptk_offloader *self, float *parts, int64_t count, void *total, ptk_parts_args a,
                   int32_t accumulate)
{
    const int64_t size = a.groups * a.height * a.cols;
    run_add_up_parts(self, ptk_ceil_div(size, PTK_TILE_LANES), parts, total,
                     (ptk_add_up_args){count, size, accumulate});
}

static ptk_status linear_backward_weight(ptk_offloader *self, void *const *b, const void *args)
{
    enum { OFFSETS, X, DZ, DWEIGHT, DBIAS };
    const ptk_linear_args *a = args;
    const int64_t parts = ptk_min(PTK_MOST_PARTS, ptk_ceil_div(a->rows.capacity, PTK_LEAST_PART_ROWS));
    const operand x = {b[OFFSETS], b[X], copy_of_rows(a, a->x_cols, a->x_type)};
    const operand dz = {b[OFFSETS], b[DZ], copy_of_rows(a, a->y_cols, a->y_type)};
    const operand operands[] = {a->transposed ? x : dz, a->transposed ? dz : x};
    float *places[3];
    PTK_TRY(widen_both(self, operands, parts * a->groups * a->inputs * a->outputs, places));
    if (b[DWEIGHT]) {
        const ptk_parts_args p = {.rows = a->rows,
                                  .groups = a->groups,
                                  .height = a->transposed ? a->inputs : a->outputs,
                                  .cols = a->transposed ? a->outputs : a->inputs,
                                  .left_stride = operands[0].copy.stride,
                                  .right_stride = operands[1].copy.stride,
                                  .by_segment = a->by_segment};
        run_product_parts(self, parts * p.groups * ptk_ceil_div(p.height, PTK_TILE_ROWS) * count_panels(p.cols),
                          b[OFFSETS], places[0], places[1], places[2], p);
        add_up(self, places[2], parts, b[DWEIGHT], p, PTK_ACCUMULATES(*a, PTK_LINEAR_WEIGHT));
    }
    if (b[DBIAS]) {
        const ptk_parts_args p = {a->rows, a->groups, 1, a->outputs, 0, a->y_cols, a->by_segment, a->y_type};
        run_column_parts(self, parts * p.groups * ptk_ceil_div(p.cols, PTK_TILE_LANES), b[OFFSETS], b[DZ], places[2],
                         p);
        add_up(self, places[2], parts, b[DBIAS], p, PTK_ACCUMULATES(*a, PTK_LINEAR_BIAS));
    }
    return PTK_OK;
}

enum { NARROW_HEAD = 16, WIDE_HEAD = 32 };
enum { OFFSETS, Q, KV, PAD_KV, PAD_COUNTS, NOISE_KEYS, Y, LOG_SUMS, DY, DQ, DKV, DPAD_KV, ATTENTION_BUFFERS };

static int64_t count_attention_items(const ptk_attention_args *a)
{
    return ptk_ceil_div(a->rows.capacity, PTK_TILE_LANES) * a->heads;
}

static ptk_status attention_forward(ptk_offloader *self, void *const *b, const void *args)
{
    const ptk_attention_args *a = args;
    (a->head_size <= NARROW_HEAD ? run_attend_forward_16 : run_attend_forward_32)(
        self, count_attention_items(a), b[OFFSETS], b[Q], b[KV], b[PAD_KV], b[PAD_COUNTS], b[NOISE_KEYS], b[Y],
        b[LOG_SUMS], *a);
    return PTK_OK;
}

static ptk_status attention_backward(ptk_offloader *self, void *const *b, const void *args)
{
    const ptk_attention_args *a = args;
    const int64_t queries = a->rows.capacity * a->heads;
    const bool is_narrow = a->head_size <= NARROW_HEAD;
    PTK_TRY(reserve_scratch(self, queries));
    (is_narrow ? run_attend_queries_16 : run_attend_queries_32)(self, count_attention_items(a), b[OFFSETS], b[Q], b[KV],
                                                                b[PAD_KV], b[PAD_COUNTS], b[NOISE_KEYS], b[Y],
                                                                b[LOG_SUMS], b[DY], self->scratch, b[DQ], *a);
    if (b[DKV])
        (is_narrow ? run_attend_keys_16 : run_attend_keys_32)(self, count_attention_items(a), b[OFFSETS], b[Q], b[KV],
                                                              b[NOISE_KEYS], b[LOG_SUMS], b[DY], self->scratch, b[DKV],
                                                              *a);
    if (b[DPAD_KV]) /* the item kernel's last items */
        run(self, PTK_KERNEL_attention_backward, (ptk_span){queries, queries + a->heads}, b, ATTENTION_BUFFERS, a);
    return PTK_OK;
}

typedef ptk_status (*tiled_plan)(ptk_offloader *self, void *const *buffers, const void *args);

static tiled_plan find_plan(const ptk_kernel_launch *launch)
{
    static const tiled_plan PLANS[PTK_KERNEL_COUNT] = {
        [PTK_KERNEL_attention_backward] = attention_backward,
        [PTK_KERNEL_attention_forward] = attention_forward,
        [PTK_KERNEL_linear_backward_input] = linear_backward_input,
        [PTK_KERNEL_linear_backward_weight] = linear_backward_weight,
        [PTK_KERNEL_linear_forward] = linear_forward,
    };
    const tiled_plan plan = PLANS[launch->kernel];
    const bool attends = plan == attention_forward || plan == attention_backward;
    return attends && ((const ptk_attention_args *)launch->args)->head_size > WIDE_HEAD ? NULL : plan;
}

ptk_status ptk_offload(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    ptk_offloader *self = queue->native;
    void *buffers[PTK_MAX_KERNEL_BUFFERS];
    for (int b = 0; b < launch->buffer_count; b++)
        buffers[b] = ptk_view_address(launch->buffers[b]);
    const tiled_plan plan = self->has_tiles ? find_plan(launch) : NULL;
    ptk_note_kind(queue, plan ? PTK_RAN_TILE : PTK_RAN_ITEM);
    if (plan)
        return plan(self, buffers, launch->args);
    run(self, launch->kernel, (ptk_span){0, launch->items}, buffers, launch->buffer_count, launch->args);
    return PTK_OK;
}
