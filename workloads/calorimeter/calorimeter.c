#include "calorimeter/calorimeter.h"

#include "base/memory.h"
#include "base/versioned.h"

#include <fenv.h>
#include <inttypes.h>
#include <string.h>

static ptk_status configure(ptk_calorimeter *c, const ptk_calorimeter_options *options)
{
    const ptk_fit_configuration *chosen = c->kind->configurations;
    while (options->configuration && chosen->name && strcmp(chosen->name, options->configuration) != 0)
        chosen++;
    if (!chosen->name)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s has no configuration '%s'. Choose from: hlt, prefit%s", c->kind->name,
                        options->configuration, c->kind == &ptk_hcal ? ", cctime" : "");
    if (options->amplitude_errors && c->kind != &ptk_ecal)
        return ptk_fail(PTK_ERR_ARGUMENT, "only ecal has errors of its amplitudes");
    c->args = chosen->args;
    c->args.has_error = options->amplitude_errors;
    return PTK_OK;
}

static ptk_status upload(ptk_queue *queue, const void *data, size_t bytes, ptk_buffer **out)
{
    PTK_TRY(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, bytes, out));
    return ptk_upload(queue, (ptk_view){*out, 0}, data, bytes);
}

static ptk_status set_up(ptk_calorimeter *c, const ptk_conditions *conditions, const ptk_calorimeter_options *options,
                         ptk_packed_conditions *packed)
{
    PTK_TRY(configure(c, options));
    PTK_TRY(ptk_check_conditions(c->kind, conditions));
    PTK_TRY(c->kind->pack(conditions, packed));
    if (!options->device)
        PTK_TRY(ptk_device_select("cpu", &c->own_device));
    c->device = options->device ? options->device : c->own_device;
    PTK_TRY(ptk_fit_workspace_create(c->device, &c->idle));
    PTK_TRY(upload(c->idle->queue, packed->rows, packed->row_bytes, &c->conditions));
    return upload(c->idle->queue, packed->table, packed->table_bytes, &c->table);
}

ptk_status ptk_calorimeter_create(const ptk_calorimeter_kind *kind, const ptk_conditions *conditions,
                                  const ptk_calorimeter_options *options, ptk_calorimeter **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    **out = (ptk_calorimeter){.kind = kind, .channels = conditions->any.channels};
    pthread_mutex_init(&(*out)->lock, NULL);
    ptk_packed_conditions packed = {0};
    /* A caller's rounding must not change the results, nor its traps fire on what is being checked. */
    fenv_t callers_mode;
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    const ptk_status status = set_up(*out, conditions, options, &packed);
    fesetenv(&callers_mode);
    free(packed.rows);
    free(packed.table);
    if (status != PTK_OK) {
        ptk_calorimeter_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* `first_size` is that of the conditions' struct in the first release. */
static ptk_status create_from_public(const ptk_calorimeter_kind *kind, const void *given, size_t size,
                                     size_t first_size, const ptk_calorimeter_options *options, ptk_calorimeter **out)
{
    if (out)
        *out = NULL;
    if (!given || !out)
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_%s_create was given NULL", kind->name);
    ptk_conditions conditions = {0};
    ptk_calorimeter_options chosen = {0};
    PTK_TRY(ptk_read_versioned(&conditions, size, first_size, given,
                               kind == &ptk_ecal ? "ptk_ecal_conditions" : "ptk_hcal_conditions"));
    if (options)
        PTK_TRY(ptk_read_versioned(&chosen, sizeof chosen, PTK_SIZE_THROUGH(ptk_calorimeter_options, configuration),
                                   options, "ptk_calorimeter_options"));
    return ptk_calorimeter_create(kind, &conditions, &chosen, out);
}

ptk_status ptk_ecal_create(const ptk_ecal_conditions *conditions, const ptk_calorimeter_options *options,
                           ptk_calorimeter **out)
{
    return create_from_public(&ptk_ecal, conditions, sizeof *conditions,
                              PTK_SIZE_THROUGH(ptk_ecal_conditions, noise_corr), options, out);
}

ptk_status ptk_hcal_create(const ptk_hcal_conditions *conditions, const ptk_calorimeter_options *options,
                           ptk_calorimeter **out)
{
    return create_from_public(&ptk_hcal, conditions, sizeof *conditions,
                              PTK_SIZE_THROUGH(ptk_hcal_conditions, sipm_nonlin), options, out);
}

void ptk_calorimeter_destroy(ptk_calorimeter *calorimeter)
{
    if (!calorimeter)
        return;
    for (ptk_fit_workspace *own = calorimeter->idle, *next; own; own = next) {
        next = own->next;
        ptk_fit_workspace_destroy(own);
    }
    ptk_buffer_destroy(calorimeter->conditions);
    ptk_buffer_destroy(calorimeter->table);
    ptk_device_close(calorimeter->own_device);
    pthread_mutex_destroy(&calorimeter->lock);
    free(calorimeter);
}

static ptk_status take_workspace(ptk_calorimeter *c, ptk_fit_workspace **out)
{
    pthread_mutex_lock(&c->lock);
    *out = c->idle;
    if (*out)
        c->idle = (*out)->next;
    pthread_mutex_unlock(&c->lock);
    return *out ? PTK_OK : ptk_fit_workspace_create(c->device, out);
}

static void return_workspace(ptk_calorimeter *c, ptk_fit_workspace *workspace)
{
    pthread_mutex_lock(&c->lock);
    workspace->next = c->idle;
    c->idle = workspace;
    pthread_mutex_unlock(&c->lock);
}

ptk_status ptk_calorimeter_run(ptk_calorimeter *calorimeter, const ptk_fit_call *call)
{
    if (call->count < 0 || call->count > INT32_MAX)
        return ptk_fail(PTK_ERR_ARGUMENT, "count is %" PRId64 ", expected 0 to %d digis", call->count, INT32_MAX);
    if (call->count == 0)
        return PTK_OK;
    PTK_TRY(ptk_check_channels(call->channels, call->count, calorimeter->channels));
    ptk_fit_workspace *workspace;
    PTK_TRY(take_workspace(calorimeter, &workspace));
    const ptk_status status = ptk_fit_workspace_run(workspace, calorimeter, call);
    return_workspace(calorimeter, workspace);
    return status;
}

ptk_status ptk_calorimeter_fit(ptk_calorimeter *calorimeter, int64_t count, const uint16_t *words,
                               const int32_t *channels, ptk_calorimeter_hit *hits)
{
    if (!calorimeter || (count > 0 && (!words || !channels || !hits)))
        return ptk_fail(PTK_ERR_ARGUMENT, "ptk_calorimeter_fit was given NULL");
    return ptk_calorimeter_run(calorimeter, &(ptk_fit_call){count, words, channels, hits, NULL});
}
