/* How the gradients are cut for their reduction. It depends on nothing that is measured, so that results repeat. */
#pragma once

#include "graph/parameters.h"
#include "graph/profile.h"

/* For a vector of so many floats, where the user has set no size. */
int64_t ptk_usual_bucket_bytes(int64_t floats, int ranks);

/* Buckets of about `bytes`, each of which the ranks can split into equal, aligned pieces. For that the last one may
 * end a little past the vector. Unless `tail` is 0, the last one has those floats and few others. Free out->ends. */
ptk_status ptk_cut_buckets(int64_t floats, int ranks, int64_t bytes, int64_t tail, ptk_buckets *out);
/* What training takes. `bytes` is the user's size, or 0. `flops` are those of a pass, or all zeros. */
ptk_status ptk_plan_buckets(int64_t floats, int ranks, int64_t bytes, const ptk_gradient_progress *flops,
                            ptk_buckets *out);

static inline int64_t ptk_bucket_begin(const ptk_buckets *buckets, int bucket)
{
    return bucket ? buckets->ends[bucket - 1] : 0;
}

static inline int64_t ptk_bucket_floats(const ptk_buckets *buckets, int bucket)
{
    return buckets->ends[bucket] - ptk_bucket_begin(buckets, bucket);
}
