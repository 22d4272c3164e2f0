/* Largest first, each into the lowest gap that fits. */
#include "graph/arena.h"

#include "base/arithmetic.h"
#include "base/memory.h"

typedef struct entry {
    ptk_block *block;
} entry;

static int larger_first(const void *left, const void *right)
{
    const ptk_block *a = ((const entry *)left)->block, *b = ((const entry *)right)->block;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a > b) - (a < b);
}

static size_t end_of(const ptk_block *block)
{
    return (size_t)ptk_round_up((int64_t)(block->offset + block->bytes), PTK_ARENA_ALIGNMENT);
}

/* `placed` is in the order of the offsets. */
static size_t find_gap(const ptk_block *block, const entry *placed, int count)
{
    size_t offset = 0;
    for (int p = 0; p < count && placed[p].block->offset < offset + block->bytes; p++) {
        const ptk_block *other = placed[p].block;
        if (other->first <= block->last && block->first <= other->last && end_of(other) > offset)
            offset = end_of(other);
    }
    return offset;
}

ptk_status ptk_arena_place(ptk_block *blocks, int count, size_t *bytes)
{
    entry *order;
    PTK_TRY(PTK_ALLOCATE(order, count));
    for (int b = 0; b < count; b++)
        order[b].block = &blocks[b];
    qsort(order, (size_t)count, sizeof *order, larger_first);

    *bytes = 0;
    for (int placed = 0; placed < count; placed++) {
        ptk_block *block = order[placed].block;
        block->offset = find_gap(block, order, placed);
        if (end_of(block) > *bytes)
            *bytes = end_of(block);
        int at = placed;
        for (; at > 0 && order[at - 1].block->offset > block->offset; at--)
            order[at] = order[at - 1];
        order[at].block = block;
    }
    free(order);
    return PTK_OK;
}
