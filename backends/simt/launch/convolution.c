/* Convolutions as products of patches. See backends/simt/patches.h. */
#include "backends/simt/launch/product.h"
#include "backends/simt/launch/unpooling.h"

_Static_assert(3 * PTK_MAX_TAPS <= 32, "an anchor has a bit for each tap along each axis");

enum { OFFSETS, SOURCES, WEIGHT, RESULTS, CORNERS };
enum { MOST_FILTER_PARTS = 256, MOST_CUTS = 16, LEAST_CUT_PIXELS = 16 };

/* One phase of a convolution, and its tables. Later phases are no larger than these have room for. */
typedef struct patches {
    ptk_patch_args args;
    ptk_view offsets, sources;
    ptk_view live; /* the offsets of its rows */
    ptk_view anchors, reaches, targets;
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

static ptk_status take_table(ptk_simt *simt, int64_t count, size_t size, ptk_view *out)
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
    PTK_TRY(take_table(simt, count_rows(p), sizeof(ptk_anchor), &p->anchors));
    return take_table(simt, count_widest_cols(p) / run, sizeof(ptk_reach), &p->reaches);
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

/* With `unplaced`, the rows go there in float32, and then to their targets. */
static ptk_status multiply_patches(ptk_simt *simt, const patches *p, ptk_view filter, ptk_view unplaced,
                                   const ptk_view *views)
{
    const ptk_convolution_args *a = &p->args.whole;
    ptk_product product = start_with(p);
    product.right = ptk_stacked_factor(filter, a->precision, 1, a->result_channels, product.left.cols);
    product.out = unplaced.buffer ? ptk_rows_factor(unplaced, PTK_F32, 1, a->result_channels)
                                  : ptk_rows_factor(views[RESULTS], a->result_type, 1, a->result_channels);
    product.accumulate = a->add && !unplaced.buffer;
    product.pools = p->args.by_cubes;
    product.slope = product.pools ? views[CORNERS] : PTK_NO_VIEW;
    PTK_TRY(ptk_multiply_rows(simt, product));
    if (!unplaced.buffer)
        return PTK_OK;
    const ptk_view buffers[] = {p->live, p->targets, unplaced, views[RESULTS]};
    const ptk_copy_args copy = {product.spans.rows, a->result_channels, PTK_F32, a->result_type, true, a->add};
    return ptk_simt_copy_rows(simt, &(ptk_kernel_launch){PTK_KERNEL_copy_rows, copy.rows.capacity * copy.cols,
                                                         PTK_COUNT(buffers), buffers, &copy, sizeof copy});
}

static ptk_status convolve_phases(ptk_simt *simt, patches *p, const ptk_view *views)
{
    const ptk_convolution_args *a = &p->args.whole;
    ptk_view filter, unplaced = PTK_NO_VIEW;
    PTK_TRY(ptk_take_scratch(simt, ptk_count_filter_rows(*a) * count_widest_cols(p), a->precision, &filter));
    if (p->targets.buffer && !a->is_depthwise)
        PTK_TRY(ptk_take_scratch(simt, count_rows(p) * a->result_channels, PTK_F32, &unplaced));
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
                                : multiply_patches(simt, p, filter, unplaced, views));
    }
    return PTK_OK;
}

static ptk_status convolve(ptk_simt *simt, const ptk_view *views, const ptk_convolution_args *a)
{
    patches p;
    PTK_TRY(open_patches(simt, views[OFFSETS], views[SOURCES], a, &p));
    return convolve_phases(simt, &p, views);
}

PTK_PLAN(convolve)
{
    const ptk_view *views = launch->buffers;
    if (!suits_tables(simt, launch->args))
        return ptk_start_items(simt, launch);
    return views[CORNERS].buffer ? ptk_run_unpooled(simt, launch, convolve) : convolve(simt, views, launch->args);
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
    PTK_TRY(ptk_multiply_over_rows(simt, product, ptk_count_filling_parts(simt, product.out, MOST_FILTER_PARTS), &sum,
                                   NULL));
    PTK_TRY(ptk_finish_sums(simt, product.spans, &sum, NULL));
    return ptk_start_unpack_filter(simt, ptk_groups_for_threads(simt, a->parts * ptk_count_weights(*a)), 0, sums, parts,
                                   p->args);
}

/* The operator's parts are too few to fill a GPU, so each is cut again, by the size of one sample alone. */
static ptk_status correlate_depthwise(ptk_simt *simt, const patches *p, ptk_view results, ptk_view parts)
{
    const ptk_convolution_args *a = &p->args.whole;
    const int64_t values = a->parts * ptk_count_weights(*a);
    const int64_t cuts = ptk_max(1, ptk_min(MOST_CUTS, ptk_count_results(a->rule) / a->parts / LEAST_CUT_PIXELS));
    const ptk_spans spans = {.rows = {cuts, 1}, .count = 1};
    ptk_depthwise_args own = describe_depthwise(p, results);
    ptk_sum sum = {.result = parts, .accumulate = a->add};
    /* The kernel cannot add to a result, so even a single cut is a part. */
    PTK_TRY(ptk_prepare_sum(simt, &sum, (ptk_split){(int16_t)ptk_max(2, cuts), MOST_CUTS, 1}, 1, values));
    own.parts = (int32_t)cuts * a->parts;
    PTK_TRY(ptk_start_depthwise_correlate(simt, ptk_groups_for_threads(simt, cuts * values / own.width), 0, p->live,
                                          p->anchors, p->reaches, p->sources, results, sum.written, own));
    return ptk_finish_sums(simt, spans, &sum, NULL);
}

/* Its rule has no divisors. */
static ptk_status correlate(ptk_simt *simt, const ptk_view *views, const ptk_convolution_args *a)
{
    enum { GIVEN = 2, PARTS };
    patches p;
    PTK_TRY(open_patches(simt, views[OFFSETS], views[SOURCES], a, &p));
    PTK_TRY(list_patches(simt, &p));
    return (a->is_depthwise ? correlate_depthwise : correlate_densely)(simt, &p, views[GIVEN], views[PARTS]);
}

PTK_PLAN(correlate)
{
    const ptk_view *views = launch->buffers;
    if (!suits_tables(simt, launch->args))
        return ptk_start_items(simt, launch);
    return views[CORNERS].buffer ? ptk_run_unpooled(simt, launch, correlate) : correlate(simt, views, launch->args);
}
