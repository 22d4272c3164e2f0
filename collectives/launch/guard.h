/* Deadlines for calls that have none: they run on a helper thread, which the caller can walk away from. */
#pragma once

#include "base/status.h"

#include <stddef.h>

/* The remedy for any wait at start-up. */
#define PTK_LATE_ADVICE "Check that all ranks started and get this far, or raise PTK_TIMEOUT"

typedef struct ptk_guard ptk_guard;

ptk_status ptk_guard_create(ptk_guard **out);
/* Gives the status and message of `call`, or after `seconds` PTK_ERR_PEER and a message about `what`. The call gets a
 * copy of `arguments`, which is copied back if it ends in time; what they point to must outlive it. Calls take turns
 * on one thread. */
ptk_status ptk_guard_run(ptk_guard *guard, const char *what, ptk_status (*call)(void *), void *arguments, size_t size,
                         double seconds);
/* Does not wait for a call that was given up. Accepts NULL. */
void ptk_guard_destroy(ptk_guard *guard);

/* Sets the message of a wait that has run out, and yields PTK_ERR_PEER. */
#define ptk_fail_late(what, seconds) \
    ptk_fail(PTK_ERR_PEER, "%s did not end within %g s. " PTK_LATE_ADVICE, what, seconds)
