#include "ops/pixels/pixels.h"
#include "conformance/reference/reference.h"

enum { X = 1 };
enum { Y, CORNERS };

/* The column of x at one corner of the cube of a column of y. */
static int64_t find_corner(const reference_call *call, int64_t col, int corner)
{
    const int32_t *extents = ((const ptk_pixel_attributes *)call->attributes)->extents;
    const int64_t channels = call->in[X].cols / ptk_count_pixels(extents);
    int64_t found = col % channels, step = channels, pixel = col / channels;
    for (int axis = PTK_AXES - 1; axis >= 0; corner /= 2, pixel /= extents[axis] / 2, step *= extents[axis--])
        found += (pixel % (extents[axis] / 2) * 2 + corner % 2) * step;
    return found;
}

static int choose_corner(const reference_call *call, int64_t row, int64_t col)
{
    int chosen = 0;
    for (int corner = 1; corner < 8; corner++) {
        const double value = at(&call->in[X], row, find_corner(call, col, corner)).value;
        if (isnan(value) || value > at(&call->in[X], row, find_corner(call, col, chosen)).value)
            chosen = corner;
    }
    return chosen;
}

static void pool(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        for (int64_t col = 0; col < call->out[Y].cols; col++) {
            const int corner = choose_corner(call, row, col);
            put(&call->out[Y], row, col, at(&call->in[X], row, find_corner(call, col, corner)));
            put(&call->out[CORNERS], row, col, exact(corner));
        }
    }
}

static void unpool(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->dy.cols; col++)
            add_gradient(&call->in[X], row, find_corner(call, col, choose_corner(call, row, col)),
                         at(&call->dy, row, col));
}

const reference reference_max_pool = {pool, unpool};

static real per_pixel(const reference_call *call, real x)
{
    return times(x, constant((double)call->out[Y].cols / (double)call->in[X].cols));
}

static void average(const reference_call *call)
{
    const int64_t channels = call->out[Y].cols;
    FOR_ROWS (call, segment, row) {
        for (int64_t channel = 0; channel < channels; channel++) {
            sum terms = {0};
            for (int64_t col = channel; col < call->in[X].cols; col += channels)
                add(&terms, at(&call->in[X], row, col));
            put(&call->out[Y], row, channel, per_pixel(call, total(terms)));
        }
    }
}

static void differentiate_average(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->in[X].cols; col++)
            add_gradient(&call->in[X], row, col, per_pixel(call, at(&call->dy, row, col % call->dy.cols)));
}

const reference reference_pixel_mean = {average, differentiate_average};

static void spread(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->out[Y].cols; col++)
            put(&call->out[Y], row, col, at(&call->in[X], row, col % call->in[X].cols));
}

static void differentiate_spread(const reference_call *call)
{
    FOR_ROWS (call, segment, row)
        for (int64_t col = 0; col < call->dy.cols; col++)
            add_gradient(&call->in[X], row, col % call->in[X].cols, at(&call->dy, row, col));
}

const reference reference_pixel_spread = {spread, differentiate_spread};
