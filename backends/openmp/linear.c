/* Linear layers as products of float32 copies. */
#include "backends/openmp/plans.h"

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
    PTK_TRY(ptk_reserve_offload_scratch(self, size_of_copy(from[0].copy) + size_of_copy(from[1].copy) + more));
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

PTK_TILED_PLAN(linear_forward)
{
    enum { OFFSETS, X, WEIGHT, BIAS, RESIDUAL, Y, SLOPE };
    const ptk_linear_args *a = args;
    const operand operands[] = {{b[OFFSETS], b[X], copy_of_rows(a, a->x_cols, a->x_type)},
                                {NULL, b[WEIGHT], copy_of_weights(a, a->inputs, a->outputs, a->transposed)}};
    return multiply_rows(self, a, operands,
                         (product_output){b[BIAS], b[RESIDUAL], b[Y], b[SLOPE], a->activation, a->y_type});
}

PTK_TILED_PLAN(linear_backward_input)
{
    enum { OFFSETS, DZ, WEIGHT, DX };
    const ptk_linear_args *a = args;
    const operand operands[] = {{b[OFFSETS], b[DZ], copy_of_rows(a, a->y_cols, a->y_type)},
                                {NULL, b[WEIGHT], copy_of_weights(a, a->outputs, a->inputs, !a->transposed)}};
    void *addend = PTK_ACCUMULATES(*a, PTK_LINEAR_X) ? b[DX] : NULL;
    return multiply_rows(self, a, operands, (product_output){.addend = addend, .values = b[DX], .type = a->x_type});
}

PTK_TILED_PLAN(linear_backward_weight)
{
    enum { OFFSETS, X, DZ, DWEIGHT, DBIAS };
    const ptk_linear_args *a = args;
    const int64_t parts = count_parts(a->rows.capacity);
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
        run_product_parts(self, parts * count_tiles(p), b[OFFSETS], places[0], places[1], places[2], p);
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
