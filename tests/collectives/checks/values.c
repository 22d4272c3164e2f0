/* Sweeps over operations, types, algorithms and counts. What a sweep does not run through, it draws for each case. */
#include "checks/trial.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { ARENA_BYTES = 3 << 20, LARGE_BYTES = 1300000, TYPE_COUNT = PTK_BYTE + 1, REDUCTION_COUNT = PTK_MAXIMUM + 1 };

static const char *const algorithms[] = {"auto",           "doubling",  "halving", "ring",  "tree",
                                         "pipelined_tree", "hierarchy", "shared",  "native"};
static const ptk_operation_kind kinds[] = {PTK_ALLREDUCE, PTK_REDUCE_SCATTER, PTK_ALLGATHER, PTK_BROADCAST,
                                           PTK_ALLTOALL};

/* A count is `fixed + per_rank * size`. They lie round the ranks, vectors, blocks of 64, and chunks of 1 KiB. */
static const struct {
    int fixed, per_rank;
} counts[] = {{0, 0},   {1, 0},   {2, 0},    {-1, 1},  {0, 1},  {1, 1},   {7, 0},   {9, 0},
              {16, 0},  {17, 0},  {63, 0},   {64, 0},  {65, 0}, {129, 0}, {255, 0}, {256, 0},
              {257, 0}, {513, 0}, {1025, 0}, {-1, 64}, {1, 64}, {0, 256}, {1, 256}, {3001, 0}};

typedef struct sweep {
    /* The choices of the first `strata` cases differ in what `make` takes first. */
    uint64_t strata, cases;
    void (*make)(uint64_t choices, int size, ptk_random *random, trial *out);
    int in_flight;
    bool varies_chunks;
} sweep;

static int take(uint64_t *choices, int count)
{
    const int choice = (int)(*choices % (uint64_t)count);
    *choices /= (uint64_t)count;
    return choice;
}

static int draw(ptk_random *random, int count)
{
    return (int)ptk_random_below(random, (uint64_t)count);
}

static int64_t count_of(int choice, int size)
{
    return counts[choice].fixed + counts[choice].per_rank * size;
}

static bool reduces(ptk_operation_kind kind)
{
    return kind == PTK_ALLREDUCE || kind == PTK_REDUCE_SCATTER;
}

/* Bytes cannot be reduced, so their share goes to the commonest type. */
static ptk_type type_for(ptk_operation_kind kind, int choice)
{
    return reduces(kind) && choice == PTK_BYTE ? PTK_FLOAT32 : (ptk_type)choice;
}

static void make_small(uint64_t choices, int size, ptk_random *random, trial *out)
{
    (void)random;
    out->algorithm = algorithms[take(&choices, PTK_COUNT(algorithms))];
    out->what.kind = kinds[take(&choices, PTK_COUNT(kinds))];
    out->what.type = type_for(out->what.kind, take(&choices, TYPE_COUNT));
    out->what.reduction = (ptk_reduction)take(&choices, REDUCTION_COUNT);
    out->what.count = count_of(take(&choices, PTK_COUNT(counts)), size);
}

static void make_large(uint64_t choices, int size, ptk_random *random, trial *out)
{
    serial_case *c = &out->what;
    out->algorithm = algorithms[take(&choices, PTK_COUNT(algorithms))];
    c->kind = kinds[take(&choices, PTK_COUNT(kinds))];
    out->in_library_memory = (trial_ranks)take(&choices, TRIAL_RANKS_COUNT);
    c->type = type_for(c->kind, take(&choices, TYPE_COUNT));
    c->reduction = (ptk_reduction)draw(random, REDUCTION_COUNT);
    const int parts = c->kind == PTK_ALLREDUCE || c->kind == PTK_BROADCAST ? 1 : size;
    c->count = LARGE_BYTES / (int64_t)type_size(c->type) / parts + draw(random, 100);
}

static const char *const codecs[] = {"bf16", "fp16",
#if PTK_TEST_HAS_ZFP
                                     "zfp",  "zfp:4", "zfp:23", "zfp:32",
#endif
                                     "none"};
static const ptk_type compressible[] = {PTK_FLOAT32, PTK_BFLOAT16, PTK_FLOAT16};

static void make_compressed(uint64_t choices, int size, ptk_random *random, trial *out)
{
    /* A plain cast to fp16 would turn the last two into infinity and zero. */
    static const double scales[] = {1.0, 1e5, 1e-8};
    serial_case *c = &out->what;
    out->algorithm = algorithms[take(&choices, PTK_COUNT(algorithms))];
    c->compression = codecs[take(&choices, PTK_COUNT(codecs))];
    c->kind = kinds[take(&choices, 2)];
    c->type = compressible[take(&choices, PTK_COUNT(compressible))];
    c->count = count_of(take(&choices, PTK_COUNT(counts)), size);
    c->reduction = draw(random, 2) ? PTK_MEAN : PTK_SUM;
    c->scale = c->type == PTK_FLOAT16 ? 1.0 : scales[draw(random, PTK_COUNT(scales))];
    c->values = SERIAL_RANDOM;
}

static trial make_trial(const sweep *plan, uint64_t seed, uint64_t index, int size)
{
    ptk_random random = ptk_random_stream(seed, index);
    trial made = {0};
    made.what.seed = ptk_random_bits(&random);
    made.what.root = draw(&random, size);
    made.what.values = (serial_values)draw(&random, SERIAL_SPECIAL + 1);
    made.in_library_memory = (trial_ranks)draw(&random, TRIAL_RANKS_COUNT);
    made.in_place = (trial_ranks)draw(&random, TRIAL_RANKS_COUNT);
    const uint64_t stratum = ptk_permute(seed, plan->strata, index % plan->strata);
    const uint64_t rest = ptk_permute(ptk_mix(seed, stratum), plan->cases / plan->strata, index / plan->strata);
    plan->make(stratum + plan->strata * rest, size, &random, &made);
    if (!reduces(made.what.kind) || !type_is_float(made.what.type))
        made.what.values = SERIAL_EXACT;
    return made;
}

static void run_sweep(ptk_comm *comm, const sweep *plan, const char *argument)
{
    /* Each kind of job draws other cases, and the same ones every time. */
    const int size = ptk_comm_size(comm);
    const uint64_t seed = ptk_mix_text(ptk_mix_text((uint64_t)size, variable_text(comm, "launcher")),
                                       test_text("%s %s", variable_text(comm, "nodes"), argument));
    const int64_t total =
        strcmp(argument, "all") == 0 ? (int64_t)plan->cases : ptk_min(number_argument(argument), (int64_t)plan->cases);
    const char *const chunks[] = {variable_text(comm, "chunk_bytes"), "1024", "1024", "5000"};
    ptk_random random = ptk_random_stream(seed, plan->cases);
    trial_arena arena = open_arena(comm, ARENA_BYTES);
    for (int64_t done = 0; done < total; done += plan->in_flight) {
        trial trials[MAX_TRIALS_IN_FLIGHT];
        const int count = (int)ptk_min(plan->in_flight, total - done);
        for (int i = 0; i < count; i++)
            trials[i] = make_trial(plan, seed, (uint64_t)(done + i), size);
        if (plan->varies_chunks)
            assert_ok(ptk_comm_set(comm, "chunk_bytes", chunks[draw(&random, PTK_COUNT(chunks))]));
        run_trials(&arena, trials, count, (trial_mode)draw(&random, TRIAL_MODE_COUNT));
    }
    assert_ok(ptk_comm_set(comm, "chunk_bytes", chunks[0]));
    close_arena(&arena);
}

void check_small(ptk_comm *comm, const char *argument)
{
    const uint64_t strata = PTK_COUNT(algorithms) * PTK_COUNT(kinds) * TYPE_COUNT;
    const uint64_t cases = strata * REDUCTION_COUNT * PTK_COUNT(counts);
    run_sweep(comm, &(sweep){strata, cases, make_small, MAX_TRIALS_IN_FLIGHT, true}, argument);
}

void check_large(ptk_comm *comm, const char *argument)
{
    const uint64_t strata = PTK_COUNT(algorithms) * PTK_COUNT(kinds);
    run_sweep(comm, &(sweep){strata, strata * TRIAL_RANKS_COUNT * TYPE_COUNT, make_large, 1, false}, argument);
}

void check_compressed(ptk_comm *comm, const char *argument)
{
    const uint64_t strata = PTK_COUNT(algorithms) * PTK_COUNT(codecs);
    const uint64_t cases = strata * 2 * PTK_COUNT(compressible) * PTK_COUNT(counts);
    run_sweep(comm, &(sweep){strata, cases, make_compressed, MAX_TRIALS_IN_FLIGHT, true}, argument);
}

/* One message and two collectives, each with more bytes than an int holds. */
void check_huge(ptk_comm *comm, const char *algorithm)
{
    const int rank = ptk_comm_rank(comm);
    const int64_t bytes = (INT64_C(1) << 31) + 4100;
    serial_case c = {.kind = PTK_BROADCAST, .type = PTK_BYTE, .count = bytes, .size = ptk_comm_size(comm)};
    void *buffer = malloc((size_t)bytes);
    assert_non_null(buffer);
    serial_fill(&c, rank, buffer);
    for (int peer = 1; rank == 0 && peer < c.size; peer++)
        assert_ok(ptk_send(comm, buffer, bytes, PTK_BYTE, peer, 0));
    if (rank != 0)
        assert_ok(ptk_receive(comm, buffer, bytes, PTK_BYTE, 0, 0, NULL));
    serial_check(&c, rank, buffer, "as a message");

    const serial_case collectives[] = {
        {.kind = PTK_BROADCAST, .type = PTK_BYTE, .count = bytes, .seed = 1, .size = c.size, .root = c.size - 1},
        {.kind = PTK_ALLREDUCE, .type = PTK_FLOAT32, .count = bytes / 4, .seed = 2, .size = c.size},
    };
    for (int i = 0; i < PTK_COUNT(collectives); i++) {
        ptk_operation operation = serial_operation(&collectives[i]);
        operation.input = operation.output = buffer;
        operation.algorithm = algorithm;
        serial_fill(&collectives[i], rank, buffer);
        assert_ok(ptk_comm_run(comm, &operation));
        serial_check(&collectives[i], rank, buffer, algorithm);
    }
    free(buffer);
}
