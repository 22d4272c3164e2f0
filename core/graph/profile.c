#include "graph/profile.h"

ptk_status ptk_profile_add(ptk_profile *profile, const ptk_op *op, const ptk_call *call, bool backward, double seconds)
{
    struct ptk_profile_entry *entry = profile->entries;
    while (entry < profile->entries + profile->count && (entry->op != op || entry->backward != backward))
        entry++;
    if (entry == profile->entries + PTK_MAX_PROFILE_ENTRIES)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "a profile holds %d kinds of step", PTK_MAX_PROFILE_ENTRIES);
    if (entry == profile->entries + profile->count)
        profile->entries[profile->count++] = (struct ptk_profile_entry){.op = op, .backward = backward};
    entry->seconds += seconds;
    /* Backward counts as two products for each of forward's, whatever it computes again. */
    entry->flops += op->flops ? (backward ? 2 : 1) * op->flops(call) : 0;
    return PTK_OK;
}
