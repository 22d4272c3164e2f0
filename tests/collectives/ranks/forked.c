#include "ranks/forked.h"

#include "support/leaks.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CARD_BYTES = 1 << 16 };

typedef struct notice_board {
    atomic_int arrivals;
    char cards[MAX_TEST_RANKS][CARD_BYTES];
} notice_board;

typedef struct board_user {
    notice_board *board;
    int rank, size, meetings;
} board_user;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return TEST_ASAN_OPTIONS;
}

__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return TEST_LEAK_SUPPRESSIONS;
}
#endif

#ifdef __SANITIZE_THREAD__
const char *__tsan_default_suppressions(void);

/* At exit UCX destroys the lock of its table of handlers without stopping its own thread, which still runs if a failure
 * has left a worker behind. Partikern itself destroys no such lock. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void)
{
    return "race_top:pthread_rwlock_destroy\n";
}
#endif

static void meet(board_user *user)
{
    user->meetings++;
    atomic_fetch_add(&user->board->arrivals, 1);
    while (atomic_load(&user->board->arrivals) < user->meetings * user->size)
        test_sleep(0.001);
}

static int gather_on_board(void *context, const void *mine, void *all, size_t bytes)
{
    board_user *user = context;
    if (bytes > CARD_BYTES)
        return 1;
    memcpy(user->board->cards[user->rank], mine, bytes);
    meet(user);
    for (int rank = 0; rank < user->size; rank++)
        memcpy((char *)all + (size_t)rank * bytes, user->board->cards[rank], bytes);
    meet(user);
    return 0;
}

_Noreturn static void be_rank(board_user user, rank_body body, const void *argument)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body((ptk_comm_options){.struct_size = sizeof(ptk_comm_options),
                            .allgather = gather_on_board,
                            .allgather_context = &user,
                            .rank = user.rank,
                            .size = user.size},
         argument);
    exit(0); /* which lets the sanitizers have their say */
}

_Noreturn static void be_launcher(int size, rank_body body, const void *argument)
{
    notice_board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(board != MAP_FAILED);
    for (int rank = 0; rank < size; rank++) {
        const pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            be_rank((board_user){board, rank, size, 0}, body, argument);
    }
    int status = 0, worst = 0;
    while (wait(&status) > 0) {
        const int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (outcome != 0 && outcome != 128 + SIGKILL)
            _exit(outcome);
        worst = outcome ? outcome : worst;
    }
    _exit(worst);
}

void start_forked_ranks(test_job *job, int size, const char *environment, rank_body body, const void *argument)
{
    assert_in_range(size, 1, MAX_TEST_RANKS);
    if (job_fork(job, test_text("%d forked ranks", size), environment))
        be_launcher(size, body, argument);
}

void run_forked_ranks(int size, const char *environment, rank_body body, const void *argument)
{
    test_job job;
    start_forked_ranks(&job, size, environment, body, argument);
    job_finish(&job);
}
