#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/slabs.h"

enum { SLAB_ROWS = 64 };

static slabs cut_rows(const int32_t *offsets, const ptk_norm_args *a)
{
    return (slabs){offsets, a->rows, a->by_segment, 1, SLAB_ROWS};
}

/* Rows without a gain give zeros, forward and backward. */
static void put_zeros(void *buffer, int32_t type, slab own, int64_t cols, bool accumulate)
{
    const int64_t end = (own.begin + own.rows) * cols;
    for (int64_t i = own.begin * cols; i < end; i += LANES)
        vec_put(buffer, type, i, end - i, vec_zero(), accumulate);
}

typedef struct forward_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *bias;
    void *y;
    float *statistics;
    ptk_norm_args a;
    slabs slabs;
} forward_job;

/* Known at compile time in the usual cases. */
typedef struct norm_kind {
    int32_t x_type, y_type;
    bool is_whole; /* rows end with a whole vector */
} norm_kind;

#define FOR_ITS_KIND(a, function, ...)                                                  \
    if ((a).cols % LANES == 0 && (a).x_type == PTK_F32 && (a).y_type == PTK_F32)        \
        function(__VA_ARGS__, (norm_kind){PTK_F32, PTK_F32, true});                     \
    else if ((a).cols % LANES == 0 && (a).x_type == PTK_BF16 && (a).y_type == PTK_BF16) \
        function(__VA_ARGS__, (norm_kind){PTK_BF16, PTK_BF16, true});                   \
    else                                                                                \
        function(__VA_ARGS__, (norm_kind){(a).x_type, (a).y_type, false})

/* Sums, and what follows from them, are long chains of dependent instructions. So rows go in step. */
enum { ROWS = 4 };
// NOLINTBEGIN(bugprone-macro-parentheses): these declare variables
#define FOR_EACH_ROW(r) \
    PTK_UNROLL          \
    for (int r = 0; r < ROWS; r++)
#define FOR_VECTORS(c, left, cols, kind)                                     \
    for (int64_t c = 0, left = (kind).is_whole ? LANES : (cols); c < (cols); \
         c += LANES, left -= (kind).is_whole ? 0 : LANES)
// NOLINTEND(bugprone-macro-parentheses)

/* Where each starts. Past the slab's end they repeat its last, and nothing is written. */
typedef struct row_group {
    int64_t at[ROWS], count;
} row_group;

VECTOR_INLINE row_group find_rows(slab own, int64_t first, int64_t cols)
{
    row_group rows = {.count = ptk_min(ROWS, own.begin + own.rows - first)};
    FOR_EACH_ROW (r)
        rows.at[r] = (first + ptk_min(r, rows.count - 1)) * cols;
    return rows;
}

VECTOR_INLINE void average_deviations(float means[ROWS], const void *x, row_group rows, int64_t cols,
                                      const float *centres, norm_kind kind)
{
    vec sums[ROWS] = {0};
    FOR_VECTORS (c, left, cols, kind) {
        FOR_EACH_ROW (r) {
            const vec value = vec_read(x, kind.x_type, rows.at[r] + c, left);
            const vec deviation = centres ? vec_first(value - centres[r], left) : value;
            sums[r] = centres ? vec_fma(deviation, deviation, sums[r]) : sums[r] + value;
        }
    }
    FOR_EACH_ROW (r)
        means[r] = vec_sum(sums[r]) / (float)cols;
}

VECTOR_INLINE void normalise_as(forward_job job, slab own, norm_kind kind)
{
    const int64_t cols = job.a.cols;
    for (int64_t first = own.begin; first < own.begin + own.rows; first += ROWS) {
        const row_group rows = find_rows(own, first, cols);
        float means[ROWS] = {0}, scales[ROWS];
        if (job.a.centred)
            average_deviations(means, job.x, rows, cols, NULL, kind);
        average_deviations(scales, job.x, rows, cols, means, kind);
        FOR_EACH_ROW (r) {
            scales[r] = 1.0f / sqrtf(scales[r] + job.a.epsilon);
            if (r < rows.count) {
                job.statistics[(first + r) * PTK_NORM_STATISTICS + PTK_NORM_MEAN] = means[r];
                job.statistics[(first + r) * PTK_NORM_STATISTICS + PTK_NORM_SCALE] = scales[r];
            }
        }
        if (own.group >= job.a.groups)
            continue;
        FOR_VECTORS (c, left, cols, kind) {
            const vec gain = vec_read(job.gain, PTK_F32, own.group * cols + c, left);
            const vec shift = job.bias ? vec_read(job.bias, PTK_F32, own.group * cols + c, left) : vec_zero();
            vec values[ROWS];
            FOR_EACH_ROW (r)
                values[r] = (vec_read(job.x, kind.x_type, rows.at[r] + c, left) - means[r]) * scales[r];
            FOR_EACH_ROW (r)
                if (r < rows.count)
                    vec_write(job.y, kind.y_type, rows.at[r] + c, left, vec_fma(values[r], gain, shift));
        }
    }
}

static void normalise(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const forward_job *job = context;
    const slab own = find_slab(&job->slabs, task);
    FOR_ITS_KIND(job->a, normalise_as, *job, own);
    if (own.group >= job->a.groups)
        put_zeros(job->y, job->a.y_type, own, job->a.cols, false);
}

VECTOR_KERNEL(norm_forward)
{
    forward_job job;
    PTK_BIND(job, call);
    job.slabs = cut_rows(job.offsets, &job.a);
    return ptk_run_tasks(call, count_slabs(&job.slabs), 0, normalise, &job);
}

typedef struct backward_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *statistics;
    const void *dy;
    void *dx;
    float *dgain, *dbias;
    ptk_norm_args a;
    slabs slabs;
    float *parts; /* for each slab, dgain and dbias, each padded to whole vectors */
} backward_job;

VECTOR_INLINE void differentiate_as(backward_job job, slab own, float *part, norm_kind kind)
{
    const int64_t cols = job.a.cols;
    const float *gains = job.gain + own.group * cols;
    const bool accumulate = PTK_ACCUMULATES(job.a, PTK_NORM_X);
    float *dgains = part, *dbiases = part + ptk_round_up(cols, LANES);
    for (int64_t first = own.begin; first < own.begin + own.rows; first += ROWS) {
        const row_group rows = find_rows(own, first, cols);
        float means[ROWS], scales[ROWS];
        FOR_EACH_ROW (r) {
            const float *statistics = job.statistics + (first + ptk_min(r, rows.count - 1)) * PTK_NORM_STATISTICS;
            means[r] = statistics[PTK_NORM_MEAN];
            scales[r] = statistics[PTK_NORM_SCALE];
        }
        vec plain[ROWS] = {0}, weighted[ROWS] = {0};
        FOR_VECTORS (c, left, cols, kind) {
            const vec gain = vec_read(gains, PTK_F32, c, left);
            vec dgain = vec_load(dgains + c), dbias = vec_load(dbiases + c);
            FOR_EACH_ROW (r) {
                if (r >= rows.count)
                    continue;
                const vec dy = vec_read(job.dy, kind.y_type, rows.at[r] + c, left);
                const vec product = (vec_read(job.x, kind.x_type, rows.at[r] + c, left) - means[r]) * scales[r] * dy;
                plain[r] = vec_fma(dy, gain, plain[r]);
                weighted[r] = vec_fma(product, gain, weighted[r]);
                dgain += product;
                dbias += dy;
            }
            vec_store(dgains + c, dgain);
            vec_store(dbiases + c, dbias);
        }
        FOR_EACH_ROW (r) {
            plain[r] = vec_set(job.a.centred ? vec_sum(plain[r]) / (float)cols : 0.0f);
            weighted[r] = vec_set(vec_sum(weighted[r]) / (float)cols * scales[r]);
        }
        FOR_VECTORS (c, left, cols, kind) {
            const vec gain = vec_read(gains, PTK_F32, c, left);
            vec values[ROWS];
            FOR_EACH_ROW (r) {
                const vec deviation = vec_read(job.x, kind.x_type, rows.at[r] + c, left) - means[r];
                values[r] = vec_read(job.dy, kind.y_type, rows.at[r] + c, left) * gain -
                            vec_fma(deviation, weighted[r], plain[r]);
            }
            FOR_EACH_ROW (r)
                if (r < rows.count)
                    vec_put(job.dx, kind.x_type, rows.at[r] + c, left, values[r] * scales[r], accumulate);
        }
    }
}

static void differentiate(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const backward_job *job = context;
    const slab own = find_slab(&job->slabs, task);
    const int64_t part_size = 2 * ptk_round_up(job->a.cols, LANES);
    float *part = memset(job->parts + task * part_size, 0, (size_t)part_size * sizeof(float));
    if (own.group >= job->a.groups) {
        put_zeros(job->dx, job->a.x_type, own, job->a.cols, PTK_ACCUMULATES(job->a, PTK_NORM_X));
        return;
    }
    FOR_ITS_KIND(job->a, differentiate_as, *job, own, part);
}

/* Each group has a task for its gain and one for its bias. */
static void add_parts(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const backward_job *job = context;
    const int64_t cols = job->a.cols, padded = ptk_round_up(cols, LANES), group = task / 2, is_bias = task % 2;
    float *gradient = is_bias ? job->dbias : job->dgain;
    if (gradient)
        add_up_slabs(&job->slabs, group, job->parts + is_bias * padded, 2 * padded, cols, gradient + group * cols,
                     PTK_ACCUMULATES(job->a, is_bias ? PTK_NORM_BIAS : PTK_NORM_GAIN));
}

VECTOR_KERNEL(norm_backward)
{
    backward_job job;
    PTK_BIND(job, call);
    job.slabs = cut_rows(job.offsets, &job.a);
    const int64_t parts = count_slabs(&job.slabs);
    PTK_TRY(ptk_shared_scratch(call, ptk_max(1, parts) * 2 * ptk_round_up(job.a.cols, LANES), &job.parts));
    PTK_TRY(ptk_run_tasks(call, parts, 0, differentiate, &job));
    return ptk_run_tasks(call, 2 * job.a.groups, 0, add_parts, &job);
}
