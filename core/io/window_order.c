#include "io/window_order.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/ranges.h"

static int64_t permute(uint64_t key, int64_t count, int64_t position)
{
    return (int64_t)ptk_permute(key, (uint64_t)count, (uint64_t)position);
}

ptk_status ptk_window_order_start(ptk_window_order *order, const int64_t *starts, int64_t parts, int64_t window)
{
    *order = (ptk_window_order){.starts = starts, .parts = parts, .window = window};
    return PTK_ALLOCATE(order->shuffled_starts, parts + 1);
}

static void shuffle_parts(ptk_window_order *order, uint64_t key)
{
    for (int64_t place = 0; place < order->parts; place++) {
        const int64_t *start = &order->starts[permute(key, order->parts, place)];
        order->shuffled_starts[place + 1] = order->shuffled_starts[place] + start[1] - start[0];
    }
    order->key = key;
    order->has_key = true;
}

int64_t ptk_window_order_at(ptk_window_order *order, uint64_t key, int64_t position)
{
    if (order->parts <= order->window)
        return permute(key, order->starts[order->parts], position);
    if (!order->has_key || order->key != key)
        shuffle_parts(order, key);
    const int64_t *shuffled = order->shuffled_starts;
    const int64_t first = ptk_find_range(shuffled, order->parts, position) / order->window * order->window;
    const int64_t begin = shuffled[first], end = shuffled[ptk_min(first + order->window, order->parts)];
    const int64_t moved = begin + permute(ptk_mix(key, (uint64_t)first), end - begin, position - begin);
    const int64_t place = ptk_find_range(shuffled, order->parts, moved);
    return order->starts[permute(key, order->parts, place)] + moved - shuffled[place];
}

void ptk_window_order_release(ptk_window_order *order)
{
    free(order->shuffled_starts);
}
