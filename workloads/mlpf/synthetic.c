#include "mlpf/synthetic.h"

#include "base/random.h"

#include <math.h>

static ptk_status draw_event(ptk_event *event, const ptk_mlpf_config *config, int64_t length, ptk_random *random)
{
    PTK_TRY(ptk_table_reset(&event->x, length, config->input_dim));
    PTK_TRY(ptk_table_reset(&event->ytarget, length, PTK_Y_COLUMNS));
    for (int64_t row = 0; row < length; row++) {
        float *x = ptk_table_row(&event->x, row), *y = ptk_table_row(&event->ytarget, row);
        for (int64_t c = 0; c < config->input_dim; c++)
            x[c] = (float)ptk_random_normal(random);
        x[PTK_X_TYPE] = (float)config->elemtypes.values[ptk_random_below(random, (uint64_t)config->elemtypes.count)];
        x[PTK_X_PT] = expf(x[PTK_X_PT]);
        x[PTK_X_ENERGY] = x[PTK_X_PT] * coshf(x[PTK_X_ETA]);
        y[PTK_Y_CLASS] = (float)ptk_random_below(random, (uint64_t)config->num_classes);
        for (int c = PTK_Y_PT; c <= PTK_Y_ENERGY; c++)
            y[c] = (float)(0.2 * ptk_random_normal(random));
    }
    return PTK_OK;
}

ptk_status ptk_mlpf_add_synthetic(ptk_mlpf_batch *batch, const ptk_mlpf_config *config, int64_t events,
                                  int64_t elements, double min_fill, uint64_t seed)
{
    ptk_event event = {0};
    ptk_status status = PTK_OK;
    for (int64_t e = 0; e < events && status == PTK_OK; e++) {
        const double fill = events > 1 ? 1 - (1 - min_fill) * (double)e / (double)(events - 1) : 1;
        ptk_random random = ptk_random_stream(seed, (uint64_t)e);
        status = draw_event(&event, config, llrint(fill * (double)elements), &random);
        if (status == PTK_OK)
            status = ptk_mlpf_batch_add(batch, config, &event.x, &event.ytarget, elements);
    }
    ptk_event_release(&event);
    return status;
}
