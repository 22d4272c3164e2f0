#include "launch_testing.h"

#include "support/testing.h"

#include <pthread.h>
#include <string.h>

enum { SIZE = 3 };

typedef struct member {
    pthread_t thread, caller;
    const void *part;
    int rank, calls;
    ptk_status status;
} member;

static member members[SIZE];
static pthread_barrier_t barrier;

static int gather_threads(void *context, const void *mine, void *all, size_t bytes)
{
    member *self = context;
    self->part = mine;
    self->caller = pthread_self();
    self->calls++;
    pthread_barrier_wait(&barrier);
    for (size_t rank = 0; rank < SIZE; rank++)
        memcpy((char *)all + rank * bytes, members[rank].part, bytes);
    pthread_barrier_wait(&barrier);
    return 0;
}

static ptk_status start_up(ptk_allgather_function allgather, void *context, int rank, int size)
{
    const ptk_comm_options options = {.struct_size = sizeof options,
                                      .allgather = allgather,
                                      .allgather_context = context,
                                      .rank = rank,
                                      .size = size};
    ptk_launcher *launcher;
    PTK_TRY(ptk_launcher_open(&options, true, 60, &launcher));
    const bool is_placed = strcmp(launcher->name, "embedded") == 0 && launcher->rank == rank && launcher->size == size;
    const ptk_status status = is_placed ? test_exchange_cards(launcher, 60) : ptk_fail(PTK_ERR_INPUT, "misplaced");
    launcher->close(launcher, status != PTK_OK, 60);
    return status;
}

static void *run_member(void *context)
{
    member *self = context;
    self->status = start_up(gather_threads, self, self->rank, SIZE);
    return NULL;
}

static void uneven_cards_take_two_calls_on_the_callers_thread(void **state)
{
    (void)state;
    test_set_launcher_variables("PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=8");
    pthread_barrier_init(&barrier, NULL, SIZE);
    for (int rank = 0; rank < SIZE; rank++) {
        members[rank].rank = rank;
        assert_int_equal(pthread_create(&members[rank].thread, NULL, run_member, &members[rank]), 0);
    }
    for (int rank = 0; rank < SIZE; rank++) {
        pthread_join(members[rank].thread, NULL);
        assert_int_equal(members[rank].status, PTK_OK);
        assert_int_equal(members[rank].calls, 2);
        assert_true(pthread_equal(members[rank].caller, members[rank].thread));
    }
    pthread_barrier_destroy(&barrier);
}

static int fill(void *byte, const void *mine, void *all, size_t bytes)
{
    (void)mine;
    if (!byte)
        return 17;
    memset(all, *(int *)byte, SIZE * bytes);
    return 0;
}

static void a_place_outside_the_job_is_refused(void **state)
{
    (void)state;
    assert_fails(start_up(fill, NULL, 0, 0), PTK_ERR_ARGUMENT, "size is 0");
    assert_fails(start_up(fill, NULL, 0, 1 << 30), PTK_ERR_ARGUMENT, "size is 1073741824");
    assert_fails(start_up(fill, NULL, -1, SIZE), PTK_ERR_ARGUMENT, "rank is -1, expected 0 to 2");
    assert_fails(start_up(fill, NULL, SIZE, SIZE), PTK_ERR_ARGUMENT, "rank is 3, expected 0 to 2");
}

static void a_function_that_fails_or_gathers_nonsense_is_named(void **state)
{
    (void)state;
    assert_fails(start_up(fill, NULL, 1, SIZE), PTK_ERR_PEER, "allgather function returned 17");
    assert_fails(start_up(fill, &(int){0}, 1, SIZE), PTK_ERR_PEER, "rank order");
    assert_fails(start_up(fill, &(int){255}, 1, SIZE), PTK_ERR_PEER, "rank order");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uneven_cards_take_two_calls_on_the_callers_thread),
        cmocka_unit_test(a_place_outside_the_job_is_refused),
        cmocka_unit_test(a_function_that_fails_or_gathers_nonsense_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
