#include "ops/concat/concat.h"
#include "conformance/reference/reference.h"

enum { LEFT = 1, RIGHT };

static void visit_entries(const reference_call *call, int64_t pixels, bool is_forward)
{
    FOR_ROWS (call, segment, row) {
        for (int64_t turn = 0, joined = 0; turn < 2 * pixels; turn++) {
            const tensor *side = &call->in[turn % 2 ? RIGHT : LEFT];
            const int64_t channels = side->cols / pixels;
            for (int64_t c = turn / 2 * channels; c < (turn / 2 + 1) * channels; c++, joined++) {
                if (is_forward)
                    put(call->out, row, joined, at(side, row, c));
                else
                    add_gradient(side, row, c, at(&call->dy, row, joined));
            }
        }
    }
}

static void forward(const reference_call *call)
{
    visit_entries(call, 1, true);
}

static void backward(const reference_call *call)
{
    visit_entries(call, 1, false);
}

const reference reference_concat = {forward, backward};

static void forward_channels(const reference_call *call)
{
    visit_entries(call, ptk_count_pixels(((const ptk_concat_attributes *)call->attributes)->extents), true);
}

static void backward_channels(const reference_call *call)
{
    visit_entries(call, ptk_count_pixels(((const ptk_concat_attributes *)call->attributes)->extents), false);
}

const reference reference_concat_channels = {forward_channels, backward_channels};
