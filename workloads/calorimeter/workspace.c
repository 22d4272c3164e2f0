/* Takes a call's arrays to the kernel and back. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "calorimeter/calorimeter.h"
#include "hal/address.h"

#include <string.h>

#define LIES_ALIKE(member) (offsetof(ptk_calorimeter_hit, member) == offsetof(ptk_fit_result, member))
_Static_assert(sizeof(ptk_calorimeter_hit) == sizeof(ptk_fit_result) && LIES_ALIKE(amplitude_error) &&
                   LIES_ALIKE(energy) && LIES_ALIKE(time) && LIES_ALIKE(chi2) && LIES_ALIKE(path) &&
                   LIES_ALIKE(amplitudes),
               "the kernels write the public struct");

/* The inputs come first. */
enum { WORDS, CHANNELS, HITS, SAMPLES, ARRAYS };

typedef struct host_array {
    void *address;
    size_t bytes;
} host_array;

ptk_status ptk_fit_workspace_create(ptk_device *device, ptk_fit_workspace **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_status status = ptk_queue_create(device, &(*out)->queue);
    if (status == PTK_OK)
        status = ptk_queue_give_threads((*out)->queue, &(ptk_host_threads){.count = 1});
    if (status != PTK_OK) {
        ptk_fit_workspace_destroy(*out);
        *out = NULL;
    }
    return status;
}

void ptk_fit_workspace_destroy(ptk_fit_workspace *workspace)
{
    ptk_queue_destroy(workspace->queue);
    ptk_staging_release(&workspace->staging);
    ptk_buffer_destroy(workspace->arrays);
    free(workspace);
}

static ptk_status launch(ptk_queue *queue, const ptk_calorimeter *c, int64_t count, const ptk_view arrays[ARRAYS])
{
    const ptk_view buffers[] = {arrays[WORDS], arrays[CHANNELS], {c->conditions, 0},
                                {c->table, 0}, arrays[HITS],     arrays[SAMPLES]};
    return ptk_launch(
        queue, &(ptk_kernel_launch){c->kind->kernel, count, PTK_COUNT(buffers), buffers, &c->args, sizeof c->args});
}

static ptk_status run_in_place(ptk_queue *queue, const ptk_calorimeter *c, int64_t count, const host_array *host)
{
    ptk_buffer wrapped[ARRAYS];
    ptk_view views[ARRAYS];
    for (int a = 0; a < ARRAYS; a++) {
        wrapped[a] = ptk_buffer_wrap(c->device, PTK_MEMORY_DEVICE, host[a].address, host[a].bytes);
        views[a] = host[a].bytes ? (ptk_view){&wrapped[a], 0} : PTK_NO_VIEW;
    }
    PTK_TRY(launch(queue, c, count, views));
    return ptk_queue_sync(queue);
}

/* With room to spare, since the events' sizes vary. */
static ptk_status reserve(ptk_fit_workspace *w, ptk_device *device, size_t bytes)
{
    if (w->arrays && bytes <= w->staging.capacity)
        return PTK_OK;
    ptk_buffer_destroy(w->arrays);
    w->arrays = NULL;
    ptk_staging_release(&w->staging);
    PTK_TRY(ptk_staging_reserve(&w->staging, device, bytes + bytes / 4));
    return ptk_buffer_create(device, PTK_MEMORY_DEVICE, w->staging.capacity, &w->arrays);
}

/* One copy each way. */
static ptk_status run_staged(ptk_fit_workspace *w, const ptk_calorimeter *c, int64_t count, const host_array *host)
{
    enum { ALIGNMENT = 256 };
    size_t starts[ARRAYS + 1] = {0};
    for (int a = 0; a < ARRAYS; a++) /* the outputs have no gaps, or bytes that nothing wrote would come back */
        starts[a + 1] = starts[a] + (size_t)ptk_round_up((int64_t)host[a].bytes, a < HITS ? ALIGNMENT : 1);
    PTK_TRY(reserve(w, c->device, starts[ARRAYS]));
    ptk_view views[ARRAYS];
    for (int a = 0; a < ARRAYS; a++)
        views[a] = host[a].bytes ? (ptk_view){w->arrays, starts[a]} : PTK_NO_VIEW;

    char *pinned = ptk_staging_host(&w->staging);
    for (int a = 0; a < HITS; a++)
        memcpy(pinned + starts[a], host[a].address, host[a].bytes);
    PTK_TRY(ptk_staging_send(&w->staging, w->queue, views[WORDS], starts[HITS]));
    PTK_TRY(launch(w->queue, c, count, views));
    PTK_TRY(ptk_staging_fetch(&w->staging, w->queue, views[HITS], starts[ARRAYS] - starts[HITS]));
    PTK_TRY(ptk_staging_await(&w->staging));
    for (int a = HITS; a < ARRAYS && host[a].bytes; a++)
        memcpy(host[a].address, pinned + starts[a] - starts[HITS], host[a].bytes);
    return PTK_OK;
}

ptk_status ptk_fit_workspace_run(ptk_fit_workspace *workspace, const ptk_calorimeter *calorimeter,
                                 const ptk_fit_call *call)
{
    const size_t count = (size_t)call->count;
    const host_array host[ARRAYS] = {
        [WORDS] = {(void *)call->words, count * (size_t)calorimeter->kind->samples * sizeof *call->words},
        [CHANNELS] = {(void *)call->channels, count * sizeof *call->channels},
        [HITS] = {call->hits, count * sizeof *call->hits},
        [SAMPLES] = {call->samples, call->samples ? count * sizeof *call->samples : 0},
    };
    const ptk_status status = ptk_device_describe(calorimeter->device)->is_accelerator
                                  ? run_staged(workspace, calorimeter, call->count, host)
                                  : run_in_place(workspace->queue, calorimeter, call->count, host);
    if (status != PTK_OK)
        ptk_drain_quietly(workspace->queue);
    return status;
}
