#include "small_events.h"

#include "base/random.h"
#include "test_dataset.h"

#include <math.h>

enum { MAX_ELEMENTS = 9 };

/* Its particle, if it has one, is the element itself with a tenth more energy. */
static void draw_element(const ptk_layout *layout, float *x, float *y, ptk_random *random)
{
    for (int c = 0; c < layout->features; c++)
        x[c] = (float)ptk_random_normal(random);
    x[PTK_X_TYPE] = (float)layout->types[ptk_random_below(random, (uint64_t)layout->type_count)];
    x[PTK_X_PT] = expf(x[PTK_X_PT]);
    x[PTK_X_ENERGY] = x[PTK_X_PT] * coshf(x[PTK_X_ETA]);
    y[PTK_Y_CLASS] = (float)ptk_random_below(random, (uint64_t)layout->class_count);
    if (y[PTK_Y_CLASS] == 0)
        return;
    memcpy(y + PTK_Y_PT, x + PTK_X_PT, (PTK_X_COMMON_COLUMNS - PTK_X_PT) * sizeof(float));
    y[PTK_Y_PT] *= 1.1f;
    y[PTK_Y_ENERGY] *= 1.1f;
}

ptk_status test_draw_event(ptk_event *event, int64_t elements, uint64_t seed)
{
    const ptk_layout *layout = ptk_detector_layout(PTK_DETECTOR_CLIC);
    ptk_random random = ptk_random_stream(seed, 0);
    PTK_TRY(ptk_table_reset(&event->x, elements, layout->features));
    PTK_TRY(ptk_table_reset(&event->ytarget, elements, PTK_Y_COLUMNS));
    for (int64_t row = 0; row < elements; row++)
        draw_element(layout, ptk_table_row(&event->x, row), ptk_table_row(&event->ytarget, row), &random);
    return ptk_table_reset(&event->ycand, elements, PTK_Y_COLUMNS);
}

static ptk_status draw_small_event(void *context, const char *split, int64_t index, ptk_event *event)
{
    (void)context;
    return test_draw_event(event, (7 * index + 5) % (MAX_ELEMENTS + 1), ptk_mix_text((uint64_t)index, split));
}

ptk_status test_write_small_events(const char *folder, int64_t events, int64_t shards)
{
    return test_dataset_write(folder,
                              &(test_dataset){"clic_edm_small_pf", events, shards, draw_small_event, NULL, NULL});
}
