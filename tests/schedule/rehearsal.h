/* Follows the schedules of all ranks on symbols in the place of numbers, with no message buffered. */
#pragma once

#include "collectives/schedule/schedule.h"

typedef struct rehearsal {
    int64_t most_rounds, most_sent; /* of any rank; the second in values */
    int64_t sent_between_nodes;     /* by all */
    uint64_t first_order;           /* how the first value was summed; equal only for equal trees of additions */
    bool order_depends_on_position;
} rehearsal;

/* Fails the test on a deadlock, a value read before it is written, a rank that ends without having heard from all,
 * and on any result that is wrong, counts a rank twice, or was summed differently on two ranks. */
rehearsal rehearse(const ptk_pattern *pattern, ptk_algorithm algorithm);
/* What rank `from` has for rank `to` in the all-to-all that is rehearsed: 0 to 3 values. */
int64_t alltoall_count(int from, int to);
