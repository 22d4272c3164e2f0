#include "jedinet/batch.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

void ptk_jet_batch_release(ptk_jet_batch *batch)
{
    free(batch->features);
    free(batch->counts);
    free(batch->ends);
    free(batch->labels);
    *batch = (ptk_jet_batch){0};
}

ptk_status ptk_jet_batch_add(ptk_jet_batch *batch, ptk_labelled_jet jet, int64_t slots, int64_t features)
{
    const int64_t filled = ptk_min(jet.count, slots), nodes = ptk_min(filled + 1, slots);
    const int64_t first = batch->nodes, end = first + nodes;
    if (end > INT32_MAX / 2)
        return ptk_fail(PTK_ERR_ARGUMENT, "a batch of %" PRId64 " jets has too many particles. Lower --batch",
                        batch->jets + 1);
    PTK_TRY(PTK_RESERVE(batch->features, batch->capacities[0], end * features));
    PTK_TRY(PTK_RESERVE(batch->counts, batch->capacities[1], end));
    PTK_TRY(PTK_RESERVE(batch->ends, batch->capacities[2], batch->jets + 1));
    PTK_TRY(PTK_RESERVE(batch->labels, batch->capacities[3], batch->jets + 1));
    memset(batch->features + first * features, 0, (size_t)(nodes * features) * sizeof(float));
    if (filled > 0)
        memcpy(batch->features + first * features, jet.particles, (size_t)(filled * features) * sizeof(float));
    for (int64_t node = first; node < end; node++)
        batch->counts[node] = node + 1 < end ? 1.0f : (float)(slots - nodes + 1);
    batch->labels[batch->jets] = jet.label;
    batch->ends[batch->jets++] = (int32_t)end;
    batch->nodes = end;
    return PTK_OK;
}

ptk_status ptk_jet_batch_reuse(void **storage, ptk_jet_batch **batch)
{
    if (!*storage && !(*storage = ptk_allocate(1, sizeof **batch)))
        return PTK_ERR_MEMORY;
    *batch = *storage;
    (*batch)->jets = (*batch)->nodes = 0;
    return PTK_OK;
}

void ptk_jet_batch_destroy(void *batch)
{
    if (batch)
        ptk_jet_batch_release(batch);
    free(batch);
}
