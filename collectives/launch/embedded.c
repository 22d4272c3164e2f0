/* Start-up without a launcher: through the program's own all-gather, or alone. */
#include "collectives/launch/protocols.h"

#include "base/memory.h"
#include "collectives/launch/cards.h"
#include "collectives/provider.h"

#include <string.h>

typedef struct embedded {
    ptk_launcher launcher;
    ptk_allgather_function allgather;
    void *context;
} embedded;

static ptk_status call_program(ptk_launcher *launcher, const void *mine, void *all, size_t bytes)
{
    const embedded *self = (const embedded *)launcher;
    const int result = self->allgather(self->context, mine, all, bytes);
    return result == 0 ? PTK_OK : ptk_fail(PTK_ERR_PEER, "the program's allgather function returned %d", result);
}

static ptk_status exchange(ptk_launcher *self, const void *mine, size_t bytes, double seconds, ptk_cards *all)
{
    (void)seconds; /* the function may need the caller's thread, so its deadline is the program's to keep */
    return ptk_cards_gather(self, call_program, mine, bytes, all);
}

static void close_embedded(ptk_launcher *self, bool failed, double seconds)
{
    (void)failed, (void)seconds;
    free(self);
}

static ptk_status open_as(const char *name, const ptk_comm_options *options, ptk_launcher **out)
{
    embedded *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    self->launcher = (ptk_launcher){name, options->rank, options->size, exchange, close_embedded};
    self->allgather = options->allgather;
    self->context = options->allgather_context;
    *out = &self->launcher;
    return PTK_OK;
}

ptk_status ptk_embedded_open(const ptk_comm_options *options, ptk_launcher **out)
{
    if (options->size < 1 || options->size > PTK_MAX_JOB_SIZE)
        return ptk_fail(PTK_ERR_ARGUMENT, "the options' size is %d, expected 1 to %d", options->size, PTK_MAX_JOB_SIZE);
    if (options->rank < 0 || options->rank >= options->size)
        return ptk_fail(PTK_ERR_ARGUMENT, "the options' rank is %d, expected 0 to %d", options->rank,
                        options->size - 1);
    return open_as("embedded", options, out);
}

static int copy(void *context, const void *mine, void *all, size_t bytes)
{
    (void)context;
    memcpy(all, mine, bytes);
    return 0;
}

ptk_status ptk_alone_open(ptk_launcher **out)
{
    return open_as("none", &(ptk_comm_options){.allgather = copy, .size = 1}, out);
}
