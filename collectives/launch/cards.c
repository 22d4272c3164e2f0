#include "collectives/launch/cards.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <string.h>

static ptk_status widen(ptk_cards *all, int size, size_t bytes)
{
    if (bytes < all->stride)
        return PTK_OK;
    const size_t stride = (size_t)ptk_round_up((int64_t)bytes + 1, 8);
    char *data = ptk_allocate((size_t)size, stride);
    if (!data)
        return PTK_ERR_MEMORY;
    for (size_t rank = 0; all->data && rank < (size_t)size; rank++)
        memcpy(data + rank * stride, all->data + rank * all->stride, all->stride);
    free(all->data);
    *all = (ptk_cards){data, stride};
    return PTK_OK;
}

ptk_status ptk_cards_put(ptk_cards *all, int size, int rank, const void *card, size_t bytes)
{
    PTK_TRY(widen(all, size, bytes));
    if (bytes > 0)
        memcpy(all->data + (size_t)rank * all->stride, card, bytes);
    return PTK_OK;
}

void ptk_cards_clear(ptk_cards *all)
{
    free(all->data);
    *all = (ptk_cards){0};
}

static ptk_status find_longest(const ptk_launcher *launcher, const uint64_t *lengths, size_t mine, size_t *longest)
{
    for (int rank = 0; rank < launcher->size; rank++) {
        if (lengths[rank] > PTK_MAX_CARD_BYTES || (rank == launcher->rank && lengths[rank] != mine))
            return ptk_fail(PTK_ERR_PEER, "the all-gather at start-up did not return what the ranks gave it. It must "
                                          "put their parts in rank order, and all must call ptk_comm_create together");
        if (lengths[rank] > *longest)
            *longest = lengths[rank];
    }
    return PTK_OK;
}

ptk_status ptk_cards_gather(ptk_launcher *launcher,
                            ptk_status (*allgather)(ptk_launcher *, const void *mine, void *all, size_t bytes),
                            const void *mine, size_t bytes, ptk_cards *all)
{
    *all = (ptk_cards){0};
    const uint64_t length = bytes;
    uint64_t *lengths;
    size_t longest = bytes;
    ptk_cards padded = {0};
    PTK_TRY(PTK_ALLOCATE(lengths, launcher->size));
    ptk_status status = allgather(launcher, &length, lengths, sizeof length);
    if (status == PTK_OK)
        status = find_longest(launcher, lengths, bytes, &longest);
    if (status == PTK_OK)
        status = widen(all, launcher->size, longest);
    if (status == PTK_OK)
        status = widen(&padded, 1, longest);
    if (status == PTK_OK)
        status = ptk_cards_put(&padded, 1, 0, mine, bytes);
    if (status == PTK_OK)
        status = allgather(launcher, padded.data, all->data, all->stride);
    if (status != PTK_OK)
        ptk_cards_clear(all);
    ptk_cards_clear(&padded);
    free(lengths);
    return status;
}
