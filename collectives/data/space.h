/* Copies and kernels by address, on the host or on a device. On a device they are only enqueued. */
#pragma once

#include "collectives/variables.h"
#include "hal/hal.h"

typedef struct ptk_space {
    ptk_device *device;
    ptk_queue *queue;
    ptk_counters *counters;
    bool is_device;
} ptk_space;

/* Values of a type, as a kernel reads or writes them. */
typedef struct ptk_values {
    char *address;
    ptk_type type;
} ptk_values;

#define PTK_NO_VALUES ((ptk_values){NULL, PTK_FLOAT32})

static inline size_t ptk_type_size(ptk_type type)
{
    static const uint8_t SIZES[] = {4, 2, 2, 4, 8, 8, 1};
    return SIZES[type];
}

/* The type in which it is added. */
static inline ptk_type ptk_wide_type(ptk_type type)
{
    return ptk_type_size(type) == 2 ? PTK_FLOAT32 : type;
}

/* An empty buffer may have no address. */
static inline ptk_values ptk_values_at(ptk_values values, int64_t index)
{
    return (ptk_values){index ? values.address + index * (int64_t)ptk_type_size(values.type) : values.address,
                        values.type};
}

ptk_status ptk_space_open(ptk_space *space, ptk_device *device, ptk_counters *counters);
void ptk_space_close(ptk_space *space);

/* out = (first `reduction` second) / divisor, where a mean is a sum. */
ptk_status ptk_space_combine(const ptk_space *space, ptk_values out, ptk_values first, ptk_values second, int64_t count,
                             ptk_reduction reduction, int divisor);
/* out = in / divisor: nothing, a copy or a kernel, whichever it takes. */
ptk_status ptk_space_convert(const ptk_space *space, ptk_values out, ptk_values in, int64_t count, int divisor);
/* To and from fp16 in scaled blocks. */
ptk_status ptk_space_encode_scaled(const ptk_space *space, void *coded, ptk_values plain, int64_t count);
ptk_status ptk_space_decode_scaled(const ptk_space *space, ptk_values plain, const void *coded, int64_t count);
/* Between a device and pinned memory. */
ptk_status ptk_space_download(const ptk_space *space, void *pinned, const void *from, size_t bytes);
ptk_status ptk_space_upload(const ptk_space *space, void *to, const void *pinned, size_t bytes);

/* Memory that is kept from one operation to the next. It starts zeroed. */
typedef struct ptk_workspace {
    ptk_buffer *buffer;
    char *address;
    size_t bytes;
    struct ptk_workspace *outgrown; /* kept, because a GPU's driver frees only once all its kernels have ended */
} ptk_workspace;

/* If it grows, its contents are lost. */
ptk_status ptk_workspace_reserve(ptk_workspace *workspace, const ptk_space *space, ptk_memory_kind kind, size_t bytes);
void ptk_workspace_release(ptk_workspace *workspace);

/* Tells when the work that was enqueued before it has ended. It starts zeroed; on the host it has always passed. */
typedef struct ptk_mark {
    ptk_queue_event *event;
    bool is_pending;
} ptk_mark;

ptk_status ptk_mark_set(ptk_mark *mark, const ptk_space *space);
/* Clears `is_pending` once it has passed. */
ptk_status ptk_mark_test(ptk_mark *mark);
void ptk_mark_release(ptk_mark *mark);
