/* Transfers as UCX's tagged messages. Requests are polled, so UCX never holds a pointer to a transfer. */
#include "collectives/transport/ucx_worker.h"

#include "base/random.h"

enum { TAG_BITS = 15 };
_Static_assert(PTK_MAX_TAG < 1 << TAG_BITS && (ucp_tag_t)PTK_MAX_CONTEXTS << TAG_BITS <= PTK_TAG_SENDER(1) &&
                   PTK_TAG_SENDER(PTK_MAX_JOB_SIZE) <= PTK_TAG_IS_OFFER,
               "the fields of a tag lie apart");

static ucp_request_param_t parameters_for(bool on_device, uint32_t flags)
{
    /* Saying that it is host memory spares UCX the question. */
    return (ucp_request_param_t){.op_attr_mask = flags | (on_device ? 0 : UCP_OP_ATTR_FIELD_MEMORY_TYPE),
                                 .memory_type = UCS_MEMORY_TYPE_HOST};
}

void *ptk_ucx_send(ptk_ucx *self, int rank, const void *data, size_t bytes, ucp_tag_t tag, bool on_device)
{
    const ucp_request_param_t parameters = parameters_for(on_device, 0);
    ucp_ep_h endpoint;
    const ucs_status_t status = ptk_ucx_endpoint(self, rank, &endpoint);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): UCX's way to give an error
    return status == UCS_OK ? ptk_ucp.ucp_tag_send_nbx(endpoint, data, bytes, tag, &parameters)
                            : UCS_STATUS_PTR(status);
}

void *ptk_ucx_receive(ptk_ucx *self, void *data, size_t bytes, ucp_tag_t tag, ucp_tag_t mask, bool on_device)
{
    const ucp_request_param_t parameters = parameters_for(on_device, UCP_OP_ATTR_FLAG_NO_IMM_CMPL);
    return ptk_ucp.ucp_tag_recv_nbx(self->worker, data, bytes, tag, mask, &parameters);
}

ucs_status_t ptk_ucx_test(void **request, ucp_tag_recv_info_t *received)
{
    if (!UCS_PTR_IS_PTR(*request))
        return UCS_PTR_STATUS(*request);
    const ucs_status_t status =
        received ? ptk_ucp.ucp_tag_recv_request_test(*request, received) : ptk_ucp.ucp_request_check_status(*request);
    if (status != UCS_INPROGRESS) {
        ptk_ucp.ucp_request_free(*request);
        *request = UCS_STATUS_PTR(status); // NOLINT(performance-no-int-to-ptr)
    }
    return status;
}

static ucp_tag_t tag_of(const ptk_transfer *transfer)
{
    const int sender = transfer->is_send ? transfer->group->rank : transfer->peer;
    const ucp_tag_t origin = PTK_TAG_SENDER(sender == PTK_ANY_RANK ? 0 : sender) | (ucp_tag_t)transfer->group->context
                                                                                       << TAG_BITS;
    if (transfer->channel == PTK_CHANNEL_COLLECTIVE)
        return PTK_TAG_CHANNEL(transfer->channel) | ptk_mix(transfer->tag, origin) % PTK_TAG_IS_OFFER;
    return PTK_TAG_CHANNEL(transfer->channel) | origin | transfer->tag;
}

static void test(ptk_transport *transport, ptk_transfer *transfer)
{
    ptk_ucx *self = (ptk_ucx *)transport;
    if (transfer->protocol) {
        ptk_rendezvous_step(self, transfer);
        return;
    }
    ucp_tag_recv_info_t received = {0};
    const ucs_status_t status = ptk_ucx_test(&transfer->native, transfer->is_send ? NULL : &received);
    if (status == UCS_INPROGRESS)
        return;
    if (transfer->peer == PTK_ANY_RANK && (status == UCS_OK || status == UCS_ERR_MESSAGE_TRUNCATED))
        transfer->peer = (int)(received.sender_tag / PTK_TAG_SENDER(1) % PTK_MAX_JOB_SIZE);
    if (status == UCS_OK && received.sender_tag & PTK_TAG_IS_OFFER) {
        ptk_rendezvous_accept(self, transfer);
    } else if (status == UCS_OK) {
        transfer->bytes = transfer->is_send ? transfer->bytes : received.length;
        transfer->outcome = PTK_DELIVERED;
    } else if (status == UCS_ERR_MESSAGE_TRUNCATED) {
        transfer->outcome = PTK_TOO_LONG;
    } else if (status == UCS_ERR_CANCELED && transfer->is_withdrawn) { /* UCX says that of a dead peer's too */
        transfer->outcome = PTK_CANCELLED;
    } else {
        ptk_ucx_fail(transfer->is_send ? "send" : "receive", status);
        transfer->outcome = PTK_BROKEN;
    }
}

static void start(ptk_transport *transport, ptk_transfer *transfer)
{
    ptk_ucx *self = (ptk_ucx *)transport;
    const ucp_tag_t tag = tag_of(transfer);
    transfer->outcome = PTK_PENDING;
    transfer->protocol = NULL;
    if (!transfer->is_send) {
        const ucp_tag_t any_sender = transfer->peer == PTK_ANY_RANK ? PTK_TAG_SENDER(PTK_MAX_JOB_SIZE - 1) : 0;
        transfer->native = ptk_ucx_receive(self, transfer->data, transfer->bytes, tag, ~(PTK_TAG_IS_OFFER | any_sender),
                                           transfer->on_device);
    } else if (ptk_rendezvous_suits(self, transfer)) {
        ptk_rendezvous_offer(self, transfer, tag);
        return;
    } else {
        transfer->native = ptk_ucx_send(self, transfer->group->members[transfer->peer], transfer->data, transfer->bytes,
                                        tag, transfer->on_device);
    }
    test(transport, transfer);
}

static void cancel(ptk_transport *transport, ptk_transfer *transfer)
{
    if (!transfer->protocol)
        ptk_ucp.ucp_request_cancel(((ptk_ucx *)transport)->worker, transfer->native);
}

static bool progress(ptk_transport *transport)
{
    ptk_ucx *self = (ptk_ucx *)transport;
    const bool had_copying_left = self->has_copying_left;
    self->has_copying_left = false;
    return ptk_ucp.ucp_worker_progress(self->worker) || had_copying_left;
}

static bool arm(ptk_transport *transport)
{
    ptk_ucx *self = (ptk_ucx *)transport;
    return !self->has_copying_left && ptk_ucp.ucp_worker_arm(self->worker) == UCS_OK;
}

static void halt(ptk_transport *transport)
{
    ((ptk_ucx *)transport)->token = 0;
}

const ptk_transport_calls ptk_ucx_calls = {
    .start = start,
    .test = test,
    .cancel = cancel,
    .progress = progress,
    .arm = arm,
    .describe = ptk_ucx_describe,
    .halt = halt,
    .close = ptk_ucx_close,
};
