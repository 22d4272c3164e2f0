#include "train/buckets.h"

#include "base/arithmetic.h"
#include "base/memory.h"

enum { PIECE_ALIGNMENT = 16, MAX_BUCKETS = 1024 };
/* The last bucket cannot hide behind backward, so there should be many. But each pays the network's latency once for
 * every doubling of the ranks, and must be large enough to be worth that. Past a few nodes, more ranks also mean
 * smaller messages on a faster network. */
enum { USUAL_BUCKETS = 16, LEAST_BYTES_PER_DOUBLING = 128 << 10, MOST_BYTES = 32 << 20, DOUBLINGS_OF_FEW_NODES = 4 };

static int64_t count_doublings(int ranks)
{
    int64_t doublings = 1;
    while (INT64_C(1) << doublings < ranks)
        doublings++;
    return doublings;
}

int64_t ptk_usual_bucket_bytes(int64_t floats, int ranks)
{
    const int64_t doublings = count_doublings(ranks);
    const int64_t least =
        LEAST_BYTES_PER_DOUBLING * doublings * ptk_max(doublings, DOUBLINGS_OF_FEW_NODES) / DOUBLINGS_OF_FEW_NODES;
    return ptk_max(least, ptk_min(ptk_ceil_div(floats, USUAL_BUCKETS) * (int64_t)sizeof(float), MOST_BYTES));
}

ptk_status ptk_cut_buckets(int64_t floats, int ranks, int64_t bytes, int64_t tail, ptk_buckets *out)
{
    const int64_t unit = (int64_t)PIECE_ALIGNMENT * ranks, total = ptk_round_up(floats, unit);
    const int64_t body = tail ? (floats - tail) / unit * unit : total;
    const int64_t size =
        ptk_round_up(ptk_max(bytes / (int64_t)sizeof(float), ptk_ceil_div(total, MAX_BUCKETS - !!tail)), unit);
    out->count = (int)ptk_ceil_div(body, size) + (body < total);
    PTK_TRY(PTK_ALLOCATE(out->ends, out->count));
    for (int bucket = 0; bucket < out->count; bucket++)
        out->ends[bucket] = ptk_min((bucket + 1) * size, body);
    out->ends[out->count - 1] = total;
    return PTK_OK;
}

/* What backward finishes at its very end would queue up, and each bucket of it pay the latency in the open. */
static int64_t find_tail(int64_t floats, const ptk_gradient_progress *flops)
{
    int first = PTK_GRADIENT_PARTS;
    while (first > 0 && flops->until_part[first - 1] > flops->total * (1 - 1.0 / USUAL_BUCKETS))
        first--;
    return ptk_min(floats - ptk_ceil_div(first * floats, PTK_GRADIENT_PARTS), MOST_BYTES / (int64_t)sizeof(float));
}

ptk_status ptk_plan_buckets(int64_t floats, int ranks, int64_t bytes, const ptk_gradient_progress *flops,
                            ptk_buckets *out)
{
    const bool has_tail = bytes == 0 && count_doublings(ranks) >= DOUBLINGS_OF_FEW_NODES;
    return ptk_cut_buckets(floats, ranks, bytes ? bytes : ptk_usual_bucket_bytes(floats, ranks),
                           has_tail ? find_tail(floats, flops) : 0, out);
}
