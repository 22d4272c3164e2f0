/* Shuffles samples that can only be decoded a part at a time: first the parts, then the samples in each window of a few
 * consecutive ones. A reader that holds a window decodes each part once in an epoch. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct ptk_window_order {
    const int64_t *starts; /* the first sample of each part, and then their number */
    int64_t parts, window;
    bool has_key;
    uint64_t key;             /* of the epoch that was last asked about */
    int64_t *shuffled_starts; /* like `starts`, in that epoch's order of the parts */
} ptk_window_order;

/* Borrows `starts`. */
ptk_status ptk_window_order_start(ptk_window_order *order, const int64_t *starts, int64_t parts, int64_t window);
/* Entry `position` of the permutation that `key` names. If one window holds all, that is ptk_permute's. */
int64_t ptk_window_order_at(ptk_window_order *order, uint64_t key, int64_t position);
void ptk_window_order_release(ptk_window_order *order);
