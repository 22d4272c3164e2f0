/* Finds the benchmark that the command line names. */
#include "cli/bench/bench.h"

#include "base/spelling.h"
#include "cli/job.h"

#include <stdio.h>
#include <string.h>

const command benchmarks[] = {
    {"mlpf", "Times a model on random events, and under a launcher how it scales.", .run = bench_mlpf},
    {"jedinet", "Times JEDI-net on random jets, and under a launcher how it scales.", .run = bench_jedinet},
    {"ecal", "Times ECAL's multifit on toy events, or on a file's digis.", .run = bench_ecal},
    {"hcal", "Times HCAL's MAHI on toy events, or on a file's digis.", .run = bench_hcal},
    {"ops", "Checks and times each operator at the shapes of the real models.", .run = bench_ops},
    {"suite", "Runs a fixed set of benchmarks, and writes a file for `compare`.", .run = bench_suite},
    {"data", "Times the reading, checking and preprocessing of events on one core.", .run = bench_data},
    {"allreduce", "Times the reduction of a vector that every rank then has.", .run = bench_allreduce},
    {"reduce_scatter", "Times the reduction of a vector that leaves each rank a part.", .run = bench_reduce_scatter,
     .alias = "reduce-scatter"},
    {"allgather", "Times the gathering of every rank's part on all ranks.", .run = bench_allgather},
    {"broadcast", "Times the copying of the first rank's vector to all.", .run = bench_broadcast, .alias = "bcast"},
    {"alltoall", "Times the sending of a part from each rank to each.", .run = bench_alltoall, .alias = "all-to-all"},
    {"barrier", "Times a barrier.", .run = bench_barrier},
    {"pingpong", "Times half the round trip of a message between two ranks.", .run = bench_pingpong, .alias = "p2p"},
    {"stream", "Times messages from one rank to another, with many under way at once.", .run = bench_stream},
    {"transpose", "Times the sum of a distributed array and its transpose.", .run = bench_transpose},
    {"join", "Times a distributed hash join of two tables.", .run = bench_join},
    {0},
};

static void print_overview(const context *c)
{
    printf("%s\n\nUsage: partikern bench NAME [--device D] [--threads N] [--dtype T] [--json] [options]\n\n",
           c->summary);
    for (const command *b = benchmarks; b->name; b++)
        printf("  %-16s %s\n", b->name, b->summary);
    printf("\nEach takes --help, and checks its result. From allreduce on, they need mpirun or srun.\n\nExample:\n"
           "  partikern bench mlpf --preset cms --mode infer --threads 2\n"
           "  partikern bench suite --out results.json\n"
           "  mpirun -n 4 partikern bench mlpf --preset clic --mode train\n"
           "  mpirun -n 2 partikern bench allreduce --max-bytes 16M\n");
}

static const command *find_benchmark(const char *word)
{
    for (const command *b = benchmarks; b->name; b++)
        if (strcmp(word, b->name) == 0 || (b->alias && strcmp(word, b->alias) == 0))
            return b;
    return NULL;
}

static ptk_status run_named(context *c, const command *chosen, int place)
{
    static char name[32];
    snprintf(name, sizeof name, "bench %s", chosen->name);
    c->name = name;
    c->summary = chosen->summary;
    c->argc--;
    memmove(c->argv + place, c->argv + place + 1, (size_t)(c->argc - place) * sizeof *c->argv);
    return chosen->run(c);
}

static ptk_status refuse_name(const context *c)
{
    for (int a = 0; a < c->argc; a++) {
        const bool may_be_value = a > 0 && c->argv[a - 1][0] == '-' && !strchr(c->argv[a - 1], '=');
        if (c->argv[a][0] == '-' || may_be_value)
            continue;
        ptk_spelling spelling = {.typed = c->argv[a]};
        for (const command *b = benchmarks; b->name; b++)
            ptk_spelling_consider(&spelling, b->name);
        if (spelling.best)
            return ptk_fail(PTK_ERR_ARGUMENT, "there is no benchmark '%s'. Did you mean %s?", c->argv[a],
                            spelling.best);
        return ptk_fail(PTK_ERR_ARGUMENT, "there is no benchmark '%s'. See `partikern bench --help`", c->argv[a]);
    }
    return ptk_fail(PTK_ERR_ARGUMENT, "bench needs a name, such as mlpf or allreduce. See `partikern bench --help`");
}

/* Options may come before the name. Only a dataset's folder may be called as a benchmark is. */
ptk_status run_bench(context *c)
{
    bool wants_help = false;
    for (int a = 0; a < c->argc; a++) {
        const command *chosen = find_benchmark(c->argv[a]);
        if (chosen && (a == 0 || strncmp(c->argv[a - 1], "--data", strlen("--data")) != 0))
            return run_named(c, chosen, a);
        wants_help |= is_help(c->argv[a]);
    }
    if (!wants_help)
        return refuse_name(c);
    if (task_number() <= 0)
        print_overview(c);
    return PTK_OK;
}
