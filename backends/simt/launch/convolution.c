/* Convolutions as products of patches. See backends/simt/patches.h. */
#include "backends/simt/launch/product.h"

enum { OFFSETS, SOURCES, WEIGHT, RESULTS, CORNERS };
enum { MOST_FILTER_PARTS = 256 };

/* One phase of a convolution, and its tables. Later phases are no larger than these have room for. */
typedef struct patches {
    ptk_patch_args args;
    ptk_view offsets, sources;
    ptk_view live, anchors, reaches, targets;
} patches;

/* The tables and the products count rows and columns in 32 bits. */
static bool suits_tables(const ptk_simt *simt, const ptk_convolution_args *a)
{
    const int64_t pixels = ptk_max(ptk_count_results(a->rule), ptk_count_results(ptk_reverse_rule(a->rule)));
    return (a->is_depthwise || ptk_has_tiles(simt, a->precision)) && a->rows.capacity * pixels <= INT32_MAX / 2 &&
           ptk_count_weights(*a) <= INT32_MAX / PTK_CHUNK_BYTES;
}

static int count_phases(ptk_tap_rule rule)
{
    return rule.depth.divisor * rule.height.divisor * rule.width.divisor;
}

static ptk_axis_rule cut_axis(ptk_axis_rule whole, int32_t first_result, ptk_phase_axis *out)
{
    ptk_axis_rule plain = {(int32_t)ptk_ceil_div(whole.results - first_result, whole.divisor), whole.sources,
                           .scale = whole.scale, .divisor = 1};
    *out = (ptk_phase_axis){.first_result = first_result};
    for (int32_t tap = 0; tap < whole.taps; tap++) {
        const int32_t place = first_result * whole.scale + whole.offset + tap * whole.step;
        if (place % whole.divisor != 0)
            continue;
        if (plain.taps == 0) {
            out->first_tap = tap;
            plain.offset = place / whole.divisor;
        } else if (plain.taps == 1) {
            out->tap_spacing = tap - out->first_tap;
            plain.step = place / whole.divisor - plain.offset;
        }
        plain.taps++;
    }
    return plain;
}

static void choose_phase(ptk_patch_args *a, int number)
{
    const ptk_tap_rule whole = a->whole.rule;
    const int line = number / whole.width.divisor;
    a->rule = (ptk_tap_rule){cut_axis(whole.depth, line / whole.height.divisor, &a->depth),
                             cut_axis(whole.height, line % whole.height.divisor, &a->height),
                             cut_axis(whole.width, number % whole.width.divisor, &a->width)};
}

static int64_t count_rows(const patches *p)
{
    return p->args.whole.rows.capacity * ptk_count_results(p->args.rule);
}

static int64_t count_widest_cols(const patches *p)
{
    return (int64_t)ptk_count_taps(p->args.whole.rule) * p->args.channels;
}

/* Then the sources are the patches, as they lie. */
static bool is_pointwise(const ptk_convolution_args *a)
{
    return !a->is_depthwise && ptk_count_taps(a->rule) == 1 && count_phases(a->rule) == 1 &&
           count_phases(ptk_reverse_rule(a->rule)) == 1;
}

static ptk_status take_words(ptk_simt *simt, int64_t count, size_t size, ptk_view *out)
{
    return ptk_take_scratch(simt, count * (int64_t)(size / sizeof(int32_t)), PTK_I32, out);
}

/* Leaves them at the first phase, with the tables still to be listed. */
static ptk_status open_patches(ptk_simt *simt, ptk_view offsets, ptk_view sources, const ptk_convolution_args *a,
                               patches *p)
{
    ptk_factor images =
        ptk_rows_factor(sources, a->source_type, ptk_count_results(ptk_reverse_rule(a->rule)), a->source_channels);
    if (!a->is_depthwise)
        PTK_TRY(ptk_make_stageable(simt, (ptk_spans){.offsets = offsets, .rows = a->rows}, a->precision, &images));
    const int64_t run = a->is_depthwise ? images.cols : (int64_t)(PTK_CHUNK_BYTES / ptk_dtype_size(a->precision));
    *p = (patches){.args = {.whole = *a, .channels = (int32_t)images.cols, .run = (int32_t)run},
                   .offsets = offsets,
                   .sources = images.values};
    choose_phase(&p->args, 0);
    PTK_TRY(ptk_take_scratch(simt, 2, PTK_I32, &p->live));
    if (is_pointwise(a))
        return PTK_OK;
    if (count_phases(a->rule) > 1)
        PTK_TRY(ptk_take_scratch(simt, count_rows(p), PTK_I32, &p->targets));
    PTK_TRY(take_words(simt, count_rows(p), sizeof(ptk_anchor), &p->anchors));
    return take_words(simt, count_widest_cols(p) / run, sizeof(ptk_reach), &p->reaches);
}

static ptk_status list_patches(ptk_simt *simt, const patches *p)
{
    const int64_t entries = p->anchors.buffer ? ptk_max(count_rows(p), count_widest_cols(p) / p->args.run) : 1;
    return ptk_start_list_patches(simt, ptk_groups_for_threads(simt, entries), 0, p->offsets, p->live, p->anchors,
                                  p->reaches, p->targets, p->args);
}

static ptk_product start_with(const patches *p)
{
    const int32_t type = p->args.whole.precision;
    return (ptk_product){
        .spans = {p->live, {count_rows(p), 1}, false, 1},
        .type = type,
        .left = {p->sources, type, ptk_count_patch_cols(p->args), 1, .anchors = p->anchors, .reaches = p->reaches,
                 .channels = p->args.channels},
    };
}

/* The gradient of a pooled convolution's result becomes a whole image, of `rule`'s results. The matrix units are faster
 * with its zeros than any other way is without. */
static ptk_status unpool(ptk_simt *simt, const ptk_view *views, ptk_tap_rule rule, ptk_max_pool_args a, ptk_view *dy)
{
    if (!views[CORNERS].buffer)
        return PTK_OK;
    const int64_t count = a.rows.capacity * ptk_count_results(rule) * a.channels;
    ptk_view buffers[] = {views[OFFSETS], views[CORNERS], *dy, PTK_NO_VIEW};
    PTK_TRY(ptk_take_scratch(simt, count, a.type, dy));
    buffers[3] = *dy;
    a.depth = rule.depth.results / 2;
    a.height = rule.height.results / 2;
    a.width = rule.width.results / 2;
    return ptk_start_items(simt, &(ptk_kernel_launch){PTK_KERNEL_max_pool_backward, count / PTK_POOL_CORNERS,
                                                      PTK_COUNT(buffers), buffers, &a, sizeof a});
}

static ptk_depthwise_args describe_depthwise(const patches *p, ptk_view results)
{
    const ptk_convolution_args *a = &p->args.whole;
    return (ptk_depthwise_args){
        .taps = ptk_count_taps(p->args.rule),
        .channels = a->source_channels,
        .width = PTK_WIDTH(a->source_channels, p->sources, results),
        .source_type = a->source_type,
        .result_type = a->result_type,
        .precision = a->precision,
        .parts = a->parts,
        .tap_step = a->tap_step,
        .channel_step = a->result_step,
        .add = a->add,
    };
}

static ptk_status convolve_depthwise(ptk_simt *simt, const patches *p, ptk_view filter, ptk_view results)
{
    const ptk_depthwise_args a = describe_depthwise(p, results);
    return ptk_start_depthwise_convolve(simt, ptk_groups_for_threads(simt, count_rows(p) * a.channels / a.width), 0,
                                        p->live, p->anchors, p->reaches, p->targets, p->sources, filter, results, a);
}

/* With `apart`, the rows go there in float32, and then to their targets. */
static ptk_status multiply_patches(ptk_simt *simt, const patches *p, ptk_view filter, ptk_view apart,
                                   const ptk_view *views)
{
    const ptk_convolution_args *a = &p->args.whole;
    ptk_product product = start_with(p);
    product.right = ptk_stacked_factor(filter, a->precision, 1, a->result_channels, product.left.cols);
    product.out = apart.buffer ? ptk_rows_factor(apart, PTK_F32, 1, a->result_channels)
                               : ptk_rows_factor(views[RESULTS], a->result_type, 1, a->result_channels);
    product.accumulate = a->add && !apart.buffer;
    product.pools = p->args.by_cubes;
    product.slope = product.pools ? views[CORNERS] : PTK_NO_VIEW;
    PTK_TRY(ptk_multiply_rows(simt, product));
    if (!apart.buffer)
        return PTK_OK;
    const ptk_view buffers[] = {p->live, p->targets, apart, views[RESULTS]};
    const ptk_copy_args copy = {product.spans.rows, a->result_channels, PTK_F32, a->result_type, true, a->add};
    return ptk_simt_copy_rows(simt, &(ptk_kernel_launch){PTK_KERNEL_copy_rows, copy.rows.capacity * copy.cols,
                                                         PTK_COUNT(buffers), buffers, &copy, sizeof copy});
}

static ptk_status convolve_phases(ptk_simt *simt, patches *p, const ptk_view *views)
{
    const ptk_convolution_args *a = &p->args.whole;
    ptk_view filter, apart = PTK_NO_VIEW;
    PTK_TRY(ptk_take_scratch(simt, ptk_count_filter_rows(*a) * count_widest_cols(p), a->precision, &filter));
    if (p->targets.buffer && !a->is_depthwise)
        PTK_TRY(ptk_take_scratch(simt, count_rows(p) * a->result_channels, PTK_F32, &apart));
    for (int phase = 0; phase < count_phases(a->rule); phase++) {
        choose_phase(&p->args, phase);
        const int64_t entries = (int64_t)ptk_count_filter_rows(*a) * ptk_count_patch_cols(p->args);
        if (count_rows(p) == 0)
            continue;
        PTK_TRY(list_patches(simt, p));
        if (entries > 0)
            PTK_TRY(
                ptk_start_pack_filter(simt, ptk_groups_for_threads(simt, entries), 0, views[WEIGHT], filter, p->args));
        PTK_TRY(a->is_depthwise ? convolve_depthwise(simt, p, filter, views[RESULTS])
                                : multiply_patches(simt, p, filter, apart, views));
    }
    return PTK_OK;
}

PTK_PLAN(convolve)
{
    const ptk_view *views = launch->buffers;
    const ptk_convolution_args *a = launch->args;
    if (!suits_tables(simt, a))
        return ptk_start_items(simt, launch);
    patches p;
    ptk_view sources = views[SOURCES];
    PTK_TRY(unpool(simt, views, ptk_reverse_rule(a->rule),
                   (ptk_max_pool_args){a->rows, .channels = a->source_channels, .type = a->source_type}, &sources));
    PTK_TRY(open_patches(simt, views[OFFSETS], sources, a, &p));
    return convolve_phases(simt, &p, views);
}

PTK_PLAN(convolve_and_pool)
{
    if (!suits_tables(simt, launch->args))
        return ptk_start_items(simt, launch);
    patches p;
    PTK_TRY(open_patches(simt, launch->buffers[OFFSETS], launch->buffers[SOURCES], launch->args, &p));
    p.args.by_cubes = true;
    return convolve_phases(simt, &p, launch->buffers);
}

static ptk_status correlate_densely(ptk_simt *simt, const patches *p, ptk_view results, ptk_view parts)
{
    const ptk_convolution_args *a = &p->args.whole;
    ptk_product product = start_with(p);
    ptk_view sums;
    ptk_sum sum;
    PTK_TRY(ptk_take_scratch(simt, product.left.cols * a->result_channels, PTK_F32, &sums));
    product.left.across = true;
    product.right = ptk_across(ptk_rows_factor(results, a->result_type, 1, a->result_channels));
    product.out = ptk_stacked_factor(sums, PTK_F32, 1, product.left.cols, a->result_channels);
    PTK_TRY(ptk_multiply_over_rows(simt, product, ptk_count_filling_parts(simt, product.out, MOST_FILTER_PARTS), &sum));
    PTK_TRY(ptk_finish_sums(simt, product.spans, &sum, NULL));
    return ptk_start_unpack_filter(simt, ptk_groups_for_threads(simt, a->parts * ptk_count_weights(*a)), 0, sums, parts,
                                   p->args);
}

/* Its rule has no divisors. */
PTK_PLAN(correlate)
{
    enum { GIVEN = 2, PARTS };
    const ptk_view *views = launch->buffers;
    const ptk_convolution_args *a = launch->args;
    if (!suits_tables(simt, a))
        return ptk_start_items(simt, launch);
    patches p;
    ptk_view results = views[GIVEN];
    PTK_TRY(unpool(simt, views, a->rule,
                   (ptk_max_pool_args){a->rows, .channels = a->result_channels, .type = a->result_type}, &results));
    PTK_TRY(open_patches(simt, views[OFFSETS], views[SOURCES], a, &p));
    PTK_TRY(list_patches(simt, &p));
    if (!a->is_depthwise)
        return correlate_densely(simt, &p, results, views[PARTS]);
    const ptk_depthwise_args own = describe_depthwise(&p, results);
    return ptk_start_depthwise_correlate(simt, ptk_groups_for_threads(simt, launch->items / own.width), 0, p.live,
                                         p.anchors, p.reaches, p.sources, results, views[PARTS], own);
}
