/* UCX's context, worker and endpoints: opening, asking and closing. */
#include "collectives/transport/ucx_worker.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "collectives/node/segment.h"
#include "collectives/transport/locked_memory.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { AMPLE_SHARED_MEMORY = 16 << 20 };

ptk_ucp_library ptk_ucp;
static char load_failure[PTK_VALUE_SIZE];

static void load(void)
{
#define SYMBOL(name) PTK_FUNCTION_SYMBOL(ptk_ucp, name)
    const ptk_symbol symbols[] = {PTK_UCP_FUNCTIONS(SYMBOL){0}};
    if (ptk_load_library((const char *[]){"libucp.so.0", NULL}, symbols) != PTK_OK)
        snprintf(load_failure, sizeof load_failure, "%s", ptk_error_message());
}

/* UCX says no more than "Input/output error" of either limit. */
ptk_status ptk_ucx_fail(const char *doing, ucs_status_t status)
{
    char hint[320] = "";
    unsigned long long locked;
    const uint64_t left = ptk_shared_memory_left();
    if (left < AMPLE_SHARED_MEMORY)
        snprintf(hint, sizeof hint, ". /dev/shm has only %.1f MB free. " PTK_SHM_REMEDY, (double)left / 1e6);
    else if (ptk_find_locked_memory_limit(&locked))
        snprintf(hint, sizeof hint, ". " PTK_LOCKED_MEMORY_ADVICE, locked);
    else if (status == UCS_ERR_NO_DEVICE || status == UCS_ERR_UNREACHABLE)
        snprintf(hint, sizeof hint, ". Check UCX_TLS and UCX_NET_DEVICES against `ucx_info -d`");
    return ptk_fail(PTK_ERR_SYSTEM, "UCX cannot %s: %s%s", doing, ptk_ucp.ucs_status_string(status), hint);
}

static bool is_one_of(const char *word, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(word, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

/* UCX 1.13 tells its transports only in print. Lines that start with `heading` name one each, as "tcp/eth0" and perhaps
 * after a colon. Gives them once each, with commas between. */
static void list_transports(char *printed, const char *heading, char *list, size_t size)
{
    char *lines, *words;
    *list = 0;
    for (char *line = strtok_r(printed, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        if (strncmp(line + strspn(line, "# "), heading, strlen(heading)) != 0)
            continue;
        char *word = strtok_r(line, " ", &words);
        while (word && !strchr(word, '/'))
            word = strtok_r(NULL, " ", &words);
        if (!word)
            continue;
        word += strspn(word, "0123456789:");
        char *path = strrchr(word, '.');
        if (path && heading[0] == 'l')
            *path = 0;
        if (!strstr(list, word))
            snprintf(list + strlen(list), size - strlen(list), "%s%s", *list ? ", " : "", word);
    }
}

/* Of the endpoint, or without one of the context. */
static ptk_status find_transports(const ptk_ucx *self, ucp_ep_h endpoint, char *list, size_t size)
{
    char *printed;
    size_t length;
    FILE *stream = open_memstream(&printed, &length);
    if (!stream)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate room for UCX's list of transports");
    if (endpoint)
        ptk_ucp.ucp_ep_print_info(endpoint, stream);
    else
        ptk_ucp.ucp_context_print_info(self->context, stream);
    fclose(stream);
    list_transports(printed, endpoint ? "lane[" : "resource", list, size);
    free(printed);
    return PTK_OK;
}

static ptk_status find_reach(const ptk_ucx *self, ptk_ucx_reach *reach)
{
    static const char *const SHARED[] = {"posix/", "sysv/", "xpmem/", NULL};
    static const char *const FABRICS[] = {"rc", "ud", "dc", "ugni", "srd", "efa", NULL};
    char list[4096], *rest;
    PTK_TRY(find_transports(self, NULL, list, sizeof list));
    *reach = (ptk_ucx_reach){0};
    for (char *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        reach->shared_memory |= is_one_of(name, SHARED);
        reach->fabric |= is_one_of(name, FABRICS);
    }
    return PTK_OK;
}

/* Without error handling UCX aborts when a peer fails. With it, UCX drops shared memory unless told otherwise. */
static ptk_status open_context(ptk_ucx *self, bool expects_shared_memory, ptk_ucx_reach *reach)
{
    const ucp_params_t parameters = {.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
                                     .features = UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP,
                                     .estimated_num_eps = (size_t)self->size};
    ucp_config_t *config;
    ucs_status_t status = ptk_ucp.ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return ptk_ucx_fail("read its settings", status);
    if (expects_shared_memory)
        status = ptk_ucp.ucp_config_modify(config, "MM_ERROR_HANDLING", "y");
    if (status == UCS_OK)
        status = ptk_ucp.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &parameters, config, &self->context);
    ptk_ucp.ucp_config_release(config);
    return status == UCS_OK ? find_reach(self, reach) : ptk_ucx_fail("start", status);
}

static ucs_status_t open_worker(ptk_ucx *self)
{
    const ucp_worker_params_t parameters = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                            .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_context_attr_t context = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    ucs_status_t status = ptk_ucp.ucp_context_query(self->context, &context);
    if (status == UCS_OK)
        status = ptk_ucp.ucp_worker_create(self->context, &parameters, &self->worker);
    if (status == UCS_OK)
        status = ptk_ucp.ucp_worker_get_efd(self->worker, &self->base.descriptor);
    const uint64_t device_types = UCS_BIT(UCS_MEMORY_TYPE_CUDA) | UCS_BIT(UCS_MEMORY_TYPE_ROCM);
    self->base.moves_device_memory &= (context.memory_types & device_types) != 0;
    return status;
}

static ptk_status write_card(ptk_ucx *self)
{
    ucp_address_t *address;
    size_t bytes;
    const ucs_status_t status = ptk_ucp.ucp_worker_get_address(self->worker, &address, &bytes);
    if (status != UCS_OK)
        return ptk_ucx_fail("give its address", status);
    self->token = ptk_mix((uint64_t)(ptk_seconds() * 1e9), (uint64_t)getpid()) | 1;
    self->own_card_bytes = sizeof *self->own_card + bytes;
    self->own_card = ptk_allocate(1, self->own_card_bytes);
    if (self->own_card) {
        *self->own_card =
            (ptk_ucx_card){self->token, (uintptr_t)&self->token, getpid(), self->base.moves_device_memory};
        memcpy(self->own_card + 1, address, bytes);
    }
    ptk_ucp.ucp_worker_release_address(self->worker, address);
    return self->own_card ? PTK_OK : PTK_ERR_MEMORY;
}

static ptk_status start_up(ptk_ucx *self, ptk_ucx_reach *reach)
{
    PTK_TRY(open_context(self, true, reach));
    /* A worker would print a warning about the setting that it has no use for. */
    if (!reach->shared_memory) {
        ptk_ucp.ucp_cleanup(self->context);
        self->context = NULL;
        PTK_TRY(open_context(self, false, reach));
    }
    if (reach->fabric)
        PTK_TRY(ptk_check_locked_memory());
    const ucs_status_t status = open_worker(self);
    if (status != UCS_OK)
        return ptk_ucx_fail("start", status);
    snprintf(self->base.name, sizeof self->base.name, "UCX %s", ptk_ucp.ucp_get_version_string());
    return write_card(self);
}

static void release(ptk_ucx *self)
{
    if (self->worker)
        ptk_ucp.ucp_worker_destroy(self->worker);
    if (self->context)
        ptk_ucp.ucp_cleanup(self->context);
    free(self->own_card);
    free(self->peers);
    free(self);
}

ptk_status ptk_ucx_open(int expected_size, bool has_device, ptk_variables *variables, ptk_transport **out,
                        ptk_ucx_reach *reach)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *out = NULL;
    pthread_once(&once, load);
    if (*load_failure)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "UCX cannot be loaded (%s)", load_failure);
    ptk_ucx *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    *self = (ptk_ucx){.base = {.calls = &ptk_ucx_calls, .moves_device_memory = has_device},
                      .variables = variables,
                      .size = expected_size};
    const ptk_status status = start_up(self, reach);
    if (status == PTK_OK)
        *out = &self->base;
    else
        release(self);
    return status;
}

const void *ptk_ucx_address(const ptk_transport *transport, size_t *bytes)
{
    const ptk_ucx *self = (const ptk_ucx *)transport;
    *bytes = self->own_card_bytes;
    return self->own_card;
}

ptk_status ptk_ucx_meet(ptk_transport *transport, int rank, const ptk_cards *cards, size_t offset,
                        const ptk_topology *topology, bool shares_memory)
{
    ptk_ucx *self = (ptk_ucx *)transport;
    self->cards = cards->data + offset;
    self->card_stride = cards->stride;
    self->topology = topology;
    self->shares_memory = shares_memory;
    self->rank = rank;
    self->size = topology->size;
    return PTK_ALLOCATE(self->peers, self->size);
}

static void note_failure(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    ((ptk_ucx_peer *)peer)->failure = status;
}

ucs_status_t ptk_ucx_endpoint(ptk_ucx *self, int rank, ucp_ep_h *out)
{
    ptk_ucx_peer *peer = &self->peers[rank];
    if (!peer->endpoint && peer->failure == UCS_OK) {
        const bool reports = self->variables->settings.peer_errors;
        const ucp_ep_params_t parameters = {
            .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                          (reports ? UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER : 0),
            .address = (const ucp_address_t *)(ptk_ucx_card_of(self, rank) + 1),
            .err_mode = UCP_ERR_HANDLING_MODE_PEER,
            .err_handler = {note_failure, peer}};
        const ucs_status_t status = ptk_ucp.ucp_ep_create(self->worker, &parameters, &peer->endpoint);
        if (status != UCS_OK)
            *peer = (ptk_ucx_peer){.failure = status};
        self->variables->counters.endpoints += status == UCS_OK;
    }
    *out = peer->endpoint;
    return peer->failure;
}

ptk_status ptk_ucx_describe(ptk_transport *transport, int rank, char text[PTK_VALUE_SIZE])
{
    ptk_ucx *self = (ptk_ucx *)transport;
    ucp_ep_h endpoint;
    const ucs_status_t status = ptk_ucx_endpoint(self, rank, &endpoint);
    return status == UCS_OK ? find_transports(self, endpoint, text, PTK_VALUE_SIZE) : ptk_ucx_fail("connect", status);
}

/* False if it is still going at `deadline`. */
static bool finish(ptk_ucx *self, void *request, double deadline)
{
    while (ptk_ucx_test(&request, NULL) == UCS_INPROGRESS) {
        if (ptk_seconds() > deadline)
            return false;
        if (!ptk_ucp.ucp_worker_progress(self->worker))
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return true;
}

static bool disconnect(ptk_ucx *self, double deadline)
{
    const ucp_request_param_t forced = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
    if (!finish(self, ptk_ucp.ucp_worker_flush_nbx(self->worker, &(ucp_request_param_t){0}), deadline))
        return false;
    for (int rank = 0; self->peers && rank < self->size; rank++)
        if (self->peers[rank].endpoint &&
            !finish(self, ptk_ucp.ucp_ep_close_nbx(self->peers[rank].endpoint, &forced), deadline))
            return false;
    return true;
}

/* UCX cannot safely destroy a worker whose requests still wait for a lost peer, so that is left to the process's end.
 */
void ptk_ucx_close(ptk_transport *transport, bool failed, double seconds)
{
    static _Atomic(ptk_ucx *) abandoned;
    ptk_ucx *self = (ptk_ucx *)transport;
    if (!failed && disconnect(self, ptk_seconds() + seconds))
        release(self);
    else
        self->next_abandoned = atomic_exchange(&abandoned, self);
}
