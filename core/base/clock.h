#pragma once

#include <time.h>

static inline double ptk_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds since an arbitrary moment. */
static inline double ptk_seconds(void)
{
    return ptk_read_clock(CLOCK_MONOTONIC);
}

/* Of a span or a moment that is not negative. */
static inline struct timespec ptk_timespec(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}
