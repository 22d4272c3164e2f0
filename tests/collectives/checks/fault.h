/* One rank goes wrong on purpose, and the others must say which. */
#pragma once

#include "checks/trial.h"

/* The timeout of a faulty job, and how much longer anything may take on a loaded machine. */
#define FAULT_TIMEOUT 2.0
#define FAULT_SLACK 6.0

typedef struct fault {
    const char *name, *operation;
    int64_t count;
    int victim; /* in the whole job */
    bool is_victim;
} fault;

fault parse_fault(ptk_comm *comm, const char *argument);
bool fault_is(const fault *plan, const char *name);
/* Ends start-up, which may take longer than FAULT_TIMEOUT. */
void shorten_timeout(ptk_comm *comm);
/* For the faults kill, kill_soon, stop, stop_soon and idle. Only those that come soon return, as do all others. */
void suffer(const fault *plan);
void signal_after(int number, double seconds);
/* The call that began at `start` has just given `status`. It must have failed in time, naming `text`, the victim and no
 * other rank; and later calls must give the same error. */
void assert_blames_victim(ptk_comm *comm, const fault *plan, ptk_status status, double start, const char *text);
