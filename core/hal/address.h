/* Memory by its address, for callers' own buffers and for libraries that move bytes. */
#pragma once

#include "hal/backend.h"

/* A buffer that owns nothing and is never destroyed. It need only last for the call that is given it. */
static inline ptk_buffer ptk_buffer_wrap(ptk_device *device, ptk_memory_kind kind, const void *address, size_t bytes)
{
    return (ptk_buffer){device, kind, .is_wrapped = true, .bytes = bytes, .native = (void *)address};
}

/* The host must not read through that of device memory. */
static inline void *ptk_buffer_address(const ptk_buffer *buffer)
{
    return buffer->native;
}

/* NULL for a view that is left out. */
static inline void *ptk_view_address(ptk_view view)
{
    return view.buffer ? (char *)view.buffer->native + view.offset : NULL;
}
