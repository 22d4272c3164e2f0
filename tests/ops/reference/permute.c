#include "ops/permute/permute.h"
#include "conformance/reference/reference.h"

enum { X = 1, ORDER };

typedef struct move {
    int64_t from, to;
} move;

static move find_move(const reference_call *call, int64_t row)
{
    const ptk_permute_attributes *attributes = call->attributes;
    const int64_t named = call->in[ORDER].values ? index_at(&call->in[ORDER], row, 0) : row;
    return attributes->inverse ? (move){row, named} : (move){named, row};
}

static void forward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const move m = find_move(call, row);
        for (int64_t c = 0; c < call->in[X].cols; c++)
            put(call->out, m.to, c, at(&call->in[X], m.from, c));
    }
}

static void backward(const reference_call *call)
{
    FOR_ROWS (call, segment, row) {
        const move m = find_move(call, row);
        for (int64_t c = 0; c < call->in[X].cols; c++)
            add_gradient(&call->in[X], m.from, c, at(&call->dy, m.to, c));
    }
}

const reference reference_permute = {forward, backward};
