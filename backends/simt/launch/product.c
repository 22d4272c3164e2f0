#include "backends/simt/launch/product.h"

#include "backends/simt/launch/library.h"

/* With fewer rows, a part would spend more time on its result than on its sums. */
enum { LEAST_PART_ROWS = 512 };
/* CUDA keeps this much shared memory for itself in each group. */
enum { RESERVED_SHARED_BYTES = 1024 };

static bool is_stacked(const ptk_factor *factor)
{
    return factor->stacked > 0;
}

static ptk_matrix_place place_of(const ptk_factor *factor)
{
    if (factor->anchors.buffer)
        return (ptk_matrix_place){0, (int32_t)factor->channels, false};
    if (is_stacked(factor))
        return (ptk_matrix_place){factor->rows * factor->cols, (int32_t)factor->cols, false};
    return (ptk_matrix_place){factor->column_blocks > 1 ? factor->cols : 0,
                              (int32_t)(factor->column_blocks * factor->cols), true};
}

ptk_status ptk_make_stageable(ptk_simt *simt, ptk_spans spans, int32_t type, ptk_factor *factor)
{
    const int64_t padded_cols = ptk_round_up(factor->cols, (int64_t)(PTK_CHUNK_BYTES / ptk_dtype_size(type)));
    if (factor->type == type && padded_cols == factor->cols && ptk_are_aligned(&factor->values, 1))
        return PTK_OK;
    if (is_stacked(factor))
        spans = (ptk_spans){.rows = {factor->stacked * factor->rows, 1}};
    const ptk_repack_args a = {spans.rows,
                               (int32_t)ptk_max(1, factor->column_blocks),
                               (int32_t)factor->cols,
                               (int32_t)padded_cols,
                               factor->type,
                               type};
    const int64_t count = a.rows.capacity * a.blocks * padded_cols;
    const ptk_view original = factor->values;
    PTK_TRY(ptk_take_scratch(simt, count, type, &factor->values));
    factor->cols = padded_cols;
    return ptk_start_repack(simt, ptk_groups_for_threads(simt, count / PTK_QUAD), 0, spans.offsets, original,
                            factor->values, a);
}

static ptk_status make_ready(ptk_simt *simt, ptk_product p, ptk_destination to, ptk_split split, ptk_ready_product *out)
{
    const bool depth_is_ragged = p.right.across && !is_stacked(&p.right);
    const int32_t depth = depth_is_ragged ? PTK_RAGGED : (int32_t)p.left.cols;
    PTK_TRY(ptk_make_stageable(simt, p.spans, p.type, &p.left));
    PTK_TRY(ptk_make_stageable(simt, p.spans, p.type, &p.right));
    const ptk_product_args args = {
        .rows = p.spans.rows,
        .left = place_of(&p.left),
        .right = place_of(&p.right),
        .out = place_of(&p.out),
        .to = to,
        .split = split,
        .height = is_stacked(&p.out) ? (int32_t)p.out.rows : PTK_RAGGED,
        .cols = (int32_t)p.out.cols,
        .depth = depth,
        .right_is_ragged = !p.right.across && !is_stacked(&p.right),
        .blocks = (int32_t)p.spans.count,
        .by_segment = p.spans.by_segment,
        .live_blocks = (int32_t)(is_stacked(&p.right) ? p.right.stacked : p.spans.count),
        .activation = (int16_t)p.activation,
        .width = PTK_WIDTH(p.out.cols, p.bias, p.residual, p.out.values, p.slope),
        .pools = p.pools,
    };
    *out = (ptk_ready_product){
        args,
        {p.spans.offsets, p.left.values, p.right.values, p.bias, p.residual, p.out.values, p.slope, p.left.anchors,
         p.left.reaches},
        p.type,
        p.left.across,
        p.right.across,
        p.longest_span ? p.longest_span : p.spans.rows.capacity,
    };
    return PTK_OK;
}

static int64_t count_groups(const ptk_product_args *a, int block)
{
    const int64_t across = ptk_ceil_div(a->cols, block);
    if (a->height != PTK_RAGGED)
        return across * ptk_ceil_div(a->height, block) * a->split.parts * a->blocks;
    return across *
           (a->by_segment ? ptk_count_slots(a->rows, block) : ptk_ceil_div(a->rows.capacity, block) * a->blocks);
}

typedef enum block_size { TINY, SMALL, LARGE, BLOCK_SIZES } block_size;
static const int SIDES[BLOCK_SIZES] = {PTK_TINY_BLOCK, PTK_SMALL_BLOCK, PTK_LARGE_BLOCK};

static int64_t count_strip_bytes(const ptk_simt_device *device, int side)
{
    return (int64_t)sizeof(float[PTK_SUBGROUPS]) * PTK_STRIP_ROWS(side, device->has_async_copies) *
           PTK_STRIP_STRIDE(side);
}

/* What leaves room for a second group, whose sums hide this one's epilogue. */
static int64_t count_room(const ptk_simt_device *device)
{
    return ptk_min((int64_t)device->shared_per_group,
                   (int64_t)device->shared_per_multiprocessor / 2 - RESERVED_SHARED_BYTES);
}

/* A block of twice the side reads half as much, so it wins unless it leaves much of the device or of itself idle. */
static block_size choose_block(const ptk_simt_device *device, const ptk_ready_product *p)
{
    const int64_t height = p->args.height == PTK_RAGGED ? p->longest_span : p->args.height;
    const block_size least = p->views[PTK_ANCHORS].buffer ? SMALL : TINY;
    if (device->set != PTK_GROUP_SET)
        return (block_size)ptk_max(least, device->set - PTK_TINY_SET);
    block_size size =
        device->has_few_registers || count_strip_bytes(device, PTK_LARGE_BLOCK) > count_room(device) ? SMALL : LARGE;
    while (size > least && (ptk_min(height, p->args.cols) <= SIDES[size - 1] ||
                            4 * count_groups(&p->args, SIDES[size]) < 3 * (int64_t)device->multiprocessors))
        size--;
    return size;
}

/* Registers hold only one ahead. */
static int16_t choose_stages(const ptk_simt_device *device, int64_t stage_bytes)
{
    return (int16_t)(device->has_async_copies ? ptk_max(2, ptk_min(PTK_MAX_STAGES, count_room(device) / stage_bytes))
                                              : 2);
}

/* Sets the stages, and returns the bytes of shared memory. A shallow product leaves the last stages empty. */
static size_t lay_out_pipeline(const ptk_simt_device *device, const ptk_ready_product *p, int side, int16_t *stages)
{
    const bool is_deep = device->has_async_copies && !p->views[PTK_ANCHORS].buffer;
    const int64_t stage_bytes = 2 * (int64_t)PTK_PANEL_BYTES(side, is_deep);
    const int64_t depth_bytes =
        p->args.depth == PTK_RAGGED ? INT32_MAX : p->args.depth * (int64_t)ptk_dtype_size(p->type);
    *stages = choose_stages(device, stage_bytes);
    return (size_t)ptk_max(count_strip_bytes(device, side),
                           stage_bytes * ptk_min(*stages, ptk_ceil_div(depth_bytes, PTK_DEPTH_BYTES(side, is_deep))));
}

#define LAYOUTS(name)                                                                         \
    {                                                                                         \
        PTK_TILE_KERNEL_##name##_dd, PTK_TILE_KERNEL_##name##_dx, PTK_TILE_KERNEL_##name##_xx \
    }

ptk_status ptk_start_product(ptk_simt *simt, const ptk_ready_product *product)
{
    static const int KERNELS[BLOCK_SIZES][3] = {LAYOUTS(product_tiny), LAYOUTS(product_small), LAYOUTS(product_large)};
    static const int PATCH_KERNELS[BLOCK_SIZES][2] = {
        [SMALL] = {PTK_TILE_KERNEL_patches_small_dd, PTK_TILE_KERNEL_patches_small_xx},
        [LARGE] = {PTK_TILE_KERNEL_patches_large_dd, PTK_TILE_KERNEL_patches_large_xx},
    };
    const bool has_patches = product->views[PTK_ANCHORS].buffer;
    const block_size size = choose_block(simt->device, product);
    ptk_product_args a = product->args;
    const size_t shared_bytes = lay_out_pipeline(simt->device, product, SIDES[size], &a.stages);
    const int kernel = has_patches ? PATCH_KERNELS[size][product->left_across]
                                   : KERNELS[size][product->left_across + product->right_across];
    return ptk_start_grid(simt, &(ptk_grid){ptk_tile_image(product->type), kernel, count_groups(&a, SIDES[size]),
                                            shared_bytes, has_patches ? PTK_PRODUCT_VIEWS : PTK_ANCHORS, product->views,
                                            &a, sizeof a, 0, 0});
}

/* A launch's blocks are its segments, so each block of columns takes a launch of its own. */
static ptk_status start_column_blocks(ptk_simt *simt, ptk_ready_product product, int64_t count)
{
    ptk_product_args *a = &product.args;
    const size_t left_step = (size_t)a->left.block_step * ptk_dtype_size(product.type);
    const size_t right_step = (size_t)a->right.block_step * ptk_dtype_size(product.type);
    const size_t out_step = (size_t)a->out.block_step * ptk_dtype_size(a->to.type);
    a->left.block_step = a->right.block_step = a->out.block_step = 0;
    for (int64_t block = 0; block < count; block++) {
        PTK_TRY(ptk_start_product(simt, &product));
        product.views[PTK_LEFT].offset += left_step;
        product.views[PTK_RIGHT].offset += right_step;
        product.views[PTK_OUT_VIEW].offset += out_step;
    }
    return PTK_OK;
}

ptk_status ptk_multiply_rows(ptk_simt *simt, ptk_product product)
{
    if (!product.out.values.buffer)
        return PTK_OK;
    ptk_ready_product ready;
    PTK_TRY(make_ready(simt, product, (ptk_destination){0, product.out.type, product.accumulate}, (ptk_split){1, 1, 1},
                       &ready));
    if (product.spans.by_segment && product.out.column_blocks > 1)
        return start_column_blocks(simt, ready, product.out.column_blocks);
    return simt->library ? ptk_start_fastest_product(simt, &ready) : ptk_start_product(simt, &ready);
}

int64_t ptk_count_filling_parts(const ptk_simt *simt, ptk_factor out, int64_t most)
{
    const int64_t blocks =
        out.stacked * ptk_ceil_div(out.rows, PTK_LARGE_BLOCK) * ptk_ceil_div(out.cols, PTK_LARGE_BLOCK);
    return ptk_min(most, 2 * (int64_t)simt->device->multiprocessors / blocks);
}

ptk_status ptk_multiply_over_rows(ptk_simt *simt, ptk_product product, int64_t most_parts, ptk_sum *sum,
                                  ptk_sum *row_sums)
{
    *sum = (ptk_sum){.result = product.out.values, .type = product.out.type, .accumulate = product.accumulate};
    if (!sum->result.buffer)
        return PTK_OK;
    const ptk_split split = ptk_choose_split(product.spans.rows, most_parts, LEAST_PART_ROWS);
    PTK_TRY(ptk_prepare_sum(simt, sum, split, product.spans.count, product.out.rows * product.out.cols));
    product.out.values = sum->written;
    ptk_ready_product ready;
    PTK_TRY(make_ready(simt, product, sum->to, split, &ready));
    if (row_sums) {
        PTK_TRY(ptk_prepare_sum(simt, row_sums, split, product.spans.count, product.out.rows));
        ready.views[PTK_SLOPE] = row_sums->written;
        ready.args.accumulates_row_sums = (int16_t)row_sums->to.accumulate;
    }
    return ptk_start_product(simt, &ready);
}
