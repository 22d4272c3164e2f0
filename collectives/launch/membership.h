/* A process joins its launcher once, for all of its communicators, and takes its leave as it exits.
 * Launchers end the job when a task exits without that, which after a failure rids the job of a rank that is stuck. */
#pragma once

#include <stdbool.h>
#include <unistd.h>

typedef struct ptk_membership {
    double seconds; /* for leaving */
    pid_t process;  /* not a child that it forks */
    int users;
    bool has_failed; /* the last to close */
} ptk_membership;

static inline void ptk_membership_open(ptk_membership *membership)
{
    membership->process = getpid();
    membership->users++;
}

static inline void ptk_membership_close(ptk_membership *membership, bool failed, double seconds)
{
    membership->seconds = seconds;
    membership->users--;
    membership->has_failed = failed;
}

static inline bool ptk_may_leave(const ptk_membership *membership)
{
    return membership->process == getpid() && membership->users == 0 && !membership->has_failed;
}
