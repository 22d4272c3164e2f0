#include "train/exchange.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "graph/staging.h"
#include "hal/address.h"
#include "train/adasum.h"
#include "train/chunks.h"
#include "train/gaps.h"

#include <math.h>

typedef struct route {
    ptk_queue_event *finished; /* by backward */
    ptk_request *reduction;    /* NULL with Adasum */
    ptk_request *spreading;    /* of the weights, with shards */
} route;

struct ptk_exchange {
    ptk_crew crew; /* of its own, so that nothing else queues behind the buckets */
    ptk_parameters *parameters;
    ptk_queue *queue;
    bool on_accelerator;

    ptk_buckets buckets;
    route *routes;
    int offered, started; /* buckets, in this step */

    /* The gradients, then the shard's gradients and weights. On the CPU that is the communicator's memory, in which
     * the ranks of a node need no copies. */
    ptk_buffer *memory, wrapped;
    ptk_shard shard;
    bool scatters; /* a rank gets only its shard of the sum; Adasum and the hierarchy give it the whole */
    ptk_gaps gaps; /* in what it gets; none without compression */

    ptk_chunks chunks; /* to see whose gradients were not finite, which their sum no longer tells */
    ptk_staging squared_norm;

    ptk_adasum *adasum;
    float adasum_scale;
    ptk_staging adasum_vector; /* on an accelerator */
};

static float *address_of(ptk_view view)
{
    return (float *)((char *)ptk_buffer_address(view.buffer) + view.offset);
}

static ptk_view gradients_of(const ptk_exchange *x)
{
    return (ptk_view){x->memory, 0};
}

static size_t count_gradient_bytes(const ptk_exchange *x)
{
    return (size_t)x->parameters->trainable_floats * sizeof(float);
}

static ptk_status allocate_memory(ptk_exchange *x, bool is_sharded)
{
    const int64_t whole = x->buckets.ends[x->buckets.count - 1], own = is_sharded ? whole / x->crew.size : 0;
    const size_t whole_bytes = (size_t)whole * sizeof(float), own_bytes = (size_t)own * sizeof(float);
    const size_t bytes = whole_bytes + 2 * own_bytes;
    if (x->on_accelerator) {
        PTK_TRY(ptk_buffer_create_zeros(x->queue, bytes, &x->memory));
    } else {
        void *shared;
        PTK_TRY(ptk_comm_allocate(x->crew.comm, bytes, &shared));
        x->wrapped = ptk_buffer_wrap(ptk_queue_device(x->queue), PTK_MEMORY_DEVICE, shared, bytes);
        x->memory = &x->wrapped;
    }
    x->shard = (ptk_shard){
        &x->crew, x->queue, x->parameters, own, {x->memory, whole_bytes}, {x->memory, whole_bytes + own_bytes}};
    return PTK_OK;
}

static ptk_status prepare_route(ptk_exchange *x, const ptk_sharing *sharing, int bucket)
{
    route *r = &x->routes[bucket];
    const int64_t begin = ptk_bucket_begin(&x->buckets, bucket), floats = ptk_bucket_floats(&x->buckets, bucket);
    float *whole = address_of(gradients_of(x)) + begin;
    ptk_operation operation = {
        .struct_size = sizeof operation,
        .kind = PTK_ALLREDUCE,
        .type = PTK_FLOAT32,
        .input = whole,
        .output = whole,
        .count = floats,
        .on_device = x->on_accelerator,
        .algorithm = sharing->hierarchical ? "hierarchy" : NULL,
    };
    if (sharing->shard_optimizer) {
        /* The gradients are spent by then, so the weights land in their place. */
        ptk_operation spreading = operation;
        spreading.kind = PTK_ALLGATHER;
        spreading.count = floats / x->crew.size;
        spreading.input = address_of(x->shard.weights) + begin / x->crew.size;
        PTK_TRY(ptk_comm_prepare(x->crew.comm, &spreading, &r->spreading));
    }
    if (x->scatters) {
        operation.kind = PTK_REDUCE_SCATTER;
        operation.count = floats / x->crew.size;
        operation.output = address_of(x->shard.gradients) + begin / x->crew.size;
    }
    operation.compression = ptk_compression_names[sharing->compression];
    if (!sharing->adasum)
        PTK_TRY(ptk_comm_prepare(x->crew.comm, &operation, &r->reduction));
    return ptk_queue_event_create(ptk_queue_device(x->queue), &r->finished);
}

static ptk_status start_adasum(ptk_exchange *x, int64_t batch)
{
    /* A rank's gradient is its part of the batch's mean. Adasum expects each to be a mean of its own. */
    x->adasum_scale = (float)ptk_min(x->crew.size, batch);
    if (x->on_accelerator)
        PTK_TRY(ptk_staging_reserve(&x->adasum_vector, ptk_queue_device(x->queue), count_gradient_bytes(x)));
    int64_t *ends;
    PTK_TRY(PTK_ALLOCATE(ends, x->parameters->count));
    const ptk_status status =
        ptk_adasum_create(&x->crew, ends, ptk_parameters_list_ends(x->parameters, ends), &x->adasum);
    free(ends);
    return status;
}

ptk_status ptk_exchange_create(const ptk_crew *crew, const ptk_recipe *recipe, ptk_parameters *parameters,
                               const ptk_gradient_progress *flops, ptk_queue *queue, ptk_exchange **out)
{
    *out = NULL;
    if (parameters->gradients)
        return ptk_fail(PTK_ERR_ARGUMENT, "a model that has been trained alone cannot be shared with other ranks");
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_exchange *x = *out;
    ptk_device *device = ptk_queue_device(queue);
    *x = (ptk_exchange){
        .parameters = parameters, .queue = queue, .on_accelerator = ptk_device_describe(device)->is_accelerator};
    const ptk_sharing *sharing = &recipe->sharing;
    x->scatters = sharing->shard_optimizer && !sharing->adasum && !sharing->hierarchical;
    const int64_t floats = parameters->trainable_floats;
    PTK_TRY(ptk_crew_duplicate(crew, &x->crew));
    PTK_TRY(ptk_plan_buckets(floats, crew->size, sharing->bucket_bytes, flops, &x->buckets));
    PTK_TRY(allocate_memory(x, sharing->shard_optimizer));
    parameters->gradients = x->memory;
    parameters->buckets = x->buckets;

    PTK_TRY(PTK_ALLOCATE(x->routes, x->buckets.count));
    for (int bucket = 0; bucket < x->buckets.count; bucket++)
        PTK_TRY(prepare_route(x, sharing, bucket));
    if (sharing->compression)
        PTK_TRY(ptk_gaps_find(parameters, x->scatters ? &x->shard : NULL, &x->gaps));
    PTK_TRY(ptk_chunks_start(&x->chunks, queue, x->buckets.ends, x->buckets.count));
    PTK_TRY(ptk_staging_reserve(&x->squared_norm, device, sizeof(float)));
    return sharing->adasum ? start_adasum(x, recipe->batch_size) : PTK_OK;
}

void ptk_exchange_destroy(ptk_exchange *exchange)
{
    ptk_exchange *x = exchange;
    if (!x)
        return;
    ptk_drain_quietly(x->queue);
    for (int bucket = 0; x->routes && bucket < x->buckets.count; bucket++) {
        ptk_request_destroy(x->routes[bucket].reduction);
        ptk_request_destroy(x->routes[bucket].spreading);
        ptk_queue_event_destroy(x->routes[bucket].finished);
    }
    x->parameters->gradients = NULL;
    x->parameters->buckets = (ptk_buckets){0};
    /* After a failure in mid-step, a network adapter may still write to the memory. */
    if (x->memory == &x->wrapped && x->started == 0)
        ptk_comm_free(x->crew.comm, ptk_buffer_address(x->memory));
    else if (x->memory != &x->wrapped)
        ptk_buffer_destroy(x->memory);
    ptk_adasum_destroy(x->adasum);
    ptk_staging_release(&x->adasum_vector);
    ptk_staging_release(&x->squared_norm);
    ptk_chunks_release(&x->chunks);
    ptk_comm_destroy(x->crew.comm);
    free(x->gaps.bounds);
    free(x->routes);
    free(x->buckets.ends);
    free(x);
}

const ptk_shard *ptk_exchange_shard(const ptk_exchange *exchange)
{
    return exchange->shard.floats ? &exchange->shard : NULL;
}

/* Otherwise all of its tensors have stopped training. */
static bool is_live(const ptk_exchange *x, int bucket)
{
    return !x->parameters->halted_floats ||
           ptk_bucket_begin(&x->buckets, bucket) < ptk_count_live_floats(x->parameters);
}

/* Collectives start in one order on all ranks, so a bucket that is not ready holds up those after it. */
static ptk_status start_finished_buckets(ptk_exchange *x, bool may_wait)
{
    for (; x->started < x->offered; x->started++) {
        const route *r = &x->routes[x->started];
        bool is_finished = true;
        PTK_TRY(may_wait ? ptk_queue_event_sync(r->finished) : ptk_queue_event_query(r->finished, &is_finished));
        if (!is_finished)
            break;
        if (r->reduction && is_live(x, x->started))
            PTK_TRY(ptk_request_start(r->reduction));
    }
    return PTK_OK;
}

ptk_status ptk_exchange_offer(void *exchange, int bucket)
{
    ptk_exchange *x = exchange;
    if (!x->parameters->scaler)
        PTK_TRY(ptk_chunks_square_group(&x->chunks, gradients_of(x), bucket));
    PTK_TRY(ptk_queue_event_record(x->routes[bucket].finished, x->queue));
    x->offered = bucket + 1;
    return start_finished_buckets(x, false);
}

ptk_status ptk_exchange_flush(ptk_exchange *exchange, bool *were_finite)
{
    ptk_exchange *x = exchange;
    while (x->offered < x->buckets.count)
        PTK_TRY(ptk_exchange_offer(x, x->offered));
    PTK_TRY(ptk_chunks_add_squares(&x->chunks));
    PTK_TRY(ptk_staging_fetch(&x->squared_norm, x->queue, x->chunks.squared_norm, sizeof(float)));
    PTK_TRY(start_finished_buckets(x, true));
    PTK_TRY(ptk_staging_await(&x->squared_norm));
    *were_finite = isfinite(*(const float *)ptk_staging_host(&x->squared_norm));
    return PTK_OK;
}

static ptk_status merge_on_host(ptk_exchange *x)
{
    const ptk_view gradients = gradients_of(x);
    if (!x->on_accelerator)
        return ptk_adasum_run(x->adasum, address_of(gradients), x->adasum_scale);
    PTK_TRY(ptk_staging_fetch(&x->adasum_vector, x->queue, gradients, count_gradient_bytes(x)));
    PTK_TRY(ptk_staging_await(&x->adasum_vector));
    PTK_TRY(ptk_adasum_run(x->adasum, ptk_staging_host(&x->adasum_vector), x->adasum_scale));
    return ptk_staging_send(&x->adasum_vector, x->queue, gradients, count_gradient_bytes(x));
}

ptk_status ptk_exchange_await(ptk_exchange *exchange)
{
    ptk_exchange *x = exchange;
    if (x->adasum)
        PTK_TRY(merge_on_host(x));
    for (int bucket = 0; !x->adasum && bucket < x->buckets.count && is_live(x, bucket); bucket++)
        PTK_TRY(ptk_request_wait(x->routes[bucket].reduction));
    x->offered = x->started = 0;
    PTK_TRY(ptk_gaps_clear(&x->gaps, x->queue, x->scatters ? x->shard.gradients : gradients_of(x)));
    return x->shard.floats && !x->scatters ? ptk_shard_take(&x->shard, gradients_of(x), x->shard.gradients) : PTK_OK;
}

ptk_status ptk_exchange_spread_weights(ptk_exchange *exchange)
{
    ptk_exchange *x = exchange;
    PTK_TRY(ptk_queue_sync(x->queue));
    for (; x->started < x->buckets.count; x->started++)
        PTK_TRY(ptk_request_start(x->routes[x->started].spreading));
    for (int bucket = 0; bucket < x->buckets.count; bucket++)
        PTK_TRY(ptk_request_wait(x->routes[bucket].spreading));
    x->started = 0;
    return ptk_copy(x->queue, (ptk_view){x->parameters->values, 0}, gradients_of(x), count_gradient_bytes(x));
}
