/* A queue's temporary device memory. It grows while work runs for the first time, and then stays as it is. */
#include "backends/simt/launch/launch.h"

#include "base/memory.h"

enum { ALIGNMENT = 256 };

typedef struct ptk_scratch_block {
    ptk_buffer *buffer;
    size_t bytes;
    bool is_recorded; /* a recording has its address, so it stays even when it is outgrown */
    struct ptk_scratch_block *earlier;
} block;

static ptk_status add_block(ptk_simt *simt, size_t bytes)
{
    if (simt->is_recording)
        return ptk_fail(PTK_ERR_ARGUMENT, "work must run once before it is recorded");
    block *added;
    PTK_TRY(PTK_ALLOCATE(added, 1));
    *added = (block){.bytes = bytes, .earlier = simt->scratch};
    const ptk_status status =
        ptk_buffer_create(ptk_queue_device(simt->queue), PTK_MEMORY_DEVICE, bytes, &added->buffer);
    if (status == PTK_OK)
        simt->scratch = added;
    else
        free(added);
    return status;
}

static void drop_block(block **link)
{
    block *dropped = *link;
    *link = dropped->earlier;
    ptk_buffer_destroy(dropped->buffer);
    free(dropped);
}

ptk_status ptk_take_scratch(ptk_simt *simt, int64_t count, ptk_dtype type, ptk_view *out)
{
    const size_t end = simt->scratch_used + (size_t)count * ptk_dtype_size(type);
    /* A new block also has room for what this plan took from the old one, so the next run finds it large enough. */
    if (!simt->scratch || end > simt->scratch->bytes)
        PTK_TRY(add_block(simt, end + end / 4));
    simt->scratch->is_recorded |= simt->is_recording;
    *out = (ptk_view){simt->scratch->buffer, simt->scratch_used};
    simt->scratch_used = (size_t)ptk_round_up((int64_t)end, ALIGNMENT);
    return PTK_OK;
}

ptk_status ptk_return_scratch(ptk_simt *simt)
{
    simt->scratch_used = 0;
    while (simt->scratch && simt->scratch->earlier && !simt->scratch->earlier->is_recorded) {
        PTK_TRY(ptk_queue_sync(simt->queue));
        drop_block(&simt->scratch->earlier);
    }
    return PTK_OK;
}

void ptk_simt_release(ptk_simt *simt)
{
    while (simt->scratch)
        drop_block(&simt->scratch);
}
