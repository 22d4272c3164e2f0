#include "base/spelling.h"
#include "cli/job.h"
#include "cli/manual/outline.h"
#include "cli/output.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const command COMMANDS[] = {
    {"train", "Trains a model on a dataset.", .run = run_train},
    {"infer", "Reconstructs particles, or classifies jets, with a trained model.", .run = run_infer},
    {"evaluate", "Judges jets, MET and particles beside the baseline, or a tagger, and writes a report.",
     .run = run_evaluate},
    {"fit", "Fits the pulses of CMS's ECAL or HCAL.", .run = run_fit},
    {"export", "Hands a model over to CMSSW, as ONNX, or to upstream's Python.", .run = run_export},
    {"generate", "Writes toy samples for CosmoFlow or DeepCAM, in their datasets' formats.", .run = run_generate},
    {"inspect", "Shows what a dataset or a model holds.", .run = run_inspect},
    {"verify", "Checks this build against a reference case.", .run = run_verify},
    {"bench", "Times a model, a collective or a pattern of communication.", .run = run_bench, .members = benchmarks},
    {"compare", "Sets results of `bench suite` side by side, and writes a report.", .run = run_compare},
    {"score", "Turns logs of MLPerf HPC into the benchmark's result.", .run = run_score},
    {"simulate", "Predicts the gain from offloading a workflow, or how training scales.", .run = run_simulate,
     .members = simulators},
    {"info", "Shows the build, its features, the devices and how ranks reach each other.", .run = run_info},
    {0},
};

static void print_usage(FILE *stream)
{
    if (task_number() > 0)
        return;
    fprintf(stream, "Partikern trains and runs MLPF, the machine-learned particle flow. It also has JEDI-net, "
                    "CosmoFlow, DeepCAM and CMS's calorimeter fits.\n\n"
                    "Usage: partikern COMMAND [options]\n\n");
    for (const command *own = COMMANDS; own->name; own++)
        fprintf(stream, "  %-10s %s\n", own->name, own->summary);
    fprintf(stream, "\nEach command takes --help. Example:\n"
                    "  partikern train mlpf --preset tiny --data toy:clic --out runs/toy\n"
                    "  partikern infer --model runs/toy --data toy:clic --split test --out particles.csv\n");
}

/* These two are for the build and for the shells' scripts, and may change with them. */
static bool is_about_commands(const char *name)
{
    return strcmp(name, "__manual") == 0 || strcmp(name, "__complete") == 0;
}

static ptk_status tell_about_commands(const context *c, const char *name)
{
    json_t *commands = json_array();
    const ptk_status status = outline_commands(COMMANDS, commands);
    if (status == PTK_OK && strcmp(name, "__manual") == 0)
        print_manual(commands);
    else if (status == PTK_OK)
        print_completions(commands, c->argc, c->argv);
    json_decref(commands);
    return status;
}

static ptk_status dispatch(context *c, const char *name)
{
    if (is_help(name) || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return PTK_OK;
    }
    if (strcmp(name, "--version") == 0) {
        puts("partikern " PTK_VERSION);
        return PTK_OK;
    }
    if (is_about_commands(name))
        return tell_about_commands(c, name);
    ptk_spelling spelling = {.typed = name};
    for (const command *own = COMMANDS; own->name; own++) {
        if (strcmp(own->name, name) == 0) {
            c->name = name;
            c->summary = own->summary;
            return own->run(c);
        }
        ptk_spelling_consider(&spelling, own->name);
    }
    if (spelling.best)
        return ptk_fail(PTK_ERR_ARGUMENT, "there is no command '%s'. Did you mean %s?", name, spelling.best);
    return ptk_fail(PTK_ERR_ARGUMENT, "there is no command '%s'. See `partikern --help`", name);
}

/* Each task says its own, in one line: they may differ, and a launcher may end the others first. The number is not
 * called a rank, since messages keep that word for the one that is at fault. */
static void tell_failure(const context *c)
{
    const int number = c->comm ? ptk_comm_rank(c->comm) : task_number();
    if (number > 0 || (number == 0 && (c->comm ? ptk_comm_size(c->comm) : count_tasks()) > 1))
        tell("partikern[%d]: %s", number, ptk_error_message());
    else
        tell("partikern: %s", ptk_error_message());
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        if (task_number() > 0)
            tell("partikern[%d]: a command is needed. See `partikern --help`", task_number());
        return EXIT_BAD_USAGE;
    }
    setvbuf(stderr, NULL, _IOLBF, 0); /* whole lines, also where processes share a log */
    signal(SIGXFSZ, SIG_IGN);         /* a file size limit is then an error like a full disk */
    /* UCX would put its warnings among the results. */
    setenv("UCX_LOG_FILE", "stderr", 0);

    context c = {.argc = argc - 2, .argv = argv + 2, .settings = json_object()};
    ptk_status status = dispatch(&c, argv[1]);
    if (status == PTK_OK && c.exit_status == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = ptk_fail(PTK_ERR_SYSTEM, "cannot write to standard output. Is its pipe closed, or its disk full?");
    if (status != PTK_OK)
        tell_failure(&c);
    leave_job(&c, status);
    ptk_device_close(c.device);
    json_decref(c.seats);
    json_decref(c.settings);
    if (status == PTK_OK)
        return c.exit_status;
    const bool is_users_fault = status == PTK_ERR_ARGUMENT || status == PTK_ERR_INPUT || status == PTK_ERR_UNSUPPORTED;
    return is_users_fault ? EXIT_BAD_USAGE : EXIT_CHECK_FAILED;
}
