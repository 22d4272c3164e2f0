/* Writes a run's log in MLPerf's format. Events wait in memory until the run's folder exists. */
#pragma once

#include "io/buffer.h"
#include "mlperf/method.h"

/* Start from all zeros, and set the first two. */
typedef struct ptk_mllogger {
    bool is_active;     /* on one rank, for a run that starts at its first step */
    const char *folder; /* of the run */
    ptk_byte_buffer waiting;
    bool has_file;
    int64_t epoch; /* the one that has started and not stopped, from 1; or 0 */
} ptk_mllogger;

typedef struct ptk_submission {
    const char *organisation, *platform;
    int nodes, accelerators_per_node;
} ptk_submission;

/* It takes over `value` and `metadata`, which may be NULL. */
void ptk_log_event(ptk_mllogger *logger, const char *key, json_t *value, json_t *metadata);
void ptk_log_submission(ptk_mllogger *logger, const ptk_mlperf_setup *setup, ptk_submission submission);
/* Once the data is open. */
void ptk_log_settings(ptk_mllogger *logger, const ptk_mlperf_setup *setup, const int64_t samples[2],
                      int64_t steps_per_epoch);
/* Stops the last epoch and starts that one, where they differ. 0 starts none. */
void ptk_log_epoch(ptk_mllogger *logger, int64_t epoch);

ptk_status ptk_flush_log(ptk_mllogger *logger);
void ptk_mllogger_release(ptk_mllogger *logger);
