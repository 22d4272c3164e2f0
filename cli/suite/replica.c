#include "cli/suite/replica.h"

#include "base/memory.h"
#include "ops/convolution/convolution.h"

#include <string.h>

/* What has not been written is NaN in every type of float, and -1 as an integer. */
enum { UNWRITTEN = 0xff };

/* Without a source, the buffer starts unwritten. */
static ptk_status add_buffer(replica *r, size_t bytes, ptk_queue *from, ptk_view source, ptk_view *out)
{
    char *staged;
    PTK_TRY(ptk_buffer_create(ptk_queue_device(r->queue), PTK_MEMORY_DEVICE, bytes, &r->buffers[r->buffer_count]));
    *out = (ptk_view){r->buffers[r->buffer_count++], 0};
    PTK_TRY(PTK_ALLOCATE(staged, bytes + 1));
    memset(staged, UNWRITTEN, bytes);
    ptk_status status = source.buffer ? ptk_download(from, staged, source, bytes) : PTK_OK;
    if (status == PTK_OK)
        status = ptk_upload(r->queue, *out, staged, bytes);
    free(staged);
    return status;
}

/* Replaces a view that is there. */
static ptk_status take_over(replica *r, ptk_view *view, const ptk_shape *shape, ptk_queue *from)
{
    if (!view->buffer)
        return PTK_OK;
    r->bytes += (double)ptk_shape_bytes(shape);
    return add_buffer(r, ptk_shape_bytes(shape), from, from ? *view : PTK_NO_VIEW, view);
}

static ptk_status copy_input(replica *r, int number, ptk_queue *from)
{
    ptk_operand *in = &r->call.in[number];
    if (r->backward && number > 0 && !in->saved)
        in->values = in->rounded = PTK_NO_VIEW;
    if (!r->backward || !(r->op->differentiable & PTK_BIT(number)))
        in->gradient = PTK_NO_VIEW;
    in->accumulate = false;
    PTK_TRY(take_over(r, &in->values, &in->shape, from));
    PTK_TRY(take_over(r, &in->gradient, &in->shape, NULL));
    if (!ptk_device_describe(ptk_queue_device(r->queue))->reads_rounded_weights)
        in->rounded = PTK_NO_VIEW;
    ptk_shape rounded = in->shape;
    rounded.type = r->call.in[1].shape.type;
    return in->rounded.buffer ? add_buffer(r, ptk_shape_bytes(&rounded), from, in->rounded, &in->rounded) : PTK_OK;
}

static ptk_status copy_output(replica *r, ptk_operand *out, ptk_queue *from)
{
    if (!r->backward)
        out->gradient = PTK_NO_VIEW;
    else if (!out->saved)
        out->values = PTK_NO_VIEW;
    if (r->op->updates_outputs && out->values.buffer)
        r->bytes += (double)ptk_shape_bytes(&out->shape);
    PTK_TRY(take_over(r, &out->values, &out->shape, r->backward || r->op->updates_outputs ? from : NULL));
    return take_over(r, &out->gradient, &out->shape, from);
}

ptk_status make_replica(replica *r, const ptk_op *op, const ptk_call *call, bool backward, ptk_queue *from,
                        ptk_queue *to)
{
    *r = (replica){.op = op, .backward = backward, .call = *call, .queue = to};
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        PTK_TRY(copy_input(r, i, from));
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        PTK_TRY(copy_output(r, &r->call.out[o], from));
    const size_t workspace = backward ? call->backward_workspace : call->forward_workspace;
    r->call.workspace = PTK_NO_VIEW;
    return workspace ? add_buffer(r, workspace, NULL, PTK_NO_VIEW, &r->call.workspace) : PTK_OK;
}

void release_replica(replica *r)
{
    if (r->queue)
        ptk_queue_sync(r->queue);
    while (r->buffer_count > 0)
        ptk_buffer_destroy(r->buffers[--r->buffer_count]);
}

ptk_status run_replica(void *state)
{
    const replica *r = state;
    return (r->backward ? r->op->backward : r->op->forward)(r->queue, &r->call);
}

static double value_at(const void *values, ptk_dtype type, int64_t at)
{
    if (type != PTK_I32)
        return ptk_load(values, type, at);
    const int32_t value = ((const int32_t *)values)[at];
    return value == -1 ? NAN : (double)value;
}

typedef struct comparison {
    double worst_error;
    int64_t values;
} comparison;

static void compare_values(const ptk_shape *shape, const void *got, const void *wanted, comparison *result)
{
    double difference = 0, size = 0;
    for (int64_t i = 0, count = ptk_shape_count(shape); i < count; i++) {
        const double want = value_at(wanted, shape->type, i), off = fabs(value_at(got, shape->type, i) - want);
        if (!isfinite(want))
            continue;
        difference = isnan(off) ? INFINITY : off > difference ? off : difference;
        size = fabs(want) > size ? fabs(want) : size;
        result->values++;
    }
    if (difference > 0) /* an index is right or wrong */
        result->worst_error = fmax(result->worst_error, shape->type == PTK_I32 ? INFINITY : difference / size);
}

static ptk_status compare_tensor(const replica *const pair[2], const ptk_shape *shape, ptk_view got, ptk_view wanted,
                                 comparison *result)
{
    if (!got.buffer)
        return PTK_OK;
    const size_t bytes = ptk_shape_bytes(shape);
    char *both;
    PTK_TRY(PTK_ALLOCATE(both, 2 * bytes + 1));
    ptk_status status = ptk_download(pair[0]->queue, both, got, bytes);
    if (status == PTK_OK)
        status = ptk_download(pair[1]->queue, both + bytes, wanted, bytes);
    if (status == PTK_OK)
        compare_values(shape, both, both + bytes, result);
    free(both);
    return status;
}

ptk_status compare_replicas(const replica *tested, const replica *reference, double *worst_error)
{
    const replica *const pair[] = {tested, reference};
    const ptk_call *a = &tested->call, *b = &reference->call;
    comparison result = {0};
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        PTK_TRY(compare_tensor(pair, &a->in[i].shape, a->in[i].gradient, b->in[i].gradient, &result));
    /* Rounding may decide which corner of a cube has the maximum. */
    const int outputs = tested->op == &ptk_op_pooled_convolution ? 1 : PTK_MAX_OUTPUTS;
    for (int o = 0; o < outputs && !tested->backward; o++)
        PTK_TRY(compare_tensor(pair, &a->out[o].shape, a->out[o].values, b->out[o].values, &result));
    *worst_error = result.worst_error;
    return result.values ? PTK_OK : ptk_fail(PTK_ERR_NUMERIC, "the reference has no finite result to check against");
}
