#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/kernels.h"

/* These kernels differ only in their arithmetic. Each starts with the offsets, and its other buffers are alike. */
typedef struct entries {
    void *const *buffers;
    ptk_matrix_args a;
    int64_t at, end;
} entries;

static entries first_entries(const void *context, int64_t begin, int64_t end)
{
    const ptk_cpu_call *call = context;
    return (entries){call->buffers, *(const ptk_matrix_args *)call->args, begin, end};
}

VECTOR_INLINE vec get(const entries *e, int buffer)
{
    return vec_read(e->buffers[buffer], e->a.type, e->at, e->end - e->at);
}

/* `input` is the one whose gradient this is, or 0 for an output. */
VECTOR_INLINE void put(const entries *e, int buffer, int input, vec value)
{
    vec_put(e->buffers[buffer], e->a.type, e->at, e->end - e->at, value, input && PTK_ACCUMULATES(e->a, input));
}

static ptk_status run_entries(const ptk_cpu_call *call, ptk_range_task task)
{
    const ptk_matrix_args *a = call->args;
    return ptk_run_ranges(call, ptk_live_rows(call->buffers[0], a->rows) * a->cols, PTK_STREAM_GRAIN, task, call);
}

static void silu_forward(const void *context, int64_t begin, int64_t end)
{
    enum { GATE = 1, OPEN, Y };
    for (entries e = first_entries(context, begin, end); e.at < end; e.at += LANES) {
        const vec z = get(&e, GATE);
        put(&e, Y, 0, z * vec_sigmoid(z) * get(&e, OPEN));
    }
}

VECTOR_KERNEL(silu_gate_forward)
{
    return run_entries(call, silu_forward);
}

static void silu_backward(const void *context, int64_t begin, int64_t end)
{
    enum { GATE = 1, OPEN, DY, DGATE, DOPEN };
    for (entries e = first_entries(context, begin, end); e.at < end; e.at += LANES) {
        const vec z = get(&e, GATE), share = vec_sigmoid(z), passed = get(&e, DY) * share;
        put(&e, DGATE, PTK_GATE, passed * (1.0f + z * (1.0f - share)) * get(&e, OPEN));
        put(&e, DOPEN, PTK_GATE_OPEN, passed * z);
    }
}

VECTOR_KERNEL(silu_gate_backward)
{
    return run_entries(call, silu_backward);
}

static void mix_forward(const void *context, int64_t begin, int64_t end)
{
    enum { GATE = 1, OPEN, SHUT, Y };
    for (entries e = first_entries(context, begin, end); e.at < end; e.at += LANES) {
        const vec share = vec_sigmoid(get(&e, GATE));
        put(&e, Y, 0, vec_activate(PTK_ELU, vec_fma(share, get(&e, OPEN), (1.0f - share) * get(&e, SHUT))));
    }
}

VECTOR_KERNEL(highway_forward)
{
    return run_entries(call, mix_forward);
}

static void mix_backward(const void *context, int64_t begin, int64_t end)
{
    enum { GATE = 1, OPEN, SHUT, Y, DY, DGATE, DOPEN, DSHUT };
    for (entries e = first_entries(context, begin, end); e.at < end; e.at += LANES) {
        const vec share = vec_sigmoid(get(&e, GATE)), dmixed = get(&e, DY) * vec_slope_from_output(PTK_ELU, get(&e, Y));
        put(&e, DGATE, PTK_GATE, dmixed * share * (1.0f - share) * (get(&e, OPEN) - get(&e, SHUT)));
        put(&e, DOPEN, PTK_GATE_OPEN, dmixed * share);
        put(&e, DSHUT, PTK_GATE_SHUT, dmixed * (1.0f - share));
    }
}

VECTOR_KERNEL(highway_backward)
{
    return run_entries(call, mix_backward);
}
