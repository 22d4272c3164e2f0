/* What kernels derive from a settled buffer, such as packed weights. All queues share it until the buffer changes. */
#pragma once

#include "backends/cpu/pool.h"
#include "hal/backend.h"

enum { PTK_MEMO_KEY_WORDS = 6 };

typedef struct ptk_memo_request {
    ptk_view source;
    int64_t key[PTK_MEMO_KEY_WORDS]; /* with the source, all that the result depends on */
    int64_t floats;
    void (*derive)(const void *job, float *to);
    const void *job;
} ptk_memo_request;

/* *out is NULL if the source is not settled. Any number of threads may ask at once, and none may write to it. */
ptk_status ptk_recall(ptk_pool *pool, const ptk_memo_request *request, float **out);
void ptk_forget_memos(ptk_buffer *buffer);
