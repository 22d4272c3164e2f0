#pragma once

#include "ops/op.h"

enum { PTK_MAX_PROFILE_ENTRIES = 64 };

/* Time by operator and pass, added up over runs. Start from all zeros. */
typedef struct ptk_profile {
    /* Optional. It sees each step just before that runs, with the inputs in place. */
    ptk_status (*observe)(void *observer, const ptk_op *op, const ptk_call *call, bool backward);
    void *observer;

    int count;
    struct ptk_profile_entry {
        const ptk_op *op;
        bool backward;
        double seconds, flops;
    } entries[PTK_MAX_PROFILE_ENTRIES];
} ptk_profile;

ptk_status ptk_profile_add(ptk_profile *profile, const ptk_op *op, const ptk_call *call, bool backward, double seconds);
