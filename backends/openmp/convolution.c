/* Convolutions as products. The patches of a slab of results are copied out, so the scratch does not grow with the
 * images. */
#include "backends/openmp/plans.h"
#include "ops/op.h"

enum { OFFSETS, SOURCES, WEIGHT, RESULTS, CORNERS };
/* A slab has about so many floats, and whole cubes and tiles. */
enum { SLAB_FLOATS = PTK_SLAB_MEGABYTES << 18, SLAB_GRAIN = PTK_POOL_CORNERS * PTK_TILE_ROWS, LEAST_SLAB_ROWS = 1024 };
enum { LIVE_FLOATS = 16 }; /* the offsets of a slab's rows, with which the scratch starts */

static int64_t count_pixels(const ptk_convolution_args *a)
{
    return a->rows.capacity * ptk_count_results(a->rule);
}

static int64_t count_patch_cols(const ptk_convolution_args *a)
{
    return ptk_count_weights(*a) / a->result_channels;
}

static int64_t count_pieces(const ptk_convolution_args *a)
{
    return ptk_ceil_div(a->source_channels, PTK_PIECE_CHANNELS);
}

/* The first. Where slabs are cut does not depend on the capacity. */
static ptk_patch_slab cut_slab(const ptk_convolution_args *a)
{
    const int64_t stride = stride_of_copy(count_patch_cols(a));
    const int64_t rows = ptk_max(LEAST_SLAB_ROWS, SLAB_FLOATS / (stride + a->result_channels));
    return (ptk_patch_slab){*a, 0, ptk_min(ptk_round_up(rows, SLAB_GRAIN), count_pixels(a)), stride, false};
}

static int64_t size_of_slab(ptk_patch_slab slab)
{
    return (slab.rows + PTK_TILE_ROWS) * slab.stride;
}

static void copy_patches(const ptk_offloader *self, void *offsets, void *sources, void *corners, float *patches,
                         ptk_patch_slab slab)
{
    run_copy_patches(self, slab.rows * ptk_count_taps(slab.convolution.rule) * count_pieces(&slab.convolution), offsets,
                     sources, corners, self->scratch, patches, slab);
}

static ptk_status convolve_in_slabs(ptk_offloader *self, void *const *b, const ptk_convolution_args *a, bool pools)
{
    const int64_t depth = count_patch_cols(a), cols = a->result_channels;
    const ptk_patch_slab of_filter = {*a, 0, depth, stride_of_copy(cols), false};
    ptk_patch_slab slab = cut_slab(a);
    slab.by_cubes = pools;
    PTK_TRY(ptk_reserve_offload_scratch(self, LIVE_FLOATS + size_of_slab(of_filter) + size_of_slab(slab) +
                                                  (pools ? slab.rows * cols : 0)));
    float *filter = self->scratch + LIVE_FLOATS, *patches = filter + size_of_slab(of_filter);
    float *sums = patches + size_of_slab(slab);
    const ptk_row_product_args product = {{slab.rows, 1},
                                          depth,
                                          cols,
                                          1,
                                          1,
                                          slab.stride,
                                          of_filter.stride,
                                          .activation = PTK_IDENTITY,
                                          .type = pools ? PTK_F32 : a->result_type};
    run_copy_filter(self, ptk_count_weights(*a), b[WEIGHT], filter, of_filter);
    for (; slab.first < count_pixels(a); slab.first += slab.rows) {
        void *out = pools ? (char *)sums : (char *)b[RESULTS] + slab.first * cols * ptk_dtype_size(a->result_type);
        copy_patches(self, b[OFFSETS], b[SOURCES], pools ? NULL : b[CORNERS], patches, slab);
        run_row_product(self, ptk_ceil_div(slab.rows, PTK_TILE_ROWS) * count_panels(cols), self->scratch, patches,
                        filter, NULL, a->add ? out : NULL, out, NULL, product);
        if (pools)
            run_pool_slab(self, slab.rows / PTK_POOL_CORNERS * cols, self->scratch, sums, b[RESULTS], b[CORNERS], slab);
    }
    return PTK_OK;
}

PTK_TILED_PLAN(convolve)
{
    const ptk_convolution_args *a = args;
    if (!a->is_depthwise)
        return convolve_in_slabs(self, b, a, false);
    const ptk_patch_slab of_filter = {*a, .stride = a->result_channels};
    PTK_TRY(ptk_reserve_offload_scratch(self, ptk_count_weights(*a)));
    run_copy_filter(self, ptk_count_weights(*a), b[WEIGHT], self->scratch, of_filter);
    run_convolve_pieces(self, count_pixels(a) * count_pieces(a), b[OFFSETS], b[SOURCES], self->scratch, b[RESULTS],
                        of_filter);
    return PTK_OK;
}

PTK_TILED_PLAN(convolve_and_pool)
{
    return convolve_in_slabs(self, b, args, true);
}

static ptk_axis_rule keep_results(ptk_axis_rule axis)
{
    return (ptk_axis_rule){axis.results, axis.results, .taps = 1, .scale = 1, .divisor = 1};
}

/* The results are copied as patches too, with one tap. */
static ptk_patch_slab slab_of_results(ptk_patch_slab slab)
{
    ptk_convolution_args *a = &slab.convolution;
    a->rule = (ptk_tap_rule){keep_results(a->rule.depth), keep_results(a->rule.height), keep_results(a->rule.width)};
    a->source_channels = a->result_channels;
    a->source_type = a->result_type;
    slab.stride = stride_of_copy(a->result_channels);
    return slab;
}

PTK_TILED_PLAN(correlate)
{
    enum { GIVEN = 2, PARTS };
    const ptk_convolution_args *a = args;
    if (a->is_depthwise) {
        run_correlate_pieces(self, count_pieces(a) * a->parts * ptk_count_taps(a->rule), b[OFFSETS], b[SOURCES],
                             b[GIVEN], b[PARTS], *a);
        return PTK_OK;
    }
    ptk_patch_slab slab = cut_slab(a);
    const int64_t weights = ptk_count_weights(*a), parts = count_parts(slab.rows);
    const ptk_parts_args product = {{slab.rows, 1},     1,           count_patch_cols(a),
                                    a->result_channels, slab.stride, .right_stride = slab_of_results(slab).stride};
    PTK_TRY(ptk_reserve_offload_scratch(self, LIVE_FLOATS + size_of_slab(slab) + size_of_slab(slab_of_results(slab)) +
                                                  (parts + 1) * weights));
    float *patches = self->scratch + LIVE_FLOATS, *results = patches + size_of_slab(slab);
    float *total = results + size_of_slab(slab_of_results(slab)), *sums = total + weights;
    for (; slab.first < count_pixels(a); slab.first += slab.rows) {
        copy_patches(self, b[OFFSETS], b[SOURCES], NULL, patches, slab);
        copy_patches(self, b[OFFSETS], b[GIVEN], b[CORNERS], results, slab_of_results(slab));
        run_product_parts(self, parts * count_tiles(product), self->scratch, patches, results, sums, product);
        add_up(self, sums, parts, total, product, slab.first > 0);
    }
    run_put_filter(self, a->parts * weights, total, b[PARTS], *a);
    return PTK_OK;
}
