/* The three float32 products of a linear layer, in Partikern and in oneDNN, as shares of one core's peak.
 *
 * usage: products ROWS INPUTS OUTPUTS
 *
 * The contenders take turns of a few milliseconds, each beside a measurement of the peak. Both pack the weights
 * beforehand, and their results must agree. It prints a line of JSON for each product. */
#include "backends/cpu/backend.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/random.h"
#include "hal/address.h"
#include "ops/launch.h"

#include <dnnl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 101, RUNS = 3, CHAINS = 12, PEAK_STEPS = 200000 };
enum { FORWARD, INPUT_GRADIENT, WEIGHT_GRADIENT, PRODUCTS };

#ifdef __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#else
typedef float vector __attribute__((vector_size(32)));
#endif

/* Both libraries return 0 for success. */
#define MUST(call) ((call) ? fprintf(stderr, "failed: %s\n", #call), exit(1) : (void)0)

static ptk_queue *queue;
static dnnl_engine_t engine;
static dnnl_stream_t stream;

typedef struct matrix {
    ptk_view view;
    int64_t rows, cols;
    bool is_transposed; /* it is stored column by column */
} matrix;

static matrix draw_matrix(int64_t rows, int64_t cols)
{
    matrix m = {.rows = rows, .cols = cols};
    MUST(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, sizeof(float) * rows * cols, &m.view.buffer));
    ptk_random random = ptk_random_stream(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++)
        ((float *)ptk_view_address(m.view))[i] = (float)ptk_random_normal(&random);
    return m;
}

static matrix transposed(matrix m)
{
    return (matrix){m.view, m.cols, m.rows, !m.is_transposed};
}

static dnnl_memory_desc_t describe(matrix m, bool in_any_layout)
{
    dnnl_memory_desc_t description;
    const dnnl_format_tag_t layout = in_any_layout ? dnnl_format_tag_any : m.is_transposed ? dnnl_ba : dnnl_ab;
    MUST(dnnl_memory_desc_create_with_tag(&description, 2, (dnnl_dims_t){m.rows, m.cols}, dnnl_f32, layout));
    return description;
}

static dnnl_memory_t wrap(matrix m)
{
    dnnl_memory_t memory;
    MUST(dnnl_memory_create(&memory, describe(m, false), engine, ptk_view_address(m.view)));
    return memory;
}

static dnnl_memory_t pack(matrix m, const_dnnl_memory_desc_t layout)
{
    dnnl_memory_t packed;
    dnnl_primitive_desc_t description;
    dnnl_primitive_t reorder;
    MUST(dnnl_memory_create(&packed, layout, engine, DNNL_MEMORY_ALLOCATE));
    MUST(dnnl_reorder_primitive_desc_create(&description, describe(m, false), engine, layout, engine, NULL));
    MUST(dnnl_primitive_create(&reorder, description));
    MUST(dnnl_primitive_execute(reorder, stream, 2,
                                (dnnl_exec_arg_t[]){{DNNL_ARG_FROM, wrap(m)}, {DNNL_ARG_TO, packed}}));
    return packed;
}

typedef struct product {
    int kind;
    matrix left, right, ours, theirs;
    ptk_linear_args args;
    dnnl_primitive_t matmul;
    dnnl_exec_arg_t operands[3];
} product;

static product set_up(int kind, matrix left, matrix right, ptk_linear_args args)
{
    product p = {kind, left, right, draw_matrix(left.rows, right.cols), draw_matrix(left.rows, right.cols), args};
    const bool has_weights = kind != WEIGHT_GRADIENT;
    dnnl_primitive_desc_t description;
    MUST(dnnl_matmul_primitive_desc_create(&description, engine, describe(left, false), describe(right, has_weights),
                                           NULL, describe(p.theirs, false), NULL));
    MUST(dnnl_primitive_create(&p.matmul, description));
    const_dnnl_memory_desc_t layout = dnnl_primitive_desc_query_md(description, dnnl_query_weights_md, 0);
    p.operands[0] = (dnnl_exec_arg_t){DNNL_ARG_SRC, wrap(left)};
    p.operands[1] = (dnnl_exec_arg_t){DNNL_ARG_WEIGHTS, has_weights ? pack(right, layout) : wrap(right)};
    p.operands[2] = (dnnl_exec_arg_t){DNNL_ARG_DST, wrap(p.theirs)};
    return p;
}

static void run_ours(const product *p)
{
    const ptk_view none = PTK_NO_VIEW, left = p->left.view, right = p->right.view, result = p->ours.view;
    const int64_t items = p->ours.rows * p->ours.cols;
    if (p->kind == FORWARD)
        MUST(ptk_launch_linear_forward(queue, items, none, left, right, none, none, result, none, none, p->args));
    else if (p->kind == INPUT_GRADIENT)
        MUST(ptk_launch_linear_backward_input(queue, items, none, left, right, result, none, p->args));
    else
        MUST(ptk_launch_linear_backward_weight(queue, items, none, right, left, result, none, p->args));
}

static void run_theirs(const product *p)
{
    MUST(dnnl_primitive_execute(p->matmul, stream, PTK_COUNT(p->operands), p->operands));
    MUST(dnnl_stream_wait(stream));
}

static double measure_peak(void)
{
    volatile vector kept[CHAINS] = {0};
    vector sums[CHAINS];
    const vector factor = kept[0] + 0.5f;
    const double start = ptk_seconds();
#pragma GCC unroll 12
    for (int c = 0; c < CHAINS; c++)
        sums[c] = kept[c];
    for (int step = 0; step < PEAK_STEPS; step++)
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            sums[c] = sums[c] * factor + factor;
#pragma GCC unroll 12
    for (int c = 0; c < CHAINS; c++)
        kept[c] = sums[c];
    return 2.0 * PEAK_STEPS * CHAINS * (sizeof(vector) / sizeof(float)) / (ptk_seconds() - start);
}

static double measure_share(const product *p, void run(const product *))
{
    run(p);
    const double peak = measure_peak(), start = ptk_seconds();
    for (int r = 0; r < RUNS; r++)
        run(p);
    return 2.0 * RUNS * p->left.rows * p->left.cols * p->right.cols / (ptk_seconds() - start) / peak;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(product p)
{
    static const char *const NAMES[PRODUCTS] = {"forward", "input gradient", "weight gradient"};
    double shares[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        shares[0][round] = measure_share(&p, run_ours);
        shares[1][round] = measure_share(&p, run_theirs);
    }
    const float *ours = ptk_view_address(p.ours.view), *theirs = ptk_view_address(p.theirs.view);
    for (int64_t i = 0; i < p.ours.rows * p.ours.cols; i++)
        MUST(!(fabs(ours[i] - theirs[i]) < 1e-5 * p.left.cols));
    for (int side = 0; side < 2; side++)
        qsort(shares[side], ROUNDS, sizeof(double), ascending);
    printf("{\"product\": \"%s\", \"ours\": %.3f, \"onednn\": %.3f}\n", NAMES[p.kind], shares[0][ROUNDS / 2],
           shares[1][ROUNDS / 2]);
}

int main(int argc, char **argv)
{
    MUST(argc != 4);
    const int64_t rows = atoi(argv[1]), inputs = atoi(argv[2]), outputs = atoi(argv[3]);
    ptk_device *device;
    MUST(ptk_device_open(&ptk_backend_cpu, &(ptk_device_options){.threads = 1}, &device));
    MUST(ptk_queue_create(device, &queue));
    MUST(dnnl_engine_create(&engine, dnnl_cpu, 0));
    MUST(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    const matrix x = draw_matrix(rows, inputs), weight = draw_matrix(outputs, inputs), dy = draw_matrix(rows, outputs);
    const ptk_linear_args args = {{rows, 1}, inputs, outputs, .groups = 1, .x_cols = inputs, .y_cols = outputs};
    ptk_buffer_settle(weight.view.buffer);
    compare(set_up(FORWARD, x, transposed(weight), args));
    compare(set_up(INPUT_GRADIENT, dy, weight, args));
    compare(set_up(WEIGHT_GRADIENT, transposed(dy), x, args));
    return 0;
}
