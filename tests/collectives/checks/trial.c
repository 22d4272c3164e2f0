#include "checks/trial.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 128, POISON = 0xa5 };

trial_arena open_arena(ptk_comm *comm, size_t bytes)
{
    void *memory = NULL;
    if (bytes > 0)
        assert_ok(ptk_comm_allocate(comm, bytes, &memory));
    return (trial_arena){comm, memory, bytes, 0};
}

void close_arena(trial_arena *arena)
{
    ptk_comm_free(arena->comm, arena->memory);
}

static size_t padded(size_t bytes)
{
    return (size_t)ptk_round_up((int64_t)bytes, 64) + GUARD_BYTES;
}

static bool applies(trial_ranks ranks, uint64_t coin)
{
    return ranks == ON_ALL_RANKS || (ranks == ON_SOME_RANKS && coin % 2 == 1);
}

static void take_block(trial_arena *arena, staged_trial *staged, bool in_library_memory)
{
    staged->owns_block = !in_library_memory;
    if (in_library_memory) {
        assert_true(arena->used + staged->block_bytes <= arena->size);
        staged->block = arena->memory + arena->used;
        arena->used += staged->block_bytes;
    } else {
        staged->block = aligned_alloc(64, staged->block_bytes);
    }
    staged->original = malloc(staged->block_bytes);
    assert_true(staged->block && staged->original);
}

static void set_counts(staged_trial *staged)
{
    const serial_case *c = &staged->plan.what;
    staged->counts = calloc(2 * (size_t)c->size, sizeof *staged->counts);
    assert_non_null(staged->counts);
    for (int peer = 0; peer < c->size; peer++) {
        staged->counts[peer] = serial_pair_count(c, staged->rank, peer);
        staged->counts[c->size + peer] = serial_pair_count(c, peer, staged->rank);
    }
    staged->operation.input_counts = staged->counts;
    staged->operation.output_counts = staged->counts + c->size;
}

static void fill(staged_trial *staged)
{
    const ptk_operation *operation = &staged->operation;
    memset(staged->block, POISON, staged->block_bytes);
    serial_fill(&staged->plan.what, staged->rank,
                operation->kind == PTK_BROADCAST ? operation->output : (void *)operation->input);
    memcpy(staged->original, staged->block, staged->block_bytes);
}

void stage_trial(trial_arena *arena, const trial *plan, staged_trial *out)
{
    const int rank = ptk_comm_rank(arena->comm);
    *out = (staged_trial){.plan = *plan, .operation = serial_operation(&plan->what), .rank = rank};
    serial_case *c = &out->plan.what;
    c->size = ptk_comm_size(arena->comm);
    ptk_random own = ptk_random_stream(c->seed, (uint64_t)rank);
    out->is_in_place =
        applies(plan->in_place, ptk_random_bits(&own)) && c->kind != PTK_BROADCAST && c->kind != PTK_ALLTOALL;

    /* Buffers are aligned only to their elements, and differently on each rank. */
    const size_t size = type_size(c->type), input_bytes = (size_t)serial_input_count(c, rank) * size;
    size_t input = GUARD_BYTES + ptk_random_below(&own, 4) * size;
    size_t output = padded(input + input_bytes) + ptk_random_below(&own, 4) * size;
    out->output_bytes = (size_t)serial_output_count(c, rank) * size;
    out->block_bytes = padded(output + out->output_bytes);
    if (out->is_in_place && c->kind == PTK_REDUCE_SCATTER)
        output = input + (size_t)rank * out->output_bytes;
    else if (out->is_in_place)
        input = output + (c->kind == PTK_ALLGATHER ? (size_t)rank * input_bytes : 0);

    take_block(arena, out, applies(plan->in_library_memory, ptk_random_bits(&own)));
    out->operation.input = c->kind == PTK_BROADCAST ? NULL : out->block + input;
    out->operation.output = out->block + output;
    out->operation.algorithm = plan->algorithm;
    if (c->kind == PTK_ALLTOALL)
        set_counts(out);
    fill(out);
}

void verify_trial(const staged_trial *staged, const char *how)
{
    static const char *const ranks[] = {"no rank", "all ranks", "some ranks"};
    const trial *plan = &staged->plan;
    char text[256];
    snprintf(text, sizeof text, "%s, algorithm %s, library memory on %s, in place on %s", how,
             plan->algorithm ? plan->algorithm : "as set", ranks[plan->in_library_memory], ranks[plan->in_place]);
    serial_check(&plan->what, staged->rank, staged->operation.output, text);
    const size_t start = (size_t)((char *)staged->operation.output - staged->block), end = start + staged->output_bytes;
    if (memcmp(staged->block, staged->original, start) != 0 ||
        memcmp(staged->block + end, staged->original + end, staged->block_bytes - end) != 0)
        test_fail("%s, %s: rank %d was written outside its output", serial_describe(&plan->what), text, staged->rank);
}

void release_trial(staged_trial *staged)
{
    if (staged->owns_block)
        free(staged->block);
    free(staged->original);
    free(staged->counts);
}

static void require_ok(ptk_status status, const staged_trial *staged)
{
    if (status != PTK_OK)
        test_fail("%s, algorithm %s: %s", serial_describe(&staged->plan.what),
                  staged->plan.algorithm ? staged->plan.algorithm : "as set", ptk_error_message());
}

void run_plain_trial(ptk_comm *comm, ptk_operation_kind kind, int64_t count, const char *algorithm)
{
    trial_arena arena = open_arena(comm, 0);
    staged_trial staged;
    stage_trial(&arena, &(trial){.what = {.kind = kind, .count = count, .seed = 1}, .algorithm = algorithm}, &staged);
    require_ok(ptk_comm_run(comm, &staged.operation), &staged);
    verify_trial(&staged, "blocking");
    release_trial(&staged);
}

static uint64_t digest_of(const staged_trial *staged)
{
    uint64_t digest = 0;
    for (size_t done = 0; done < staged->output_bytes; done += sizeof digest) {
        uint64_t word = 0;
        const char *next = (const char *)staged->operation.output + done;
        if (staged->output_bytes - done >= sizeof word)
            memcpy(&word, next, sizeof word);
        else
            memcpy(&word, next, staged->output_bytes - done);
        digest = (digest << 7 | digest >> 57) * 0x9e3779b97f4a7c15u + word;
    }
    return digest;
}

static void prepare(ptk_comm *comm, staged_trial *staged, ptk_request **out)
{
    char algorithm[32] = "";
    ptk_operation operation = staged->operation;
    if (operation.algorithm) {
        snprintf(algorithm, sizeof algorithm, "%s", operation.algorithm);
        operation.algorithm = algorithm;
    }
    require_ok(ptk_comm_prepare(comm, &operation, out), staged);
    /* The request must have its own copies. */
    explicit_bzero(algorithm, sizeof algorithm);
    if (staged->counts)
        memset(staged->counts, POISON, 2 * (size_t)ptk_comm_size(comm) * sizeof *staged->counts);
}

static void run_once(ptk_comm *comm, staged_trial *staged, ptk_request **requests, int count, trial_mode mode)
{
    static const char *const modes[] = {"blocking", "non-blocking", "persistent"};
    for (int i = 0; i < count; i++) {
        if (mode == BLOCKING)
            require_ok(ptk_comm_run(comm, &staged[i].operation), &staged[i]);
        else if (mode == NON_BLOCKING)
            require_ok(ptk_comm_start(comm, &staged[i].operation, &requests[i]), &staged[i]);
        else
            require_ok(ptk_request_start(requests[i]), &staged[i]);
    }
    for (int turn = 0; turn < count; turn++) {
        const int i = (turn + ptk_comm_rank(comm)) % count;
        if (mode != BLOCKING)
            require_ok(ptk_request_wait(requests[i]), &staged[i]);
        if (mode == NON_BLOCKING)
            ptk_request_destroy(requests[i]);
        verify_trial(&staged[i], modes[mode]);
    }
}

static void check_replicas(ptk_comm *comm, const staged_trial *staged, const uint64_t *digests, int count)
{
    uint64_t highest[MAX_TRIALS_IN_FLIGHT];
    assert_ok(ptk_allreduce(comm, digests, highest, count, PTK_INT64, PTK_MAXIMUM));
    for (int i = 0; i < count; i++)
        if (staged[i].operation.kind == PTK_ALLREDUCE && digests[i] != highest[i])
            test_fail("%s, algorithm %s: the ranks have different bits", serial_describe(&staged[i].plan.what),
                      staged[i].plan.algorithm);
}

void run_trials(trial_arena *arena, const trial *trials, int count, trial_mode mode)
{
    staged_trial staged[MAX_TRIALS_IN_FLIGHT];
    ptk_request *requests[MAX_TRIALS_IN_FLIGHT] = {0};
    uint64_t digests[MAX_TRIALS_IN_FLIGHT] = {0};
    bool is_rounded = false;
    assert_in_range(count, 1, MAX_TRIALS_IN_FLIGHT);
    for (int i = 0; i < count; i++) {
        stage_trial(arena, &trials[i], &staged[i]);
        if (mode == PERSISTENT)
            prepare(arena->comm, &staged[i], &requests[i]);
        is_rounded |= trials[i].what.values == SERIAL_RANDOM;
    }
    run_once(arena->comm, staged, requests, count, mode);
    for (int i = 0; i < count; i++)
        digests[i] = digest_of(&staged[i]);
    check_replicas(arena->comm, staged, digests, count);

    if (is_rounded || mode == PERSISTENT) {
        for (int i = 0; i < count; i++) {
            /* Where the bits are known anyway, new inputs show that a request keeps none of the old. */
            if (trials[i].what.values != SERIAL_RANDOM && trials[i].what.kind != PTK_ALLTOALL)
                staged[i].plan.what.seed++;
            fill(&staged[i]);
        }
        run_once(arena->comm, staged, requests, count, mode);
    }
    for (int i = 0; i < count; i++) {
        if (trials[i].what.values == SERIAL_RANDOM && digest_of(&staged[i]) != digests[i])
            test_fail("%s, algorithm %s: a second run gave other bits", serial_describe(&staged[i].plan.what),
                      trials[i].algorithm);
        if (mode == PERSISTENT)
            ptk_request_destroy(requests[i]);
        release_trial(&staged[i]);
    }
    arena->used = 0;
}
