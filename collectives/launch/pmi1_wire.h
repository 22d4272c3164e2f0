/* PMI-1 on the wire: a line of words name=value goes to the launcher, and one comes back. */
#pragma once

#include "base/status.h"

#include <stddef.h>

enum { PTK_PMI1_LINE_SIZE = 1024 }; /* the longest that all servers take */

typedef struct ptk_pmi1_wire {
    double seconds, deadline;
    int socket;
    char reply[2 * PTK_PMI1_LINE_SIZE];
} ptk_pmi1_wire;

/* Gives the requests that follow `seconds` in all. */
void ptk_pmi1_allow(ptk_pmi1_wire *wire, double seconds);
/* Fails unless the reply is the command `expected` and reports no error. */
PTK_PRINTF(3) ptk_status ptk_pmi1_ask(ptk_pmi1_wire *wire, const char *expected, const char *format, ...);
/* Copies a value of the last reply. Fails if it is absent, empty or too long. */
ptk_status ptk_pmi1_field(const ptk_pmi1_wire *wire, const char *name, char *value, size_t size);
/* Sets the message for a last reply that makes no sense. */
void ptk_pmi1_reject(const ptk_pmi1_wire *wire);
