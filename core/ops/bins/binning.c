/* Which rows share a bin. Neither operator has a gradient. */
#include "ops/bins/bins.h"

#include "ops/launch.h"

enum { X = 1, USED_COUNTS };
enum { KEYS = 1 };

bool ptk_hash_fits(int64_t base, int64_t digits)
{
    const int64_t room = (int64_t)INT32_MAX + 1;
    int64_t count = 1;
    for (int64_t digit = 0; digit < digits && count <= room; digit++)
        count *= base;
    return count <= room;
}

static ptk_status check_digits(int base, int digits)
{
    if (base < 1 || digits < 1 || !ptk_hash_fits(base, digits))
        return ptk_fail(PTK_ERR_ARGUMENT, "%d digits in base %d make no int32 key", digits, base);
    return PTK_OK;
}

static ptk_hash_args hash_args(const ptk_call *call)
{
    const ptk_hash_attributes *attributes = call->attributes;
    return (ptk_hash_args){ptk_call_rows(call), ptk_call_cols(call, X) / attributes->digits,
                           attributes->overwrite_unused, attributes->base, attributes->digits};
}

static ptk_status infer_hash(ptk_call *call)
{
    const ptk_hash_attributes *attributes = call->attributes;
    PTK_TRY(check_digits(attributes->base, attributes->digits));
    const ptk_hash_args a = hash_args(call);
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, a.rows.capacity * a.digits * a.cols));
    PTK_TRY(ptk_expect(call, USED_COUNTS, "used_counts", PTK_I32, a.rows.segments));
    if (2 * a.cols > a.base)
        return ptk_fail(PTK_ERR_ARGUMENT, "the base is below twice the columns of a block");
    call->row_use = (ptk_row_use){PTK_BIT(X), .counts_segments = true};
    call->out[0].shape = ptk_matrix(PTK_I32, a.rows.capacity, 1);
    return PTK_OK;
}

static ptk_status forward_hash(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_hash_args a = hash_args(call);
    return ptk_launch_signed_argmax(queue, a.rows.capacity, in[0].values, in[X].values, in[USED_COUNTS].values,
                                    call->out[0].values, a);
}

const ptk_op ptk_op_signed_argmax = {
    .name = "signed_argmax",
    .attribute_size = sizeof(ptk_hash_attributes),
    .infer = infer_hash,
    .forward = forward_hash,
};

/* Keys of several digits need room for one digit and for a second order. The counters follow. */
static size_t spare_bytes(const ptk_call *call)
{
    const ptk_sort_attributes *attributes = call->attributes;
    return attributes->digits > 1 ? ptk_shape_bytes(&call->in[KEYS].shape) : 0;
}

static ptk_status infer_sort(ptk_call *call)
{
    const ptk_sort_attributes *attributes = call->attributes;
    const ptk_rows rows = ptk_call_rows(call);
    PTK_TRY(ptk_expect(call, KEYS, "keys", PTK_I32, rows.capacity));
    PTK_TRY(check_digits(attributes->base, attributes->digits));
    call->out[0].shape = call->in[KEYS].shape;
    call->forward_workspace = 2 * spare_bytes(call) + (size_t)(rows.segments * attributes->base) * sizeof(int32_t);
    return PTK_OK;
}

/* A radix sort, from the lowest digit up. The passes take turns at two orders, so that the last writes the output. */
static ptk_status forward_sort(ptk_queue *queue, const ptk_call *call)
{
    const ptk_sort_attributes *attributes = call->attributes;
    const ptk_view offsets = call->in[0].values, keys = call->in[KEYS].values;
    const ptk_view digits = attributes->digits > 1 ? call->workspace : keys;
    const ptk_view orders[2] = {call->out[0].values, ptk_view_at(call->workspace, spare_bytes(call))};
    const ptk_view counters = ptk_view_at(call->workspace, 2 * spare_bytes(call));
    ptk_sort_args a = {ptk_call_rows(call), attributes->base, 1};
    ptk_view earlier = PTK_NO_VIEW;
    for (int left = attributes->digits - 1; left >= 0; left--, a.unit *= a.base) {
        if (attributes->digits > 1)
            PTK_TRY(ptk_launch_gather_digits(queue, a.rows.capacity, offsets, keys, earlier, digits, a));
        PTK_TRY(
            ptk_launch_segment_sort(queue, a.rows.segments, offsets, digits, earlier, counters, orders[left % 2], a));
        earlier = orders[left % 2];
    }
    return PTK_OK;
}

const ptk_op ptk_op_segment_sort = {
    .name = "segment_sort",
    .attribute_size = sizeof(ptk_sort_attributes),
    .infer = infer_sort,
    .forward = forward_sort,
};
