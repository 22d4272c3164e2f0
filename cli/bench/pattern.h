/* Times a whole distributed computation on the host, and checks each of its runs. */
#pragma once

#include "cli/bench/session.h"

/* The functions get `state`, and all are collectives. */
typedef struct pattern {
    const char *name;
    void *state;
    ptk_status (*prepare)(void *state); /* once, in the open session */
    ptk_status (*run)(void *state);     /* only this is timed */
    ptk_status (*check)(void *state);   /* it also spoils the result, so that the next run cannot pass with it */
    /* No collective. The problem's own figures, with `bytes` for the size of its input on all ranks together. */
    json_t *(*describe)(const void *state);
    int64_t warmup, repeats, seed;
} pattern;

/* Parses the command line, does all and closes the session, which starts with only its context. */
ptk_status bench_pattern(session *s, pattern *p, const option *own, const char *example);
