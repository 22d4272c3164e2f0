#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/kernels.h"

/* These kernels differ only in their arithmetic. Each starts with the offsets, and its other buffers are alike. */
typedef struct entries {
    void *buffers[PTK_MAX_KERNEL_BUFFERS];
    ptk_matrix_args a;
    int64_t at, end;
} entries;

/* A copy, which no store can change. */
VECTOR_INLINE entries first_entries(const ptk_cpu_call *call, int64_t begin, int64_t end)
{
    entries e = {.a = *(const ptk_matrix_args *)call->args, .at = begin, .end = end};
    memcpy(e.buffers, call->buffers, sizeof e.buffers);
    return e;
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

#define DEFINE_KERNEL(name, loop)                                          \
    static void name##_range(const void *call, int64_t begin, int64_t end) \
    {                                                                      \
        entries e = first_entries(call, begin, end);                       \
        FOR_ITS_FLOAT_TYPE(e.a.type, loop(e))                              \
    }                                                                      \
    VECTOR_KERNEL(name)                                                    \
    {                                                                      \
        return run_entries(call, name##_range);                            \
    }

VECTOR_INLINE void silu_forward(entries e)
{
    enum { GATE = 1, OPEN, Y };
    for (; e.at < e.end; e.at += LANES) {
        const vec z = get(&e, GATE);
        put(&e, Y, 0, z * vec_sigmoid(z) * get(&e, OPEN));
    }
}

DEFINE_KERNEL(silu_gate_forward, silu_forward)

VECTOR_INLINE void silu_backward(entries e)
{
    enum { GATE = 1, OPEN, DY, DGATE, DOPEN };
    for (; e.at < e.end; e.at += LANES) {
        const vec z = get(&e, GATE), share = vec_sigmoid(z), passed = get(&e, DY) * share;
        put(&e, DGATE, PTK_GATE, passed * (1.0f + z * (1.0f - share)) * get(&e, OPEN));
        put(&e, DOPEN, PTK_GATE_OPEN, passed * z);
    }
}

DEFINE_KERNEL(silu_gate_backward, silu_backward)

VECTOR_INLINE void mix_forward(entries e)
{
    enum { GATE = 1, OPEN, SHUT, Y };
    for (; e.at < e.end; e.at += LANES) {
        const vec share = vec_sigmoid(get(&e, GATE));
        put(&e, Y, 0, vec_activate(PTK_ELU, vec_fma(share, get(&e, OPEN), (1.0f - share) * get(&e, SHUT))));
    }
}

DEFINE_KERNEL(highway_forward, mix_forward)

VECTOR_INLINE void mix_backward(entries e)
{
    enum { GATE = 1, OPEN, SHUT, Y, DY, DGATE, DOPEN, DSHUT };
    for (; e.at < e.end; e.at += LANES) {
        const vec share = vec_sigmoid(get(&e, GATE)), dmixed = get(&e, DY) * vec_slope_from_output(PTK_ELU, get(&e, Y));
        put(&e, DGATE, PTK_GATE, dmixed * share * (1.0f - share) * (get(&e, OPEN) - get(&e, SHUT)));
        put(&e, DOPEN, PTK_GATE_OPEN, dmixed * share);
        put(&e, DSHUT, PTK_GATE_SHUT, dmixed * (1.0f - share));
    }
}

DEFINE_KERNEL(highway_backward, mix_backward)
