/* Finds the simulator that the command line names. */
#include "cli/simulate/simulate.h"

#include <stdio.h>

const command simulators[] = {
    {"offload", "Predicts a workflow's throughput if some of its algorithms moved to accelerators.",
     .run = simulate_offload},
    {"scaling", "Predicts how the training of MLPF scales on a machine.", .run = simulate_scaling},
    {"platform", "Writes a machine's description for that, and fits it to `bench allreduce`.",
     .run = simulate_platform},
    {0},
};

static void print_overview(const context *c)
{
    printf("%s\n\nUsage: partikern simulate NAME [--json] [options]\n\n", c->summary);
    for (const command *own = simulators; own->name; own++)
        printf("  %-10s %s\n", own->name, own->summary);
    printf("\nEach takes --help. Example:\n"
           "  partikern simulate offload --data-flow df.graphml --timing times.json --node perlmutter --mode async\n"
           "  partikern simulate scaling --platform juwels-booster --nodes 64\n");
}

ptk_status run_simulate(context *c)
{
    const command *chosen = take_member(c, simulators);
    if (chosen)
        return chosen->run(c);
    if (!asks_for_help(c))
        return refuse_member(c, simulators, "simulator", "offload or scaling");
    print_overview(c);
    return PTK_OK;
}
