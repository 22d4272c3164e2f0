/* Which rows share a bin. Neither operator has a gradient. */
#include "ops/bins/bins.h"

#include "ops/launch.h"

enum { X = 1, USED_COUNTS };
enum { KEYS = 1 };

static ptk_status infer_hash(ptk_call *call)
{
    const ptk_rows rows = ptk_call_rows(call);
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(&call->in[X].shape)));
    PTK_TRY(ptk_expect(call, USED_COUNTS, "used_counts", PTK_I32, rows.segments));
    call->out[0].shape = ptk_matrix(PTK_I32, rows.capacity, 1);
    return PTK_OK;
}

static ptk_status forward_hash(ptk_queue *queue, const ptk_call *call)
{
    const ptk_hash_attributes *attributes = call->attributes;
    const ptk_operand *in = call->in;
    const ptk_hash_args a = {ptk_call_rows(call), ptk_call_cols(call, X), attributes->overwrite_unused};
    return ptk_launch_signed_argmax(queue, a.rows.capacity, in[0].values, in[X].values, in[USED_COUNTS].values,
                                    call->out[0].values, a);
}

const ptk_op ptk_op_signed_argmax = {
    .name = "signed_argmax",
    .attribute_size = sizeof(ptk_hash_attributes),
    .infer = infer_hash,
    .forward = forward_hash,
};

static ptk_sort_args sort_args(const ptk_call *call)
{
    const ptk_sort_attributes *attributes = call->attributes;
    return (ptk_sort_args){ptk_call_rows(call), attributes->key_count};
}

static ptk_status infer_sort(ptk_call *call)
{
    const ptk_sort_args a = sort_args(call);
    PTK_TRY(ptk_expect(call, KEYS, "keys", PTK_I32, a.rows.capacity));
    if (a.key_count < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "key_count must be at least 1");
    call->out[0].shape = call->in[KEYS].shape;
    call->forward_workspace = (size_t)(a.rows.segments * a.key_count) * sizeof(int32_t);
    return PTK_OK;
}

static ptk_status forward_sort(ptk_queue *queue, const ptk_call *call)
{
    const ptk_sort_args a = sort_args(call);
    return ptk_launch_segment_sort(queue, a.rows.segments, call->in[0].values, call->in[KEYS].values, call->workspace,
                                   call->out[0].values, a);
}

const ptk_op ptk_op_segment_sort = {
    .name = "segment_sort",
    .attribute_size = sizeof(ptk_sort_attributes),
    .infer = infer_sort,
    .forward = forward_sort,
};
