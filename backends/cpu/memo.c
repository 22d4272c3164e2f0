#include "backends/cpu/memo.h"

#include "backends/cpu/team.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

/* A buffer's list only grows, so it is read without a lock. */
typedef struct memo {
    struct memo *earlier;
    size_t offset;
    int64_t key[PTK_MEMO_KEY_WORDS];
    float *values;
} memo;

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static float *find_memo(const ptk_memo_request *request)
{
    for (const memo *m = atomic_load(&request->source.buffer->derived); m; m = m->earlier)
        if (m->offset == request->source.offset && memcmp(m->key, request->key, sizeof m->key) == 0)
            return m->values;
    return NULL;
}

typedef struct derivation {
    const ptk_memo_request *request;
    float *values;
} derivation;

static void derive(const void *context, int64_t task, int thread)
{
    (void)task;
    (void)thread;
    const derivation *d = context;
    d->request->derive(d->request->job, d->values);
}

/* As one task. A lent loop may run another context's call while it waits, and that would need the lock. */
static ptk_status add_memo(ptk_pool *pool, const ptk_memo_request *request)
{
    memo *added;
    void *values;
    PTK_TRY(PTK_ALLOCATE(added, 1));
    const ptk_status status = ptk_allocate_aligned((size_t)request->floats * sizeof(float), &values);
    if (status != PTK_OK) {
        free(added);
        return status;
    }
    *added = (memo){atomic_load(&request->source.buffer->derived), request->source.offset, .values = values};
    memcpy(added->key, request->key, sizeof added->key);
    ptk_pool_run(pool, 1, derive, &(derivation){request, values});
    atomic_store(&request->source.buffer->derived, added);
    return PTK_OK;
}

ptk_status ptk_recall(ptk_pool *pool, const ptk_memo_request *request, float **out)
{
    *out = NULL;
    if (!request->source.buffer->is_settled || (*out = find_memo(request)))
        return PTK_OK;
    pthread_mutex_lock(&adding);
    const ptk_status status = find_memo(request) ? PTK_OK : add_memo(pool, request);
    pthread_mutex_unlock(&adding);
    *out = find_memo(request);
    return status;
}

void ptk_forget_memos(ptk_buffer *buffer)
{
    for (memo *m = atomic_exchange(&buffer->derived, NULL), *earlier; m; m = earlier) {
        earlier = m->earlier;
        free(m->values);
        free(m);
    }
}
