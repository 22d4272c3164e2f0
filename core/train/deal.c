#include "train/deal.h"

#include "base/memory.h"

#include <stdbool.h>

typedef struct entry {
    int64_t cost, number;
} entry;

static int dearest_first(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return a->cost != b->cost ? (a->cost < b->cost ? 1 : -1) : (a->number > b->number) - (a->number < b->number);
}

static bool is_lighter(entry a, entry b)
{
    return a.cost < b.cost || (a.cost == b.cost && a.number < b.number);
}

/* Restores a heap with the lightest hand on top, after the top has grown. */
static void sink_top(entry *heap, int size)
{
    const entry sinking = heap[0];
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && is_lighter(heap[child + 1], heap[child]);
        if (is_lighter(sinking, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* With few items in a hand, the last ones dealt cannot make up for the first, and the step waits for the fullest hand.
 */
enum { FEW_ITEMS = 16, TRADING_ROUNDS = 16 };

typedef struct table {
    const int64_t *costs;
    int *owners;
    int64_t *first, *next; /* each hand's items as a list that ends with -1; by hand, and by item */
} table;

/* Swaps the two items that bring the hands closest, if any do. */
static void trade(const table *t, entry *heavy, entry *light)
{
    const int64_t gap = heavy->cost - light->cost;
    int64_t least_gap = gap, *given = NULL, *taken = NULL;
    for (int64_t *a = &t->first[heavy->number]; *a >= 0; a = &t->next[*a]) {
        for (int64_t *b = &t->first[light->number]; *b >= 0; b = &t->next[*b]) {
            const int64_t left = llabs(gap - 2 * (t->costs[*a] - t->costs[*b]));
            if (left < least_gap)
                least_gap = left, given = a, taken = b;
        }
    }
    if (!given)
        return;
    const int64_t a = *given, b = *taken, after_a = t->next[a];
    heavy->cost -= t->costs[a] - t->costs[b];
    light->cost += t->costs[a] - t->costs[b];
    t->owners[a] = (int)light->number;
    t->owners[b] = (int)heavy->number;
    *given = b;
    *taken = a;
    t->next[a] = t->next[b];
    t->next[b] = after_a;
}

/* Each of the heavier hands meets one of the lighter, and another in each round. */
static ptk_status even_out(const int64_t *costs, int64_t count, entry *hands, int hand_count, int *owners)
{
    int64_t *links;
    PTK_TRY(PTK_ALLOCATE(links, hand_count + count));
    const table t = {costs, owners, links, links + hand_count};
    for (int hand = 0; hand < hand_count; hand++)
        t.first[hand] = -1;
    for (int64_t i = 0; i < count; i++) {
        t.next[i] = t.first[owners[i]];
        t.first[owners[i]] = i;
    }
    for (int round = 0, pairs = hand_count / 2; round < TRADING_ROUNDS; round++) {
        qsort(hands, (size_t)hand_count, sizeof *hands, dearest_first);
        for (int pair = 0; pair < pairs; pair++)
            trade(&t, &hands[pair], &hands[hand_count - 1 - (pair + round * round) % pairs]);
    }
    free(links);
    return PTK_OK;
}

ptk_status ptk_deal(const int64_t *costs, int64_t count, int hands, int *owners)
{
    entry *items;
    PTK_TRY(PTK_ALLOCATE(items, count + hands));
    entry *heap = items + count;
    for (int64_t i = 0; i < count; i++)
        items[i] = (entry){costs[i], i};
    for (int hand = 0; hand < hands; hand++)
        heap[hand].number = hand;
    qsort(items, (size_t)count, sizeof *items, dearest_first);
    for (const entry *item = items; item < items + count; item++) {
        owners[item->number] = (int)heap->number;
        heap->cost += item->cost + 1; /* even free items spread */
        sink_top(heap, hands);
    }
    const bool has_few = count > hands && count <= (int64_t)FEW_ITEMS * hands;
    const ptk_status status = has_few ? even_out(costs, count, heap, hands, owners) : PTK_OK;
    free(items);
    return status;
}
