/* Finds the benchmark that the command line names. */
#include "cli/bench/bench.h"

#include "cli/job.h"

#include <stdio.h>

const command benchmarks[] = {
    {"mlpf", "Times a model on random events, and under a launcher how it scales.", .run = bench_mlpf},
    {"jedinet", "Times JEDI-net on random jets, and under a launcher how it scales.", .run = bench_jedinet},
    {"cosmoflow", "Times CosmoFlow on random cubes, and under a launcher how it scales.", .run = bench_cosmoflow},
    {"deepcam", "Times DeepCAM on random fields, and under a launcher how it scales.", .run = bench_deepcam},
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

ptk_status run_bench(context *c)
{
    const command *chosen = take_member(c, benchmarks);
    if (chosen)
        return chosen->run(c);
    if (!asks_for_help(c))
        return refuse_member(c, benchmarks, "benchmark", "mlpf or allreduce");
    if (task_number() <= 0)
        print_overview(c);
    return PTK_OK;
}
