#include "graph/profile.h"

void ptk_progress_add(ptk_gradient_progress *progress, int first_open_part, double amount)
{
    for (int part = first_open_part; part < PTK_GRADIENT_PARTS; part++)
        progress->until_part[part] += amount;
    progress->total += amount;
}

double ptk_count_flops(const ptk_op *op, const ptk_call *call, bool backward)
{
    return op->flops ? (backward ? 2 : 1) * op->flops(call) : 0;
}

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
    entry->flops += ptk_count_flops(op, call, backward);
    return PTK_OK;
}
