/* Start-up through PMIx. The macros of its header call functions that differ between versions, so none is used. */
#include "collectives/launch/protocols.h"

#include "base/clock.h"
#include "base/library.h"
#include "base/memory.h"
#include "collectives/launch/cards.h"
#include "collectives/launch/guard.h"
#include "collectives/launch/membership.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <pmix.h>

#define FUNCTIONS(X) \
    X(PMIx_Init)     \
    X(PMIx_Initialized) X(PMIx_Finalize) X(PMIx_Put) X(PMIx_Commit) X(PMIx_Fence) X(PMIx_Get) X(PMIx_Error_string)

static struct {
    FUNCTIONS(PTK_FUNCTION_MEMBER)
} pmix;

/* Calls that were given up may still use it, so after a failure of PMIx it stays as it is. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    ptk_membership membership;
    ptk_cards mine;
    size_t bytes;
    pmix_proc_t self;
    int size;
    int references; /* calls of PMIx_Init to undo */
    int round;      /* servers keep the values of earlier exchanges */
    atomic_int sought;
    pmix_key_t key;
    bool is_loaded, is_connected, is_broken;
} client;

ptk_status ptk_pmix_load(void)
{
#define SYMBOL(name) PTK_FUNCTION_SYMBOL(pmix, name)
    const ptk_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    pthread_mutex_lock(&lock);
    const ptk_status status =
        client.is_loaded ? PTK_OK : ptk_load_library((const char *[]){"libpmix.so.2", NULL}, symbols);
    client.is_loaded = status == PTK_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

/* Each call has a thread of its own, so one that is stuck holds up no other. */
static ptk_status run(const char *what, ptk_status (*call)(void *), ptk_cards *cards, double seconds)
{
    ptk_guard *guard;
    PTK_TRY(ptk_guard_create(&guard));
    const ptk_status status = ptk_guard_run(guard, what, call, cards, cards ? sizeof *cards : 0, seconds);
    ptk_guard_destroy(guard);
    return status;
}

static ptk_status check(const char *call, pmix_status_t result)
{
    if (result == PMIX_SUCCESS)
        return PTK_OK;
    return ptk_fail(PTK_ERR_PEER, "%s failed with %s. See the launcher's output for a task that died", call,
                    pmix.PMIx_Error_string(result));
}

static ptk_status get(pmix_rank_t rank, const pmix_key_t key, pmix_value_t **value)
{
    pmix_proc_t owner = client.self;
    owner.rank = rank;
    return check("PMIx_Get", pmix.PMIx_Get(&owner, key, NULL, 0, value));
}

static ptk_status get_card(int rank, ptk_cards *all)
{
    pmix_value_t *value;
    PTK_TRY(get((pmix_rank_t)rank, client.key, &value));
    ptk_status status = check("PMIx_Get", value->type == PMIX_BYTE_OBJECT ? PMIX_SUCCESS : PMIX_ERR_TYPE_MISMATCH);
    if (status == PTK_OK) {
        if (all)
            status = ptk_cards_put(all, client.size, rank, value->data.bo.bytes, value->data.bo.size - 1);
        free(value->data.bo.bytes);
    }
    free(value);
    return status;
}

static ptk_status initialise(void *unused)
{
    (void)unused;
    const pmix_status_t result = pmix.PMIx_Init(&client.self, NULL, 0);
    if (result != PMIX_SUCCESS)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "PMIX_RANK is set, but PMIx_Init failed with %s. Put the launcher's libpmix.so.2 in "
                        "LD_LIBRARY_PATH, or try `srun --mpi=pmi2` or PTK_PROVIDER=mpi",
                        pmix.PMIx_Error_string(result));
    client.references++;
    pmix_value_t *value;
    PTK_TRY(get(PMIX_RANK_WILDCARD, (pmix_key_t){PMIX_JOB_SIZE}, &value));
    client.size = (int)value->data.uint32;
    free(value);
    return PTK_OK;
}

static ptk_status fence(void *unused)
{
    (void)unused;
    /* With the zero that follows it, since PMIx drops an empty value. */
    pmix_value_t card = {.type = PMIX_BYTE_OBJECT, .data.bo = {client.mine.data, client.bytes + 1}};
    const pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    PTK_TRY(check("PMIx_Put", pmix.PMIx_Put(PMIX_GLOBAL, client.key, &card)));
    PTK_TRY(check("PMIx_Commit", pmix.PMIx_Commit()));
    return check("PMIx_Fence", pmix.PMIx_Fence(NULL, 0, &collect, 1));
}

/* With no place for them it only seeks. */
static ptk_status get_cards(void *all)
{
    ptk_status status = PTK_OK;
    for (int rank = 0; rank < client.size && status == PTK_OK; rank++) {
        client.sought = rank;
        status = get_card(rank, all);
    }
    if (status != PTK_OK && all)
        ptk_cards_clear(all);
    return status;
}

/* PMIx waits for a card that has not been put, so the search stops at the first rank that is missing. One that is
 * still moving after half of the time has only met a large job. */
static void name_missing_rank(double seconds)
{
    char reason[PTK_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", ptk_error_message());
    int missing = -1;
    client.sought = -1;
    if (run("PMIx_Get", get_cards, NULL, seconds / 2) != PTK_OK) {
        missing = client.sought;
        nanosleep((struct timespec[]){ptk_timespec(seconds / 2)}, NULL);
    }
    if (missing >= 0 && missing == client.sought && missing != (int)client.self.rank)
        ptk_set_message("rank %d did not join: %s", missing, reason);
    else
        ptk_set_message("%s", reason);
}

static ptk_status swap_cards(const void *mine, size_t bytes, double seconds, ptk_cards *all)
{
    const char *what = "PMIx: the fence at start-up";
    const double deadline = ptk_seconds() + seconds, search_seconds = fmin(1, seconds / 4);
    snprintf(client.key, sizeof client.key, "partikern.card.%d", ++client.round);
    client.bytes = bytes;
    PTK_TRY(ptk_cards_put(&client.mine, 1, 0, mine, bytes));
    const ptk_status status = run(what, fence, NULL, seconds - search_seconds);
    if (status == PTK_ERR_PEER) {
        if (ptk_seconds() >= deadline - search_seconds)
            (void)ptk_fail_late(what, seconds);
        name_missing_rank(search_seconds);
    }
    PTK_TRY(status);
    ptk_cards_clear(&client.mine);
    return run("PMIx_Get", get_cards, all, deadline - ptk_seconds());
}

static ptk_status finalise(void *unused)
{
    (void)unused;
    for (; client.references > 0 && pmix.PMIx_Initialized(); client.references--)
        pmix.PMIx_Finalize(NULL, 0);
    return PTK_OK;
}

/* Not before exit, since servers lose fences when a task connects a second time. */
static void leave(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (!client.is_broken && ptk_may_leave(&client.membership))
        run("PMIx_Finalize", finalise, NULL, client.membership.seconds);
    pthread_mutex_unlock(&lock);
}

static ptk_status connect_client(double seconds)
{
    if (client.is_broken)
        return ptk_fail(PTK_ERR_PEER, "PMIx: an earlier start-up of this process failed. Start the job again");
    if (client.is_connected)
        return PTK_OK;
    const ptk_status status = run("PMIx_Init", initialise, NULL, seconds);
    client.is_broken = status != PTK_OK;
    client.is_connected = status == PTK_OK;
    if (client.is_connected)
        atexit(leave);
    return status;
}

static ptk_status exchange(ptk_launcher *self, const void *mine, size_t bytes, double seconds, ptk_cards *all)
{
    (void)self;
    *all = (ptk_cards){0};
    pthread_mutex_lock(&lock);
    ptk_status status = connect_client(seconds);
    if (status == PTK_OK)
        status = swap_cards(mine, bytes, seconds, all);
    client.is_broken = status != PTK_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static void close_pmix(ptk_launcher *self, bool failed, double seconds)
{
    pthread_mutex_lock(&lock);
    ptk_membership_close(&client.membership, failed, seconds);
    pthread_mutex_unlock(&lock);
    free(self);
}

bool ptk_pmix_is_connected(void)
{
    pthread_mutex_lock(&lock);
    const bool is_connected = client.is_connected;
    pthread_mutex_unlock(&lock);
    return is_connected;
}

ptk_status ptk_pmix_open(double seconds, ptk_launcher **out)
{
    ptk_launcher *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    pthread_mutex_lock(&lock);
    const ptk_status status = connect_client(seconds);
    if (status == PTK_OK) {
        ptk_membership_open(&client.membership);
        *self = (ptk_launcher){"PMIx", (int)client.self.rank, client.size, exchange, close_pmix};
        *out = self;
    } else {
        free(self);
    }
    pthread_mutex_unlock(&lock);
    return status;
}
