/* A transport, with the books that are kept of the operations' transfers. */
#pragma once

#include "collectives/provider.h"
#include "collectives/variables.h"

enum { PTK_RECENT_PEERS = 13 };

typedef struct ptk_link {
    ptk_transport *transport;
    ptk_counters *counters;
    int pending;
    int recent[PTK_RECENT_PEERS]; /* ranks of the job, plus one, to which a connection stands; or 0 */
} ptk_link;

/* Each says whether the transfer has ended in this call. */

static inline bool ptk_link_note_outcome(ptk_link *link, const ptk_transfer *transfer)
{
    if (transfer->outcome == PTK_PENDING)
        return false;
    link->pending--;
    if (transfer->outcome == PTK_DELIVERED) {
        const int rank = transfer->group->members[transfer->peer];
        if (transfer->is_send)
            link->recent[rank % PTK_RECENT_PEERS] = rank + 1;
        link->counters->messages_sent += transfer->is_send;
        *(transfer->is_send ? &link->counters->bytes_sent : &link->counters->bytes_received) +=
            (int64_t)transfer->bytes;
    }
    return true;
}

static inline bool ptk_link_start(ptk_link *link, ptk_transfer *transfer)
{
    link->pending++;
    link->transport->calls->start(link->transport, transfer);
    return ptk_link_note_outcome(link, transfer);
}

static inline bool ptk_link_test(ptk_link *link, ptk_transfer *transfer)
{
    if (transfer->outcome != PTK_PENDING)
        return false;
    link->transport->calls->test(link->transport, transfer);
    return ptk_link_note_outcome(link, transfer);
}
