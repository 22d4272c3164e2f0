#include "backends/cpu/pool.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <fenv.h>
#endif

/* Longer than the gap between two kernels of a step, and far shorter than a time slice. */
static const double SPIN_SECONDS = 200e-6;

/* A thread's own tasks that nobody has claimed: the first in the low half of `range`, and their end in the high one. */
typedef struct worker {
    atomic_uint_fast64_t range;
    ptk_pool *pool;
    int index;
    pthread_t thread;
    char padding[PTK_APART];
} worker;

struct ptk_pool {
    /* Only a thread that has claimed a task reads these, and they stay until that task is finished. */
    ptk_pool_task task;
    const void *context;
    int64_t first;

    ptk_parallel_for lent;
    void *lender;
    int size, started; /* the caller is the first worker, and needs no start */

    atomic_uint run; /* changes when there is new work, or on closing */
    atomic_int sleepers;
    atomic_bool closing;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    char before_count[PTK_APART];
    atomic_int_fast64_t unfinished;
    char after_count[PTK_APART];
    worker workers[];
};

/* Tasks round to nearest and trap on nothing, whatever mode their thread had or inherited. On x86 they also flush
 * subnormal numbers, which cost a hundred cycles on some processors. */
#ifdef __x86_64__
typedef unsigned float_mode;

static float_mode enter_task_mode(void)
{
    enum { FLUSH_SUBNORMALS = 0x9fc0 };
    const float_mode previous = _mm_getcsr();
    _mm_setcsr(FLUSH_SUBNORMALS);
    return previous;
}
#define restore_mode(mode) _mm_setcsr(mode)
#define relax _mm_pause
#else
typedef fenv_t float_mode;

static float_mode enter_task_mode(void)
{
    float_mode previous;
    fegetenv(&previous);
    fesetenv(FE_DFL_ENV);
    return previous;
}
#define restore_mode(mode) fesetenv(&(mode))
#define relax() ((void)0)
#endif

/* Yielding now and then lets a thread that shares this core finish what we are waiting for. */
static void spin(unsigned turn)
{
    if (turn % 64 == 63)
        sched_yield();
    else
        relax();
}

/* The owner takes from the front, and others from the back. Negative if none is left. */
static int64_t claim(worker *owner, bool from_back)
{
    uint_fast64_t range = atomic_load(&owner->range);
    while ((uint32_t)range < range >> 32)
        if (atomic_compare_exchange_weak(&owner->range, &range, from_back ? range - (UINT64_C(1) << 32) : range + 1))
            return from_back ? (int64_t)(range >> 32) - 1 : (uint32_t)range;
    return -1;
}

static void run_tasks(ptk_pool *pool, int thread)
{
    for (int step = 0; step < pool->size && (step == 0 || atomic_load(&pool->unfinished) > 0); step++) {
        worker *owner = &pool->workers[(thread + step) % pool->size];
        int64_t finished = 0;
        for (int64_t task; (task = claim(owner, step > 0)) >= 0; finished++)
            pool->task(pool->context, pool->first + task, thread);
        if (finished > 0)
            atomic_fetch_sub(&pool->unfinished, finished);
    }
}

static void wait_for_next_run(ptk_pool *pool, unsigned last)
{
    const double deadline = ptk_seconds() + SPIN_SECONDS;
    for (unsigned turn = 0; turn % 64 || ptk_seconds() < deadline; turn++) {
        if (atomic_load(&pool->run) != last)
            return;
        spin(turn);
    }
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&pool->sleepers, 1);
    while (atomic_load(&pool->run) == last)
        pthread_cond_wait(&pool->wake, &pool->lock);
    atomic_fetch_sub(&pool->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void call_workers(ptk_pool *pool)
{
    atomic_fetch_add(&pool->run, 1);
    if (atomic_load(&pool->sleepers) == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument)
{
    const worker *self = argument;
    enter_task_mode();
    for (;;) {
        const unsigned run = atomic_load(&self->pool->run);
        if (atomic_load(&self->pool->closing))
            return NULL;
        run_tasks(self->pool, self->index);
        wait_for_next_run(self->pool, run);
    }
}

ptk_status ptk_pool_borrow(int threads, ptk_parallel_for lent, void *context, ptk_pool **out)
{
    ptk_pool *pool = *out = ptk_allocate(1, sizeof *pool + (size_t)threads * sizeof(worker));
    if (!pool)
        return PTK_ERR_MEMORY;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pool->lent = lent;
    pool->lender = context;
    pool->size = threads;
    pool->started = 1;
    return PTK_OK;
}

ptk_status ptk_pool_create(int threads, ptk_pool **out)
{
    PTK_TRY(ptk_pool_borrow(threads, NULL, NULL, out));
    for (ptk_pool *pool = *out; pool->started < threads; pool->started++) {
        worker *next = &pool->workers[pool->started];
        next->pool = pool;
        next->index = pool->started;
        const int error = pthread_create(&next->thread, NULL, work, next);
        if (error) {
            ptk_pool_destroy(pool);
            *out = NULL;
            return ptk_fail(PTK_ERR_SYSTEM, "cannot start %d threads: %s. Ask for fewer", threads, strerror(error));
        }
    }
    return PTK_OK;
}

void ptk_pool_destroy(ptk_pool *pool)
{
    if (!pool)
        return;
    atomic_store(&pool->closing, true);
    call_workers(pool);
    for (int w = 1; w < pool->started; w++)
        pthread_join(pool->workers[w].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* The thread is not ours, so it gets its mode back. */
static void run_share(void *pool, int thread)
{
    const float_mode own_mode = enter_task_mode();
    run_tasks(pool, thread);
    restore_mode(own_mode);
}

static void share_out(ptk_pool *pool, int64_t first, int64_t count)
{
    const int64_t shares = ptk_min(count, pool->size);
    pool->first = first;
    atomic_store(&pool->unfinished, count);
    for (int64_t w = 0; w < shares; w++)
        atomic_store_explicit(&pool->workers[w].range,
                              (uint64_t)((w + 1) * count / shares) << 32 | (uint64_t)(w * count / shares),
                              memory_order_release);
    call_workers(pool);
    if (pool->lent)
        pool->lent(pool->lender, (int)shares, run_share, pool);
    run_share(pool, 0); /* also after a lent loop, which skips its shares once the framework has cancelled it */
    for (unsigned turn = 0; atomic_load(&pool->unfinished) > 0; turn++)
        spin(turn);
}

void ptk_pool_run(ptk_pool *pool, int64_t count, ptk_pool_task task, const void *context)
{
    if (count <= 1 || (pool->size == 1 && !pool->lent)) {
        const float_mode own_mode = enter_task_mode();
        for (int64_t t = 0; t < count; t++)
            task(context, t, 0);
        restore_mode(own_mode);
        return;
    }
    pool->task = task;
    pool->context = context;
    for (int64_t first = 0; first < count; first += INT32_MAX)
        share_out(pool, first, ptk_min(INT32_MAX, count - first));
}
