/* The collectives, with the work and the checks of the MPI peer. Sizes count the whole vector. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/bench/bench.h"
#include "cli/bench/elements.h"
#include "cli/bench/sweep.h"

#include <partikern/tools.h>

#include <math.h>
#include <string.h>

static const char *const REDUCTION_NAMES[] = {
    [PTK_SUM] = "sum", [PTK_MEAN] = "mean", [PTK_MINIMUM] = "minimum", [PTK_MAXIMUM] = "maximum", NULL};
static const char *const COMPRESSION_NAMES[] = {"none", "bf16", "fp16", "zfp", NULL};
static const char *const ALGORITHM_NAMES[] = {"auto",           "doubling",  "halving", "ring",   "tree",
                                              "pipelined_tree", "hierarchy", "shared",  "native", NULL};

typedef struct collective {
    ptk_operation_kind kind;
    int reduction;
    const char *algorithm, *compression;
    int64_t *counts;              /* of all-to-all */
    double reduced[INDEX_PERIOD]; /* what a reduction gives */
    double tolerance;
} collective;

static bool reduces(const collective *own)
{
    return own->kind == PTK_ALLREDUCE || own->kind == PTK_REDUCE_SCATTER;
}

static double reduce_serially(ptk_reduction reduction, int ranks, int64_t index)
{
    double result = input_value(0, index);
    for (int rank = 1; rank < ranks; rank++) {
        const double value = input_value(rank, index);
        /* With fmin or fmax here, GCC 12 for Arm crashes. */
        if (reduction != PTK_MINIMUM && reduction != PTK_MAXIMUM)
            result += value;
        else if ((value < result) == (reduction == PTK_MINIMUM))
            result = value;
    }
    return reduction == PTK_MEAN ? result / ranks : result;
}

/* The error of one encoding, over the largest value. ZFP spends some of its bits on an exponent and a transform. */
static double compression_error(const char *name)
{
    enum { ZFP_DEFAULT_BITS = 16, ZFP_LOST_BITS = 6 };
    if (!name || strcmp(name, "none") == 0)
        return 0;
    if (strncmp(name, "zfp", 3) != 0)
        return type_roundoff(strcmp(name, "fp16") == 0 ? PTK_FLOAT16 : PTK_BFLOAT16);
    const double bits = name[3] == ':' ? strtod(name + 4, NULL) : ZFP_DEFAULT_BITS;
    return exp2(ZFP_LOST_BITS - bits);
}

/* Only a mean's division and compression may round. On its way a value is encoded at most once by each rank. */
static void predict_reduction(const sweep *s, collective *own)
{
    const int ranks = s->session.ranks;
    double largest = 0;
    for (int i = 0; i < INDEX_PERIOD; i++) {
        own->reduced[i] = round_to_type(s->type, reduce_serially(own->reduction, ranks, i));
        largest = fmax(largest, own->reduced[i]);
    }
    const double encoding = compression_error(own->compression);
    const bool may_round = encoding > 0 || own->reduction == PTK_MEAN;
    own->tolerance = may_round ? largest * (ranks * encoding + 2 * type_roundoff(s->type)) : 0;
}

static void plan(sweep *s, trial *t)
{
    const collective *own = s->details;
    const int ranks = s->session.ranks;
    const bool is_sharded = own->kind == PTK_REDUCE_SCATTER || own->kind == PTK_ALLGATHER || own->kind == PTK_ALLTOALL;
    const int64_t shard = t->count / ranks;
    if (is_sharded)
        t->count = shard * ranks;
    ptk_operation operation = sweep_operation(s, own->kind, is_sharded ? shard : t->count);
    operation.reduction = own->reduction;
    operation.compression = own->compression;
    operation.input_counts = operation.output_counts = own->counts;
    for (int rank = 0; own->counts && rank < ranks; rank++)
        own->counts[rank] = shard;

    t->inputs = t->count;
    t->results = own->kind == PTK_BARRIER ? 0 : own->kind == PTK_REDUCE_SCATTER ? shard : t->count;
    t->tolerance = own->tolerance;
    if (own->kind != PTK_BROADCAST) {
        t->bus_factor = (own->kind == PTK_ALLREDUCE ? 2.0 : 1.0) * (ranks - 1) / ranks;
    } else if (s->session.rank == 0) {
        operation.output = s->input.address;
        t->results = 0;
    }
    s->call.operations[s->call.count++] = operation;
}

static double expect(const sweep *s, const trial *t, int64_t index)
{
    const collective *own = s->details;
    if (own->kind == PTK_ALLREDUCE)
        return own->reduced[index % INDEX_PERIOD];
    if (own->kind == PTK_BROADCAST)
        return input_value(0, index);
    const int64_t shard = t->count / s->session.ranks, own_start = s->session.rank * shard;
    if (own->kind == PTK_REDUCE_SCATTER)
        return own->reduced[(own_start + index) % INDEX_PERIOD];
    return input_value(index / shard, (own->kind == PTK_ALLTOALL ? own_start : 0) + index % shard);
}

static ptk_status run_collective(sweep *s, collective *own)
{
    /* As a setting it is read once, and not at every call. */
    if (own->algorithm && ptk_comm_set(s->session.comm, "algorithm", own->algorithm) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "--algorithm");
    if (own->kind == PTK_ALLTOALL)
        PTK_TRY(PTK_ALLOCATE(own->counts, s->session.ranks));
    if (reduces(own))
        predict_reduction(s, own);
    return run_sweep(s);
}

static ptk_status bench_collective(context *c, const char *name, ptk_operation_kind kind)
{
    enum { REDUCTION_OPTIONS = 2 };
    collective own = {.kind = kind};
    const subject timed = {name, .has_sizes = kind != PTK_BARRIER, .has_algorithm = true, .plan = plan,
                           .expect = expect};
    sweep s = {.session.c = c, .subject = &timed, .details = &own};
    const option options[] = {
        {"--reduction", "R", "sum (the default), mean, minimum or maximum", .choice = &own.reduction,
         .choices = REDUCTION_NAMES},
        {"--compression", "C", "of a sum or mean: none (the default), bf16, fp16, zfp or zfp:BITS",
         .text = &own.compression, .choices = COMPRESSION_NAMES},
        {"--algorithm", "A", "auto, doubling, halving, ring, tree, pipelined_tree, hierarchy, shared or native",
         .text = &own.algorithm, .choices = ALGORITHM_NAMES},
        {0},
    };
    bool helped;
    PTK_TRY(parse_sweep(&s, options + (reduces(&own) ? 0 : REDUCTION_OPTIONS),
                        timed.has_sizes ? "--min-bytes 1K --max-bytes 16M --csv" : "--seconds 1", &helped));
    ptk_status status = helped ? PTK_OK : open_session(&s.session);
    if (status == PTK_OK && !helped)
        status = run_collective(&s, &own);
    close_session(&s.session);
    free(own.counts);
    return status;
}

ptk_status time_collectives(context *c, int64_t max_bytes, double seconds, json_t **rows)
{
    enum { GROWTH = 64 };
    static const struct {
        const char *name;
        ptk_operation_kind kind;
    } KINDS[] = {{"allreduce", PTK_ALLREDUCE},
                 {"reduce_scatter", PTK_REDUCE_SCATTER},
                 {"allgather", PTK_ALLGATHER},
                 {"broadcast", PTK_BROADCAST},
                 {"alltoall", PTK_ALLTOALL}};
    ptk_status status = PTK_OK;
    for (int k = 0; k < PTK_COUNT(KINDS) && status == PTK_OK; k++) {
        collective own = {.kind = KINDS[k].kind};
        const subject timed = {KINDS[k].name, .has_sizes = true, .has_algorithm = true, .plan = plan, .expect = expect};
        sweep s = {.session.c = c,
                   .subject = &timed,
                   .details = &own,
                   .max_bytes = max_bytes,
                   .capacity = max_bytes,
                   .min_bytes = max_bytes > GROWTH * GROWTH ? max_bytes / (GROWTH * GROWTH) : max_bytes,
                   .seconds = seconds,
                   .type = PTK_FLOAT32,
                   .growth = GROWTH,
                   .rows = rows};
        status = open_session_in_job(&s.session);
        if (status == PTK_OK)
            status = run_collective(&s, &own);
        close_session(&s.session);
        free(own.counts);
    }
    return status;
}

ptk_status bench_allreduce(context *c)
{
    return bench_collective(c, "allreduce", PTK_ALLREDUCE);
}

ptk_status bench_reduce_scatter(context *c)
{
    return bench_collective(c, "reduce_scatter", PTK_REDUCE_SCATTER);
}

ptk_status bench_allgather(context *c)
{
    return bench_collective(c, "allgather", PTK_ALLGATHER);
}

ptk_status bench_broadcast(context *c)
{
    return bench_collective(c, "bcast", PTK_BROADCAST);
}

ptk_status bench_alltoall(context *c)
{
    return bench_collective(c, "alltoall", PTK_ALLTOALL);
}

ptk_status bench_barrier(context *c)
{
    return bench_collective(c, "barrier", PTK_BARRIER);
}
