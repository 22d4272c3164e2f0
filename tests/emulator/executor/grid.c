/* Shares a grid's groups among host threads. */
#include "emulator/executor/grid.h"

#include "base/arithmetic.h"
#include "emulator/executor/group.h"
#include "emulator/executor/host_memory.h"

#include <pthread.h>
#include <string.h>

typedef struct worker {
    pthread_t thread;
    emu_multiprocessor *multiprocessor; /* kept, since its stacks take long to make */
    const emu_grid *grid;
    int first_group, group_step;
    emu_outcome outcome;
} worker;

static worker workers[EMU_MAX_HOST_THREADS];

static void *work(void *argument)
{
    worker *self = argument;
    if (!self->multiprocessor)
        self->multiprocessor = emu_multiprocessor_create();
    self->outcome = emu_run_groups(self->multiprocessor, self->grid, self->first_group, self->group_step);
    return NULL;
}

static int count_workers(const emu_grid *grid)
{
#ifdef EMU_TSAN
    /* Nothing orders two workers, so a race between an odd and an even group is reported. */
    return (int)ptk_min(grid->groups, 2);
#else
    const int groups_worth_a_thread = grid->is_item_kernel ? 32 : 4;
    return (int)ptk_max(1, ptk_min(grid->groups / groups_worth_a_thread, grid->host_threads));
#endif
}

emu_outcome emu_run_grid(const emu_grid *grid)
{
    const int count = count_workers(grid);
    for (int w = count - 1; w >= 0; w--) {
        workers[w].grid = grid;
        workers[w].first_group = w;
        workers[w].group_step = count;
        if (w > 0 && pthread_create(&workers[w].thread, NULL, work, &workers[w]) != 0)
            emu_give_up("the host refuses another thread. Set PTK_EMULATOR_THREADS=1");
    }
    work(&workers[0]);
    emu_outcome total = workers[0].outcome;
    for (int w = 1; w < count; w++) {
        pthread_join(workers[w].thread, NULL);
        if (!*total.fault)
            memcpy(total.fault, workers[w].outcome.fault, sizeof total.fault);
        for (int i = 0; i < EMU_INSTRUCTION_COUNT; i++)
            total.executions[i] += workers[w].outcome.executions[i];
    }
    return total;
}
