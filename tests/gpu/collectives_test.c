/* Collectives and messages on device memory, through the public API. usage: test_gpu_collectives [ucx|nccl|faults]
 *
 * With no provider it runs one rank, which needs no library. On real GPUs, nccl needs three of them. */
#include "device_rank.h"

#include "base/random.h"
#include "collective_faults.h"

#include <string.h>

/* Vectors of up to SHORT_BYTES are reduced on the host. */
enum { SHORT_BYTES = 64 << 10, CHUNK_BYTES = 8 << 10, LONG_COUNT = 1 << 18 };

/* The first two lead to NCCL, and the others pass it by. */
static const char *const ALGORITHMS[] = {"auto", "native",         "doubling",  "halving", "ring",
                                         "tree", "pipelined_tree", "hierarchy", "shared"};
static const char *const CODECS[] = {
#if PTK_TEST_HAS_ZFP
    "zfp",
#endif
    "bf16", "fp16"};

static const char *provider = "auto";

static bool uses_nccl(void)
{
    return strcmp(provider, "nccl") == 0;
}

static bool reduces(ptk_operation_kind kind)
{
    return kind == PTK_ALLREDUCE || kind == PTK_REDUCE_SCATTER;
}

static int draw(ptk_random *random, int bound)
{
    return (int)ptk_random_below(random, (uint64_t)bound);
}

/* With every algorithm, each time either short or of several chunks; a full run takes both. */
static void try_algorithms(const device_rank *self, serial_case c, ptk_random *random)
{
    const int phase = draw(random, 2), algorithms = uses_nccl() && !test_is_full() ? 3 : PTK_COUNT(ALGORITHMS);
    for (int turn = 0; turn < algorithms * (test_is_full() ? 2 : 1); turn++) {
        const int parts = c.kind == PTK_REDUCE_SCATTER || c.kind == PTK_ALLGATHER ? self->size : 1;
        c.count = draw(random, 70) + ((turn + phase) % 2 ? SHORT_BYTES / (int64_t)type_size(c.type) / parts + 1 : 0);
        c.seed = ptk_random_bits(random);
        c.root = draw(random, self->size);
        if (reduces(c.kind) && type_is_float(c.type))
            c.values = c.compression ? SERIAL_RANDOM : (serial_values)draw(random, SERIAL_SPECIAL + 1);
        const trial plan = {.what = c,
                            .algorithm = ALGORITHMS[turn % algorithms],
                            .in_place = (trial_ranks)draw(random, TRIAL_RANKS_COUNT)};
        run_device_trial(self, &plan, (trial_mode)draw(random, TRIAL_MODE_COUNT));
    }
}

static void check_values(const device_rank *self)
{
    ptk_random random = ptk_random_stream((uint64_t)self->size, ptk_mix_text(0, provider));
    assert_ok(ptk_comm_set(self->comm, "chunk_bytes", test_text("%d", CHUNK_BYTES)));
    for (ptk_operation_kind kind = PTK_ALLREDUCE; kind <= PTK_ALLTOALL; kind++)
        for (ptk_type type = PTK_FLOAT32; type <= (reduces(kind) ? PTK_INT64 : PTK_BYTE); type++)
            for (ptk_reduction rule = PTK_SUM; rule <= (reduces(kind) ? PTK_MAXIMUM : PTK_SUM); rule++) {
                serial_case c = {.kind = kind, .type = type, .reduction = rule};
                try_algorithms(self, c, &random);
                const bool compresses = reduces(kind) && type <= PTK_FLOAT16 && rule <= PTK_MEAN;
                for (int codec = 0; compresses && codec < PTK_COUNT(CODECS); codec++) {
                    c.compression = CODECS[codec];
                    try_algorithms(self, c, &random);
                }
            }
    if (self->size > 1) {
        assert_true(variable_number(self->comm, "device_launches") > 0);
        assert_int_equal(variable_number(self->comm, "native_operations") > 0, uses_nccl());
    }
}

static void check_long_vectors(const device_rank *self)
{
    for (ptk_operation_kind kind = PTK_ALLREDUCE; kind <= PTK_ALLTOALL; kind++) {
        const int64_t count = LONG_COUNT / (kind == PTK_ALLREDUCE || kind == PTK_BROADCAST ? 1 : self->size) + 3;
        run_device_trial(self, &(trial){.what = {.kind = kind, .count = count}, .algorithm = "auto"}, NON_BLOCKING);
    }
}

/* Round the ring. The two ends need not agree on where their memory is, and a receive may have room to spare. */
static void pass_message(const device_rank *self, int64_t count, bool from_device, bool to_device)
{
    enum { ROOM = 50000, SPARE = 300, POISON = 0x5a5a5a5a };
    static int32_t host[2][ROOM];
    const int sender = neighbour(self->comm, -1);
    for (int i = 0; i < ROOM; i++) {
        host[0][i] = self->rank * ROOM + i;
        host[1][i] = POISON;
    }
    const ptk_view twin = {self->twin, 0};
    assert_ok(ptk_upload(self->queue, twin, host, sizeof host));
    ptk_message received;
    ptk_operation send =
        message_operation(PTK_SEND, from_device ? self->address : (char *)host[0], count, neighbour(self->comm, 1), 7);
    ptk_operation receive = message_operation(PTK_RECEIVE, to_device ? self->address + sizeof host[0] : (char *)host[1],
                                              count + SPARE, PTK_ANY_RANK, 7);
    send.on_device = from_device;
    receive.on_device = to_device;
    receive.received = &received;
    ptk_request *request;
    assert_ok(ptk_comm_start(self->comm, &receive, &request));
    assert_ok(ptk_comm_run(self->comm, &send));
    assert_ok(ptk_request_wait(request));
    ptk_request_destroy(request);
    assert_true(received.peer == sender && received.count == count);
    if (to_device)
        assert_ok(ptk_download(self->queue, host, twin, sizeof host));
    for (int i = 0; i < ROOM; i++)
        assert_int_equal(host[1][i], i < count ? sender * ROOM + i : POISON);
}

static void check_device_messages(const device_rank *self)
{
    static const int64_t COUNTS[] = {0, 1, 3 * CHUNK_BYTES / 4 + 1, 40001};
    assert_ok(ptk_comm_set(self->comm, "chunk_bytes", test_text("%d", CHUNK_BYTES)));
    for (int c = 0; c < PTK_COUNT(COUNTS); c++)
        for (int ends = 1; ends <= 3; ends++)
            pass_message(self, COUNTS[c], ends & 1, ends & 2);
}

typedef struct path {
    int copies, launches, native;
} path;

static path path_of(const device_rank *self, ptk_type type, ptk_reduction reduction, int64_t count)
{
    static const char *const COUNTERS[] = {"device_copies", "device_launches", "native_operations"};
    ptk_operation operation = device_allreduce(self, type, count);
    operation.reduction = reduction;
    for (int c = 0; c < PTK_COUNT(COUNTERS); c++)
        assert_ok(ptk_comm_set(self->comm, COUNTERS[c], "0"));
    assert_ok(ptk_comm_run(self->comm, &operation));
    return (path){(int)variable_number(self->comm, COUNTERS[0]), (int)variable_number(self->comm, COUNTERS[1]),
                  (int)variable_number(self->comm, COUNTERS[2])};
}

#define assert_path(got, want_copies, want_launches, want_native) \
    do {                                                          \
        const path got_ = (got);                                  \
        assert_int_equal(got_.copies, want_copies);               \
        assert_int_equal(got_.launches, want_launches);           \
        assert_int_equal(got_.native, want_native);               \
    } while (0)

static void check_device_paths(const device_rank *self)
{
    if (uses_nccl()) {
        assert_contains(variable_text(self->comm, "device_provider"), "CCL");
        assert_path(path_of(self, PTK_FLOAT32, PTK_SUM, LONG_COUNT), 0, 0, 1);
        assert_string_equal(variable_text(self->comm, "last_algorithm"), "native");
        assert_path(path_of(self, PTK_FLOAT32, PTK_MEAN, LONG_COUNT), 0, 1, 1);
    } else {
        assert_path(path_of(self, PTK_FLOAT32, PTK_SUM, 4), 2, 0, 0);
        assert_path(path_of(self, PTK_BFLOAT16, PTK_MEAN, 4), 2, 0, 0);
    }
    /* NCCL's maximum would drop a NaN. */
    const path staged = path_of(self, PTK_FLOAT32, PTK_MAXIMUM, LONG_COUNT);
    assert_true(staged.copies >= 2 && staged.native == 0);
    assert_true(staged.launches > 0 || self->size > 2); /* a third rank may leave its share to the others */
    assert_int_equal(path_of(self, PTK_BFLOAT16, PTK_SUM, LONG_COUNT).native, 0); /* it would round at each step */
}

static void check_subgroup(const device_rank *self)
{
    device_rank part = *self;
    assert_ok(ptk_comm_split(self->comm, self->rank % 2, -self->rank, &part.comm));
    part.rank = ptk_comm_rank(part.comm);
    part.size = ptk_comm_size(part.comm);
    check_long_vectors(&part);
    check_long_vectors(self);
    ptk_comm_destroy(part.comm);
}

typedef struct device_case {
    void (*check)(const device_rank *self);
    int size;
    const char *settings;
} device_case;

static void be_rank(ptk_comm_options options, const void *argument)
{
    const device_case *c = argument;
    device_rank self;
    assert_ok(join_with_device(&self, options, test_text("timeout=60,provider=%s%s", provider, c->settings)));
    c->check(&self);
    leave_with_device(&self);
}

static void run_case(void **state)
{
    const device_case *c = *state;
    run_forked_ranks(c->size, DEVICE_RANK_ENVIRONMENT, be_rank, c);
}

#define CASE(check, size, settings) \
    ((struct CMUnitTest){#check " on " #size settings, run_case, NULL, NULL, &(device_case){check, size, settings}})

int main(int argc, char **argv)
{
    const struct CMUnitTest alone[] = {
        CASE(check_values, 1, ""),
        CASE(check_long_vectors, 1, ""),
        CASE(check_device_messages, 1, ""),
    };
    const struct CMUnitTest together[] = {
        CASE(check_values, 1, ""),
        CASE(check_values, 2, ""),
        CASE(check_values, 3, ",node_size=2"),
        CASE(check_long_vectors, 2, ",shared_memory=no"),
        CASE(check_subgroup, 3, ""),
        CASE(check_device_messages, 2, ""),
        CASE(check_device_messages, 3, ",node_size=2"),
        CASE(check_device_paths, 2, ""),
        CASE(check_device_paths, 3, ""),
    };
    if (argc < 2)
        return cmocka_run_group_tests(alone, NULL, NULL);
    if (strcmp(argv[1], "faults") == 0)
        return run_collective_faults();
    provider = argv[1];
    return cmocka_run_group_tests(together, NULL, NULL);
}
