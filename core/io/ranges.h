/* Consecutive ranges of records, such as the shards of a split or the chunks of a shard. */
#pragma once

#include <stdint.h>

/* The range i with starts[i] <= index < starts[i + 1], for an index below starts[count]. Ranges may be empty. */
static inline int64_t ptk_find_range(const int64_t *starts, int64_t count, int64_t index)
{
    int64_t low = 0, high = count;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (starts[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}
