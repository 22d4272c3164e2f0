/* Start-up through PMI-1, which Hydra and `srun --mpi=pmi2` serve.
 * A card travels as hexadecimal text, after its length, in as many values as the server's limit asks for. */
#include "collectives/launch/protocols.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "collectives/launch/cards.h"
#include "collectives/launch/environment.h"
#include "collectives/launch/membership.h"
#include "collectives/launch/pmi1_wire.h"
#include "collectives/mpi/provider.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { STORE_NAME_SIZE = 257, MAX_VALUE_LENGTH = 640, LENGTH_DIGITS = 8 }; /* a put then fits a line */

static const char digits[] = "0123456789abcdef";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    ptk_pmi1_wire wire;
    ptk_membership membership;
    int value_length;
    int round; /* a key can be put only once */
    char store[STORE_NAME_SIZE];
} client;

static ptk_status check_socket(void)
{
    if (ptk_pmi_socket == PTK_PMI_BROKEN)
        return ptk_fail(PTK_ERR_PEER, "PMI-1: an earlier start-up of this process failed. Start the job again");
    if (ptk_mpi_stage_now() != PTK_MPI_UNSTARTED)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "PMI-1: MPI has taken over the connection to the launcher. Keep "
                                             "the first communicator until the last one has been created");
    return PTK_OK;
}

static ptk_status put_card(int rank, const unsigned char *card, size_t bytes)
{
    const size_t length = LENGTH_DIGITS + 2 * bytes;
    char *text;
    PTK_TRY(PTK_ALLOCATE(text, length + 1));
    snprintf(text, length + 1, "%0*x", LENGTH_DIGITS, (unsigned)bytes);
    for (size_t i = 0; i < 2 * bytes; i++)
        text[LENGTH_DIGITS + i] = digits[i % 2 ? card[i / 2] % 16 : card[i / 2] / 16];
    ptk_status status = PTK_OK;
    for (size_t at = 0; at < length && status == PTK_OK; at += (size_t)client.value_length)
        status = ptk_pmi1_ask(&client.wire, "put_result", "cmd=put kvsname=%s key=ptk%d-%d-%zu value=%.*s",
                              client.store, client.round, rank, at, client.value_length, text + at);
    free(text);
    return status;
}

static ptk_status get_value(int rank, size_t at, char value[MAX_VALUE_LENGTH + 1])
{
    PTK_TRY(ptk_pmi1_ask(&client.wire, "get_result", "cmd=get kvsname=%s key=ptk%d-%d-%zu", client.store, client.round,
                         rank, at));
    PTK_TRY(ptk_pmi1_field(&client.wire, "value", value, MAX_VALUE_LENGTH + 1));
    return value[strspn(value, digits)] ? (ptk_pmi1_reject(&client.wire), PTK_ERR_PEER) : PTK_OK;
}

static size_t read_digits(const char *text, int count)
{
    size_t number = 0;
    for (int i = 0; i < count; i++)
        number = 16 * number + (size_t)(strchr(digits, text[i]) - digits);
    return number;
}

static ptk_status get_card(int rank, int size, ptk_cards *all)
{
    char first[MAX_VALUE_LENGTH + 1];
    PTK_TRY(get_value(rank, 0, first));
    const size_t bytes = strlen(first) < LENGTH_DIGITS ? SIZE_MAX : read_digits(first, LENGTH_DIGITS);
    if (bytes > PTK_MAX_CARD_BYTES)
        return ptk_pmi1_reject(&client.wire), PTK_ERR_PEER;
    const size_t length = LENGTH_DIGITS + 2 * bytes;
    char *text;
    PTK_TRY(PTK_ALLOCATE(text, length + sizeof first));
    memcpy(text, first, strlen(first) + 1);
    ptk_status status = PTK_OK;
    for (size_t at = strlen(text); at < length && status == PTK_OK; at += strlen(text + at))
        status = get_value(rank, at, text + at);
    for (size_t i = 0; i < bytes && status == PTK_OK; i++)
        text[i] = (char)read_digits(text + LENGTH_DIGITS + 2 * i, 2);
    if (status == PTK_OK)
        status = ptk_cards_put(all, size, rank, text, bytes);
    free(text);
    return status;
}

static ptk_status swap_cards(const ptk_launcher *self, const void *mine, size_t bytes, ptk_cards *all)
{
    client.round++;
    PTK_TRY(put_card(self->rank, mine, bytes));
    PTK_TRY(ptk_pmi1_ask(&client.wire, "barrier_out", "cmd=barrier_in"));
    for (int rank = 0; rank < self->size; rank++)
        PTK_TRY(rank == self->rank ? ptk_cards_put(all, self->size, rank, mine, bytes)
                                   : get_card(rank, self->size, all));
    return PTK_OK;
}

static ptk_status exchange(ptk_launcher *self, const void *mine, size_t bytes, double seconds, ptk_cards *all)
{
    *all = (ptk_cards){0};
    pthread_mutex_lock(&lock);
    ptk_pmi1_allow(&client.wire, seconds);
    ptk_status status = check_socket();
    if (status == PTK_OK && (status = swap_cards(self, mine, bytes, all)) != PTK_OK) {
        ptk_pmi_socket = PTK_PMI_BROKEN;
        ptk_cards_clear(all);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

/* The socket stays open: Hydra ends a failed job as it closes, and the program has yet to print the error. */
static void close_pmi1(ptk_launcher *self, bool failed, double seconds)
{
    pthread_mutex_lock(&lock);
    ptk_membership_close(&client.membership, failed, seconds);
    pthread_mutex_unlock(&lock);
    free(self);
}

/* An MPI that has started since has taken the socket over, and finalises for both. */
static void leave(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (ptk_may_leave(&client.membership) && check_socket() == PTK_OK) {
        ptk_pmi1_allow(&client.wire, client.membership.seconds);
        ptk_pmi1_ask(&client.wire, "finalize_ack", "cmd=finalize");
    }
    pthread_mutex_unlock(&lock);
}

static ptk_status greet(void)
{
    char limit[16];
    PTK_TRY(ptk_pmi1_ask(&client.wire, "response_to_init", "cmd=init pmi_version=1 pmi_subversion=1"));
    PTK_TRY(ptk_pmi1_ask(&client.wire, "maxes", "cmd=get_maxes"));
    PTK_TRY(ptk_pmi1_field(&client.wire, "vallen_max", limit, sizeof limit));
    const int64_t length = strtoll(limit, NULL, 10) - 1; /* the limit counts a final zero */
    if (length < LENGTH_DIGITS)
        return ptk_pmi1_reject(&client.wire), PTK_ERR_PEER;
    client.value_length = (int)ptk_min(length, MAX_VALUE_LENGTH);
    PTK_TRY(ptk_pmi1_ask(&client.wire, "my_kvsname", "cmd=get_my_kvsname"));
    return ptk_pmi1_field(&client.wire, "kvsname", client.store, sizeof client.store);
}

static ptk_status join(double seconds)
{
    PTK_TRY(check_socket());
    if (ptk_pmi_socket == PTK_PMI_UNUSED) {
        struct stat file;
        if (!ptk_environment_number("PMI_FD", &client.wire.socket) || fstat(client.wire.socket, &file) != 0 ||
            !S_ISSOCK(file.st_mode))
            return ptk_fail(PTK_ERR_UNSUPPORTED, "PMI-1: PMI_FD names no open socket. Whatever stands between the "
                                                 "launcher and this program must pass that descriptor on");
        ptk_pmi1_allow(&client.wire, seconds);
        const ptk_status status = greet();
        ptk_pmi_socket = status == PTK_OK ? PTK_PMI_OPEN : PTK_PMI_BROKEN;
        PTK_TRY(status);
        atexit(leave);
    }
    ptk_membership_open(&client.membership);
    return PTK_OK;
}

ptk_status ptk_pmi1_open(double seconds, ptk_launcher **out)
{
    int rank, size;
    if (!ptk_environment_number("PMI_RANK", &rank) || !ptk_environment_number("PMI_SIZE", &size) || rank >= size ||
        size > PTK_MAX_JOB_SIZE)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "PMI-1: PMI_FD is set, but PMI_RANK and PMI_SIZE give no place in a job. "
                                             "Pass all of the launcher's variables on, or unset them to run alone");
    ptk_launcher *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    *self = (ptk_launcher){"PMI-1", rank, size, exchange, close_pmi1};
    pthread_mutex_lock(&lock);
    const ptk_status status = join(seconds);
    pthread_mutex_unlock(&lock);
    if (status == PTK_OK)
        *out = self;
    else
        free(self);
    return status;
}
