#include "cli/context.h"

#include "backends/registry.h"
#include "cli/job.h"
#include "cli/manual/outline.h"
#include "cli/place.h"
#include "mlpf/training.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SETTING_TABLES = 16 };

ptk_status parse_options(context *c, const option *const tables[3], const char *example, bool *helped)
{
    const ptk_setting *setting_tables[MAX_SETTING_TABLES] = {0};
    int count = 0;
    for (; ptk_mlpf_training_settings[count]; count++)
        setting_tables[count] = ptk_mlpf_training_settings[count];
    setting_tables[count] = c->more_settings;
    const command_line line = {.name = c->name,
                               .summary = c->summary,
                               .example = example,
                               .tables = {tables[0], tables[1], tables[2]},
                               .setting_tables = c->setting_tables ? c->setting_tables : setting_tables,
                               .settings = c->settings,
                               .is_quiet = task_number() > 0};
    *helped = true;
    return c->outline ? outline_command_line(&line, c->outline) : parse_command_line(&line, c->argc, c->argv, helped);
}

static ptk_status start(context *c, const option *options, const char *example, bool shares_work)
{
    const char *device = "auto";
    int64_t threads = 0;
    const option common[] = {
        {"--device", "D", "auto (the default), cpu or gpu[:N]", .text = &device},
        {"--threads", "N", "host threads; by default, all cores that the process may use, or a rank's share",
         .integer = &threads, .min = 1, .max = 4096},
        {"--dtype", "T", "fp32 (the default), bf16 or fp16, for products and stored activations", .setting = "dtype"},
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    bool helped;
    PTK_TRY(parse_options(c, (const option *[3]){options, common}, example, &helped));
    c->crew = ptk_crew_of(NULL);
    if (helped)
        return PTK_OK;
    return shares_work && is_launched() ? take_place(c, device, (int)threads)
                                        : ptk_open_chosen_device(device, (int)threads, &c->device);
}

ptk_status start_command(context *c, const option *options, const char *example)
{
    return start(c, options, example, false);
}

ptk_status start_shared_command(context *c, const option *options, const char *example)
{
    return start(c, options, example, true);
}

ptk_status check_workload(const char *workload, const char *const *known)
{
    char list[128] = "";
    for (size_t length = 0; *known; known++) {
        if (strcmp(workload, *known) == 0)
            return PTK_OK;
        length += (size_t)snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "", *known);
    }
    return ptk_fail(PTK_ERR_ARGUMENT, "there is no workload '%s' for this command. It has: %s", workload, list);
}

ptk_status require_fp32(const context *c, const char *who_needs)
{
    const char *type = json_string_value(json_object_get(c->settings, "dtype"));
    if (type && strcmp(type, "fp32") != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s fp32, and --dtype is %s", who_needs, type);
    return PTK_OK;
}

static atomic_int caught_signal;
static atomic_llong first_signal_second;

/* Launchers often send one signal several times at once, so only a later SIGINT is a user who insists. */
static void note_signal(int number)
{
    static const char NOTE[] = "\nstopping after the work in hand. Press Ctrl-C again to abort\n";
    const int interrupted_errno = errno;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long unset = 0;
    if (atomic_compare_exchange_strong(&first_signal_second, &unset, now.tv_sec)) {
        atomic_store(&caught_signal, number);
        if (number == SIGINT)
            (void)!write(STDERR_FILENO, NOTE, sizeof NOTE - 1);
    } else if (number == SIGINT && now.tv_sec > atomic_load(&first_signal_second) + 1) {
        _exit(EXIT_SIGNAL_BASE + number);
    }
    errno = interrupted_errno;
}

const atomic_int *catch_stop_signals(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    signal(SIGPIPE, SIG_IGN); /* Ctrl-C ends a `tee` first, and the checkpoint is still to be written */
    return &caught_signal;
}
