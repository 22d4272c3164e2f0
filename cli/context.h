/* What all commands share. main() owns it. */
#pragma once

#include "cli/options.h"
#include "hal/hal.h"
#include "placement/advice.h"
#include "train/crew.h"

#include <stdatomic.h>

typedef struct context {
    const char *name, *summary; /* of the command */
    int argc;
    char **argv;
    json_t *outline; /* if set, the command only puts its options there, as if it were asked for help */

    bool json;
    json_t *settings;                         /* from the command line */
    const ptk_setting *more_settings;         /* optional: what it may set beside MLPF's */
    const ptk_setting *const *setting_tables; /* optional: in the place of all those */
    ptk_device *device;
    ptk_comm *comm;        /* once the command has joined the job */
    ptk_crew crew;         /* the same ranks, for commands that share their work */
    json_t *seats;         /* where each rank is; only the first knows, and only under a launcher */
    advice suggested_srun; /* the same */
    int exit_status;       /* for a command that returns PTK_OK */
} context;

/* A table of them ends with a NULL name. */
typedef struct command {
    const char *name, *summary;
    ptk_status (*run)(context *c);
    const char *alias;
    const struct command *members; /* those that `run` chooses from by the next word */
} command;

/* If the command line names one of them, it takes that word out, and gives the context its name. Otherwise NULL. */
const command *take_member(context *c, const command *members);
bool asks_for_help(const context *c);
/* For a command line that names none. `kind` is what one is called. */
ptk_status refuse_member(const context *c, const command *members, const char *kind, const char *examples);

/* Parses the command's own options and the common ones, and opens the device. If only help was wanted there is none,
 * and the command just returns. */
ptk_status start_command(context *c, const option *options, const char *example);
/* The same for a command whose tasks share the work. Under a launcher it also joins the job, and takes its
 * rank's device and CPUs. It leaves the ranks in c->crew. */
ptk_status start_shared_command(context *c, const option *options, const char *example);
/* Only parses, by up to three tables. */
ptk_status parse_options(context *c, const option *const tables[3], const char *example, bool *helped);
/* Fails unless `workload` is among the `known`, which end with NULL. */
ptk_status check_workload(const char *workload, const char *const *known);
/* Fails if --dtype is another. `who_needs` begins the message. */
ptk_status require_fp32(const context *c, const char *who_needs);

/* From now on SIGINT, SIGTERM and SIGUSR1 only put their number in the result, and a closed pipe is no signal. */
const atomic_int *catch_stop_signals(void);
enum { EXIT_CHECK_FAILED = 1, EXIT_BAD_USAGE = 2, EXIT_SIGNAL_BASE = 128 };

extern const command benchmarks[], simulators[];
ptk_status run_bench(context *c);
ptk_status run_compare(context *c);
ptk_status run_evaluate(context *c);
ptk_status run_export(context *c);
ptk_status run_fit(context *c);
ptk_status run_generate(context *c);
ptk_status run_infer(context *c);
ptk_status run_info(context *c);
ptk_status run_inspect(context *c);
ptk_status run_score(context *c);
ptk_status run_simulate(context *c);
ptk_status run_train(context *c);
ptk_status run_verify(context *c);
