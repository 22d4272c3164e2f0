#include "train/crew.h"

#include "base/memory.h"

#include <partikern/tools.h>
#include <stdio.h>
#include <string.h>

ptk_crew ptk_crew_of(ptk_comm *comm)
{
    if (!comm || ptk_comm_size(comm) == 1)
        return (ptk_crew){.size = 1};
    return (ptk_crew){.comm = comm, .rank = ptk_comm_rank(comm), .size = ptk_comm_size(comm)};
}

ptk_status ptk_crew_duplicate(const ptk_crew *crew, ptk_crew *out)
{
    *out = (ptk_crew){.rank = crew->rank, .size = crew->size, .first_in_job = crew->first_in_job};
    return crew->comm ? ptk_comm_split(crew->comm, 0, crew->rank, &out->comm) : PTK_OK;
}

double ptk_crew_timeout(const ptk_crew *crew)
{
    char text[PTK_VALUE_SIZE];
    return crew->comm && ptk_comm_get(crew->comm, "timeout", text) == PTK_OK ? strtod(text, NULL) : 0;
}

ptk_status ptk_crew_reduce(const ptk_crew *crew, double *values, int64_t count, ptk_reduction reduction)
{
    return crew->comm ? ptk_allreduce(crew->comm, values, values, count, PTK_FLOAT64, reduction) : PTK_OK;
}

ptk_status ptk_crew_reduce_on_device(const ptk_crew *crew, ptk_queue *queue, ptk_view values, int64_t count,
                                     ptk_reduction reduction)
{
    if (!crew->comm)
        return PTK_OK;
    const size_t bytes = (size_t)count * sizeof(float);
    float *copy;
    PTK_TRY(PTK_ALLOCATE(copy, count));
    ptk_status status = ptk_download(queue, copy, values, bytes);
    if (status == PTK_OK)
        status = ptk_allreduce(crew->comm, copy, copy, count, PTK_FLOAT32, reduction);
    if (status == PTK_OK)
        status = ptk_upload(queue, values, copy, bytes);
    free(copy);
    return status;
}

ptk_status ptk_crew_broadcast(const ptk_crew *crew, void *data, size_t bytes, int root)
{
    return crew->comm ? ptk_broadcast(crew->comm, data, (int64_t)bytes, PTK_BYTE, root) : PTK_OK;
}

static ptk_status receive_json(const ptk_crew *crew, size_t length, int root, json_t **value)
{
    char *text;
    PTK_TRY(PTK_ALLOCATE(text, length));
    ptk_status status = ptk_crew_broadcast(crew, text, length, root);
    if (status == PTK_OK && !(*value = json_loadb(text, length, JSON_DECODE_ANY, NULL)))
        status = ptk_fail(PTK_ERR_MEMORY, "cannot read the JSON that another rank sent");
    free(text);
    return status;
}

ptk_status ptk_crew_share_json(ptk_crew *crew, json_t **value, int root)
{
    if (!crew->comm)
        return PTK_OK;
    const bool is_sender = crew->rank == root;
    if (!is_sender)
        *value = NULL;
    char *text = *value ? json_dumps(*value, JSON_ENCODE_ANY | JSON_COMPACT) : NULL;
    if (*value && !text)
        return ptk_fail(PTK_ERR_MEMORY, "cannot write the JSON for the other ranks");
    uint64_t length = text ? strlen(text) : 0;
    ptk_status status = ptk_crew_broadcast(crew, &length, sizeof length, root);
    if (status == PTK_OK && length > 0)
        status = is_sender ? ptk_crew_broadcast(crew, text, length, root) : receive_json(crew, length, root, value);
    free(text);
    return status;
}

ptk_status ptk_crew_agree(ptk_crew *crew, ptk_status own)
{
    if (!crew->comm || own == PTK_ERR_PEER || (own != PTK_OK && crew->has_failed_together))
        return own;
    struct {
        int32_t status;
        char message[PTK_MESSAGE_SIZE];
    } failure = {own, ""};
    if (own != PTK_OK)
        snprintf(failure.message, sizeof failure.message, "%s", ptk_error_message());
    double first = own == PTK_OK ? crew->size : crew->rank;
    PTK_TRY(ptk_crew_reduce(crew, &first, 1, PTK_MINIMUM));
    if (first == crew->size)
        return PTK_OK;
    PTK_TRY(ptk_crew_broadcast(crew, &failure, sizeof failure, (int)first));
    crew->has_failed_together = true;
    return ptk_fail(failure.status, "rank %d: %s", crew->first_in_job + (int)first, failure.message);
}

void ptk_crew_linger(const ptk_crew *crew)
{
    char message[PTK_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", ptk_error_message());
    if (crew->comm && ptk_barrier(crew->comm) != PTK_OK)
        ptk_set_message("%s", message);
}

static ptk_status name_difference(const char *key, const json_t *own, const json_t *first)
{
    const size_t style = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    char *here = json_dumps(own, style), *there = json_dumps(first, style);
    ptk_set_message("its %s is %s, but the first rank's is %s. Give all ranks the same program, options and data", key,
                    here ? here : "unset", there ? there : "unset");
    free(here);
    free(there);
    return PTK_ERR_ARGUMENT;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the caller's own object */
static ptk_status compare(const char *path, const json_t *own, const json_t *first)
{
    if (json_equal(own, first))
        return PTK_OK;
    if (!json_is_object(own) || !json_is_object(first))
        return name_difference(path, own, first);
    const json_t *const sides[] = {own, first};
    for (int side = 0; side < 2; side++) {
        const char *key;
        json_t *value;
        json_object_foreach ((json_t *)sides[side], key, value) {
            char inner[256];
            snprintf(inner, sizeof inner, "%s%s%s", path, *path ? "." : "", key);
            PTK_TRY(compare(inner, json_object_get(own, key), json_object_get(first, key)));
        }
    }
    return PTK_OK;
}

ptk_status ptk_crew_check_alike(ptk_crew *crew, const json_t *identity)
{
    json_t *first = (json_t *)identity;
    PTK_TRY(ptk_crew_share_json(crew, &first, 0));
    if (first == identity)
        return ptk_crew_agree(crew, PTK_OK);
    const ptk_status status = compare("", identity, first);
    json_decref(first);
    return ptk_crew_agree(crew, status);
}

ptk_status ptk_crew_give_up(const ptk_crew *crew, ptk_status status)
{
    if (!crew->comm || status == PTK_OK || status == PTK_ERR_PEER || crew->has_failed_together)
        return status;
    char reason[PTK_MESSAGE_SIZE];
    snprintf(reason, sizeof reason, "%s", ptk_error_message());
    ptk_comm_abort(crew->comm, reason);
    return ptk_fail(status, "%s", reason);
}
