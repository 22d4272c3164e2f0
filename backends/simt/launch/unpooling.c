#include "backends/simt/launch/unpooling.h"

#include <string.h>

/* The buffers of convolve, and of correlate. */
enum { OFFSETS, SOURCES, CORRELATED, WRITTEN, CORNERS, VIEWS };
enum { TURN_PIXELS = 1 << 21 };

/* A buffer of images. */
typedef struct images {
    int view;
    ptk_tap_rule rule; /* whose results they are, before any pooling */
    int32_t channels, type;
} images;

static int64_t count_values(images own)
{
    return ptk_count_results(own.rule) * own.channels;
}

static ptk_view skip_values(ptk_view view, int64_t count, int32_t type)
{
    return ptk_view_at(view, (size_t)count * ptk_dtype_size(type));
}

/* Puts the whole images of the samples from `first` on in the place of the pooled ones. */
static ptk_status unpool(ptk_simt *simt, images pooled, int64_t first, ptk_rows rows, ptk_view views[VIEWS])
{
    const int64_t each = count_values(pooled) / PTK_POOL_CORNERS;
    const ptk_view corners = skip_values(views[CORNERS], first * each, PTK_BF16);
    const ptk_view dy = skip_values(views[pooled.view], first * each, pooled.type);
    PTK_TRY(ptk_take_scratch(simt, rows.capacity * count_values(pooled), pooled.type, &views[pooled.view]));
    views[CORNERS] = PTK_NO_VIEW;
    const ptk_tap_rule rule = pooled.rule;
    const ptk_max_pool_args a = {
        rows, rule.depth.results / 2, rule.height.results / 2, rule.width.results / 2, pooled.channels, pooled.type,
        false};
    const ptk_view buffers[] = {views[OFFSETS], corners, dy, views[pooled.view]};
    return ptk_start_items(simt, &(ptk_kernel_launch){PTK_KERNEL_max_pool_backward, rows.capacity * each,
                                                      PTK_COUNT(buffers), buffers, &a, sizeof a});
}

ptk_status ptk_run_unpooled(ptk_simt *simt, const ptk_kernel_launch *launch, ptk_convolution_plan plan)
{
    const ptk_convolution_args *all = launch->args;
    const bool correlates = launch->kernel == PTK_KERNEL_correlate;
    const images sources = {SOURCES, ptk_reverse_rule(all->rule), all->source_channels, all->source_type};
    const images results = {correlates ? CORRELATED : WRITTEN, all->rule, all->result_channels, all->result_type};
    const images pooled = correlates ? results : sources, other = correlates ? sources : results;
    /* The forced sets are there so that small cases take the paths of large ones. */
    const int64_t turn =
        simt->device->set == PTK_GROUP_SET ? ptk_ceil_div(TURN_PIXELS, ptk_count_results(pooled.rule)) : 1;
    const size_t scratch_used = simt->scratch_used;
    for (int64_t first = 0; first < all->rows.capacity; first += turn) {
        ptk_view views[VIEWS];
        ptk_convolution_args a = *all;
        memcpy(views, launch->buffers, sizeof views);
        a.rows = (ptk_rows){ptk_min(turn, all->rows.capacity - first), 1};
        a.add |= correlates && first > 0;
        views[other.view] = skip_values(views[other.view], first * count_values(other), other.type);
        simt->scratch_used = scratch_used;
        PTK_TRY(ptk_take_scratch(simt, 2, PTK_I32, &views[OFFSETS]));
        PTK_TRY(ptk_start_take_rows(simt, 1, 0, launch->buffers[OFFSETS], views[OFFSETS],
                                    (ptk_take_args){all->rows, first, a.rows.capacity}));
        PTK_TRY(unpool(simt, pooled, first, a.rows, views));
        PTK_TRY(plan(simt, views, &a));
    }
    return PTK_OK;
}
