/* A context's life, and the order of a call's steps. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/versioned.h"
#include "mlpf/api/device_arrays.h"
#include "mlpf/api/host_arrays.h"
#include "mlpf/api/worker.h"
#include "mlpf/capacity.h"

#include <fenv.h>
#include <inttypes.h>

struct ptk_mlpf_context {
    const ptk_mlpf *shared;
    ptk_mlpf_context_options options;
    ptk_mlpf_model *model; /* with the shared weights */
    ptk_host_arrays host;
    ptk_device_arrays device;
    ptk_queue_event *arrived, *ended; /* on the caller's stream, and on ours */
    ptk_worker *worker;               /* on a CPU, the first of the context's own threads */

    ptk_mlpf_job job;
    bool is_taken;
    fenv_t callers_mode;
};

typedef ptk_status (*step)(ptk_mlpf_context *context);

/* A caller's rounding must not change the results, nor its traps fire on our numbers. */
static ptk_status in_default_mode(step work, ptk_mlpf_context *context)
{
    fegetenv(&context->callers_mode);
    fesetenv(FE_DFL_ENV);
    const ptk_status status = work(context);
    fesetenv(&context->callers_mode);
    return status;
}

/* A framework may run other tasks while its loop waits, and they expect its own mode. */
static void run_lent_loop(void *argument, int count, void (*share)(void *, int), void *shares_argument)
{
    const ptk_mlpf_context *context = argument;
    fesetenv(&context->callers_mode);
    context->options.parallel_for(context->options.parallel_for_context, count, share, shares_argument);
    fesetenv(FE_DFL_ENV);
}

static ptk_status make_room(ptk_mlpf_context *context, int64_t events, int64_t rows)
{
    const ptk_mlpf_capacity least = {ptk_max(events, context->options.events), ptk_max(rows, context->options.elements),
                                     .padding = context->model->config.pad_to_multiple_elements > 0};
    return ptk_mlpf_reserve(context->model, least, PTK_MLPF_PREDICT);
}

static ptk_status enqueue_in_order(ptk_mlpf_context *context)
{
    const ptk_mlpf_job *job = &context->job;
    ptk_mlpf_model *model = context->model;
    PTK_TRY(make_room(context, job->events, job->rows));
    if (job->stream) {
        PTK_TRY(ptk_stream_record(job->stream, context->arrived));
        PTK_TRY(ptk_queue_wait(model->queue, context->arrived));
    }
    PTK_TRY(job->on_device ? ptk_device_arrays_enqueue(&context->device, model, job)
                           : ptk_host_arrays_enqueue(&context->host, model, job));
    PTK_TRY(ptk_queue_event_record(context->ended, model->queue));
    return job->stream ? ptk_stream_wait(job->stream, context->ended) : PTK_OK;
}

/* A plan that could not run would be too large for small calls as well, since scratch goes by the capacity. */
static ptk_status give_up_room(ptk_mlpf_context *context)
{
    ptk_mlpf_drop_plans(context->model);
    ptk_device_arrays_release(&context->device);
    return ptk_fail(PTK_ERR_MEMORY,
                    "there is too little memory for a call of %" PRId64 " events and %" PRId64
                    " elements. Give fewer at a time, or use fewer contexts",
                    context->job.events, context->job.rows);
}

/* After a failure nothing is left that could touch the caller's arrays. */
static ptk_status enqueue(ptk_mlpf_context *context)
{
    const ptk_status status = context->job.rows ? enqueue_in_order(context) : PTK_OK;
    if (status != PTK_OK)
        ptk_drain_quietly(context->model->queue);
    return status == PTK_ERR_MEMORY ? give_up_room(context) : status;
}

static ptk_status finish(ptk_mlpf_context *context)
{
    const ptk_mlpf_job *job = &context->job;
    if (job->rows == 0)
        return PTK_OK;
    return job->on_device ? ptk_device_arrays_finish(&context->device, job)
                          : ptk_host_arrays_finish(&context->host, context->model, job);
}

static ptk_status compute_in_background(void *context)
{
    PTK_TRY(in_default_mode(enqueue, context));
    return in_default_mode(finish, context);
}

/* Calls with nothing but rows of type 0 take all the memory that real ones would, and next to no time. A GPU records
 * its work during the second. */
static ptk_status rehearse(ptk_mlpf_context *context, int64_t *offsets, float *zeros)
{
    const int64_t events = ptk_max(1, context->options.events), rows = context->options.elements;
    for (int64_t event = 1; event <= events; event++)
        offsets[event] = rows;
    /* Asking for one head makes room for all. Nothing is written to it, as these calls are never finished. */
    context->job = (ptk_mlpf_job){events, rows, PTK_X_COMMON_COLUMNS, offsets, zeros, .heads = {zeros}};
    for (int turn = 0; turn < 2; turn++)
        PTK_TRY(in_default_mode(enqueue, context));
    return ptk_device_arrays_reserve(&context->device, context->model); /* which waits for the queue */
}

static ptk_status reserve(ptk_mlpf_context *context)
{
    int64_t *offsets = ptk_allocate((size_t)context->options.events + 2, sizeof *offsets);
    float *zeros = ptk_allocate((size_t)context->options.elements, PTK_X_COMMON_COLUMNS * sizeof *zeros);
    const ptk_status status = offsets && zeros ? rehearse(context, offsets, zeros) : PTK_ERR_MEMORY;
    free(offsets);
    free(zeros);
    return status;
}

static ptk_status set_up(ptk_mlpf_context *context)
{
    const ptk_mlpf_context_options *options = &context->options;
    PTK_TRY(ptk_mlpf_model_borrow(context->shared->weights, &context->model));
    context->model->selects = true;
    ptk_device *device = ptk_queue_device(context->model->queue);
    const ptk_host_threads threads = {(int)ptk_max(1, options->threads), options->parallel_for ? run_lent_loop : NULL,
                                      context};
    PTK_TRY(ptk_queue_give_threads(context->model->queue, &threads));
    PTK_TRY(ptk_queue_event_create(device, &context->arrived));
    PTK_TRY(ptk_queue_event_create(device, &context->ended));
    if (options->elements > 0)
        PTK_TRY(reserve(context));
    if (options->threads == 0 || options->parallel_for || ptk_device_describe(device)->is_accelerator)
        return PTK_OK;
    return ptk_worker_create(compute_in_background, context, &context->worker);
}

static ptk_status read_options(const ptk_mlpf_context_options *given, ptk_mlpf_context_options *options)
{
    PTK_TRY(ptk_read_versioned(options, sizeof *options,
                               PTK_SIZE_THROUGH(ptk_mlpf_context_options, parallel_for_context), given,
                               "ptk_mlpf_context_options"));
    if (options->threads < 0 || (options->parallel_for && options->threads == 0))
        return ptk_fail(PTK_ERR_ARGUMENT, "threads is %d, expected %s", options->threads,
                        options->parallel_for ? "how many parallel_for may use" : "0 or more");
    return ptk_mlpf_check_size(options->events, options->elements);
}

ptk_status ptk_mlpf_context_create(const ptk_mlpf *model, const ptk_mlpf_context_options *options,
                                   ptk_mlpf_context **out)
{
    if (out)
        *out = NULL;
    if (!model || !out)
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_mlpf_context_create was given NULL");
    ptk_mlpf_context *context;
    PTK_TRY(PTK_ALLOCATE(context, 1));
    context->shared = model;
    ptk_status status = options ? read_options(options, &context->options) : PTK_OK;
    if (status == PTK_OK)
        status = set_up(context);
    if (status == PTK_OK)
        *out = context;
    else
        ptk_mlpf_context_destroy(context);
    return status;
}

void ptk_mlpf_context_destroy(ptk_mlpf_context *context)
{
    if (!context)
        return;
    ptk_worker_destroy(context->worker);
    ptk_mlpf_model_destroy(context->model); /* which waits for the queue */
    ptk_host_arrays_release(&context->host);
    ptk_device_arrays_release(&context->device);
    ptk_queue_event_destroy(context->arrived);
    ptk_queue_event_destroy(context->ended);
    free(context);
}

ptk_status ptk_mlpf_start(ptk_mlpf_context *context, const ptk_mlpf_call *call)
{
    if (!context || !call)
        return ptk_fail(PTK_ERR_ARGUMENT, "the context or the call is NULL");
    if (context->is_taken)
        return ptk_fail(PTK_ERR_ARGUMENT, "the context's last call has not ended. Call ptk_mlpf_wait, or use another");
    PTK_TRY(ptk_mlpf_read_call(context->shared, call, &context->job));
    if (context->worker)
        ptk_worker_start(context->worker);
    else
        PTK_TRY(in_default_mode(enqueue, context));
    context->is_taken = true;
    return PTK_OK;
}

ptk_status ptk_mlpf_wait(ptk_mlpf_context *context)
{
    if (!context)
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_mlpf_wait was given NULL");
    if (!context->is_taken)
        return PTK_OK;
    context->is_taken = false;
    return context->worker ? ptk_worker_wait(context->worker) : in_default_mode(finish, context);
}

ptk_status ptk_mlpf_test(ptk_mlpf_context *context, bool *ended)
{
    if (!context || !ended)
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_mlpf_test was given NULL");
    ptk_status status = PTK_OK;
    if (context->worker)
        *ended = ptk_worker_is_idle(context->worker);
    else
        status = ptk_queue_event_query(context->ended, ended);
    if (status == PTK_OK)
        return *ended ? ptk_mlpf_wait(context) : PTK_OK;
    *ended = true;
    context->is_taken = false;
    return status;
}

ptk_status ptk_mlpf_run(ptk_mlpf_context *context, const ptk_mlpf_call *call)
{
    PTK_TRY(ptk_mlpf_start(context, call));
    return ptk_mlpf_wait(context);
}
