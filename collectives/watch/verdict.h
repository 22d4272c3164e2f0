/* Who holds up an operation, judged from a roll call. Texts name no rank but those at fault. */
#pragma once

#include "collectives/engine/signature.h"
#include "collectives/pace.h"

typedef enum ptk_whereabouts {
    PTK_NOT_ASKED,
    PTK_SILENT,
    PTK_ABSENT, /* it has not started the operation */
    PTK_PRESENT,
    PTK_PAST,
} ptk_whereabouts;

typedef struct ptk_answer {
    ptk_signature signature; /* of that operation, or if it is absent of the one that it waits in */
    double seconds_left;     /* if it is present: until its own deadline */
    ptk_whereabouts whereabouts;
    int awaited; /* the rank that it is waiting for, in this operation or another, or PTK_NOBODY */
} ptk_answer;

typedef struct ptk_roll {
    ptk_answer *answers; /* by rank in the job */
    const char *hosts;   /* their names, `host_stride` apart */
    size_t host_stride;
    int size;
    int caller;
} ptk_roll;

enum { PTK_CAUSE_SIZE = 768 };

/* Whether those present disagree. Unless `is_last_chance`, only if more answers could not shift the blame. */
bool ptk_find_disagreement(const ptk_roll *roll, bool is_last_chance, char cause[PTK_CAUSE_SIZE]);
/* For ranks that agree. `breakage` is the transport's complaint, or empty. */
void ptk_find_culprits(const ptk_roll *roll, double timeout, const char *breakage, char cause[PTK_CAUSE_SIZE]);
