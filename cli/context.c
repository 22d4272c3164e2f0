#include "cli/context.h"

#include "backends/registry.h"
#include "mlpf/training.h"

#include <signal.h>
#include <string.h>

ptk_status start_command(context *c, const option *options, const char *example)
{
    const char *device = "auto";
    int64_t threads = 0;
    const option common[] = {
        {"--device", "D", "auto (the default), cpu or gpu[:N]", .text = &device},
        {"--threads", "N", "host threads; by default, all cores that the process may use", .integer = &threads,
         .min = 1, .max = 4096},
        {"--dtype", "T", "fp32 (the default) or bf16, for products and stored activations", .setting = "dtype"},
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    const command_line line = {c->name,    c->summary, example, {options, common}, ptk_mlpf_training_settings,
                               c->settings};
    bool helped;
    PTK_TRY(parse_command_line(&line, c->argc, c->argv, &helped));
    return helped ? PTK_OK : ptk_open_chosen_device(device, (int)threads, &c->device);
}

ptk_status check_workload(const char *workload)
{
    if (strcmp(workload, "mlpf") == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "there is no workload '%s'. This build has: mlpf", workload);
}

static atomic_int caught_signal;

static void note_signal(int number)
{
    atomic_store(&caught_signal, number);
}

const atomic_int *catch_stop_signals(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    return &caught_signal;
}
