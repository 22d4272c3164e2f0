/* Cuts a convolution's images into squares, and takes a batch of those to their points and back. */
#pragma once

#include "backends/cpu/team.h"
#include "backends/cpu/vector/pack.h"
#include "backends/cpu/vector/winograd_schemes.h"
#include "ops/convolution/kernels.h"

/* NULL unless one fits and saves time. The number of samples has no say. */
#define choose_scheme VECTOR_SYMBOL(choose_scheme)
const winograd_scheme *choose_scheme(const ptk_convolution_args *a);

/* For each point, a matrix with a row for each square of the batch. Its rows end in a spare vector. */
typedef struct point_matrices {
    float *data;
    int64_t channels, row_step, point_step;
} point_matrices;

typedef struct square_batch {
    const winograd_scheme *scheme;
    const ptk_convolution_args *a;
    int64_t total, most;  /* squares of all live samples, and of a batch */
    int64_t first, count; /* of this batch */
    point_matrices sources, results;
} square_batch;

/* The first batch. Its matrices lie in the shared scratch, after `own_floats` for the caller at *own. */
#define start_batches VECTOR_SYMBOL(start_batches)
ptk_status start_batches(const ptk_cpu_call *call, const int32_t *offsets, const ptk_convolution_args *a,
                         int64_t own_floats, float **own, square_batch *out);

/* Past the last one, the count is 0. */
static inline void move_to_next_batch(square_batch *b)
{
    b->first += b->count;
    b->count = ptk_min(b->most, b->total - b->first);
}

static inline matrix matrix_of_point(const square_batch *b, point_matrices m, int64_t point)
{
    return row_major(m.data + point * m.point_step, PTK_F32, b->count, m.channels, m.row_step);
}

/* These three take some of the batch's squares. */
#define transform_sources VECTOR_SYMBOL(transform_sources)
void transform_sources(const square_batch *b, const void *sources, ptk_span squares);
#define transform_results VECTOR_SYMBOL(transform_results)
void transform_results(const square_batch *b, const void *results, ptk_span squares);
#define restore_results VECTOR_SYMBOL(restore_results)
void restore_results(const square_batch *b, void *results, ptk_span squares);
