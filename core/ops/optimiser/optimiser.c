#include "ops/optimiser/optimiser.h"

#include "ops/launch.h"

enum { CHUNKS = PTK_STEP_CHUNKS, GRADIENTS, HYPER, TENSORS };
enum { WEIGHTS = PTK_STEP_WEIGHTS, FIRST, SECOND };

static int64_t count_weights(const ptk_call *call)
{
    return ptk_call_rows(call).capacity;
}

static ptk_status infer_sgd(ptk_call *call)
{
    PTK_TRY(ptk_expect(call, GRADIENTS, "gradients", PTK_F32, count_weights(call)));
    PTK_TRY(ptk_expect(call, HYPER, "hyper", PTK_F32, PTK_HYPER_COUNT));
    call->out[WEIGHTS].shape = call->in[GRADIENTS].shape;
    return PTK_OK;
}

static ptk_status step_sgd(ptk_queue *queue, const ptk_call *call)
{
    const ptk_flat_args a = {count_weights(call)};
    return ptk_launch_sgd_step(queue, a.count, call->in[GRADIENTS].values, call->in[HYPER].values,
                               call->out[WEIGHTS].values, a);
}

const ptk_op ptk_op_sgd = {.name = "sgd", .updates_outputs = true, .infer = infer_sgd, .forward = step_sgd};

static ptk_status infer_momentum(ptk_call *call)
{
    PTK_TRY(infer_sgd(call));
    call->out[FIRST].shape = call->out[WEIGHTS].shape;
    return PTK_OK;
}

static ptk_status step_momentum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_flat_args a = {count_weights(call)};
    return ptk_launch_momentum_step(queue, a.count, call->in[GRADIENTS].values, call->in[HYPER].values,
                                    call->out[WEIGHTS].values, call->out[FIRST].values, a);
}

const ptk_op ptk_op_momentum = {
    .name = "momentum", .updates_outputs = true, .infer = infer_momentum, .forward = step_momentum};

static ptk_status infer_adamw(ptk_call *call)
{
    PTK_TRY(infer_sgd(call));
    call->out[FIRST].shape = call->out[SECOND].shape = call->out[WEIGHTS].shape;
    return PTK_OK;
}

static ptk_status launch_adam(ptk_queue *queue, const ptk_call *call, ptk_view squared_norm, ptk_view directions,
                              bool decays_gradients)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_adam_args a = {count_weights(call), decays_gradients};
    return ptk_launch_adam_step(queue, a.count, in[GRADIENTS].values, in[HYPER].values, squared_norm,
                                out[WEIGHTS].values, out[FIRST].values, out[SECOND].values, directions, a);
}

static ptk_status step_adamw(ptk_queue *queue, const ptk_call *call)
{
    return launch_adam(queue, call, PTK_NO_VIEW, PTK_NO_VIEW, false);
}

const ptk_op ptk_op_adamw = {.name = "adamw", .updates_outputs = true, .infer = infer_adamw, .forward = step_adamw};

static ptk_status step_adam(ptk_queue *queue, const ptk_call *call)
{
    return launch_adam(queue, call, PTK_NO_VIEW, PTK_NO_VIEW, true);
}

const ptk_op ptk_op_adam = {.name = "adam", .updates_outputs = true, .infer = infer_adamw, .forward = step_adam};

/* LAMB's workspace, as offsets in floats. The directions come first. */
typedef struct lamb_layout {
    ptk_rows tensors; /* the chunks, grouped */
    int64_t chunk_squares, weight_squares, direction_squares, gradient_square, end;
} lamb_layout;

static lamb_layout lay_out_lamb(const ptk_call *call)
{
    lamb_layout at = {.tensors = {ptk_call_rows(call).segments, ptk_shape_count(&call->in[TENSORS].shape) - 1}};
    at.chunk_squares = count_weights(call);
    at.weight_squares = at.chunk_squares + at.tensors.capacity;
    at.direction_squares = at.weight_squares + at.tensors.segments;
    at.gradient_square = at.direction_squares + at.tensors.segments;
    at.end = at.gradient_square + 1;
    return at;
}

static ptk_view workspace_at(const ptk_call *call, int64_t floats)
{
    return ptk_view_at(call->workspace, (size_t)floats * sizeof(float));
}

static ptk_status infer_lamb(ptk_call *call)
{
    PTK_TRY(infer_adamw(call));
    const lamb_layout at = lay_out_lamb(call);
    if (!ptk_present(&call->in[CHUNKS]) || at.tensors.segments < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "the offsets of the chunks or of the tensors are missing");
    PTK_TRY(ptk_expect(call, TENSORS, "tensors", PTK_I32, at.tensors.segments + 1));
    call->forward_workspace = (size_t)at.end * sizeof(float);
    return PTK_OK;
}

/* The squared norm of each tensor of x, or with no `tensors` of all x. */
static ptk_status sum_squares(ptk_queue *queue, const ptk_call *call, ptk_view x, ptk_view tensors, int64_t result)
{
    const lamb_layout at = lay_out_lamb(call);
    const ptk_view parts = workspace_at(call, at.chunk_squares);
    const ptk_segment_args a = {{at.tensors.capacity, tensors.buffer ? at.tensors.segments : 1}, 1, PTK_F32, false};
    PTK_TRY(ptk_launch_chunk_squares(queue, a.rows.capacity, call->in[CHUNKS].values, x, parts, ptk_call_rows(call)));
    return ptk_launch_segment_sum(queue, a.rows.segments, tensors, parts, workspace_at(call, result), a);
}

ptk_status ptk_lamb_run_phase(ptk_queue *queue, const ptk_call *call, int phase, ptk_view *sums, int64_t *count)
{
    const ptk_operand *in = call->in;
    const lamb_layout at = lay_out_lamb(call);
    const ptk_view directions = call->workspace, weights = call->out[WEIGHTS].values;
    *sums = workspace_at(call, phase == 0 ? at.gradient_square : at.weight_squares);
    switch (phase) {
    case 0:
        *count = 1;
        return sum_squares(queue, call, in[GRADIENTS].values, PTK_NO_VIEW, at.gradient_square);
    case 1:
        *count = 2 * at.tensors.segments;
        PTK_TRY(launch_adam(queue, call, workspace_at(call, at.gradient_square), directions, false));
        PTK_TRY(sum_squares(queue, call, weights, in[TENSORS].values, at.weight_squares));
        return sum_squares(queue, call, directions, in[TENSORS].values, at.direction_squares);
    default:
        *count = 0;
        return ptk_launch_lamb_step(queue, at.tensors.capacity, in[CHUNKS].values, in[TENSORS].values, in[HYPER].values,
                                    directions, workspace_at(call, at.weight_squares),
                                    workspace_at(call, at.direction_squares), weights, at.tensors);
    }
}

static ptk_status step_lamb(ptk_queue *queue, const ptk_call *call)
{
    for (int phase = 0; phase < PTK_LAMB_PHASES; phase++)
        PTK_TRY(ptk_lamb_run_phase(queue, call, phase, &(ptk_view){0}, &(int64_t){0}));
    return PTK_OK;
}

const ptk_op ptk_op_lamb = {.name = "lamb", .updates_outputs = true, .infer = infer_lamb, .forward = step_lamb};

static ptk_status infer_loss_scale(ptk_call *call)
{
    const int64_t rows = ptk_call_rows(call).capacity;
    PTK_TRY(ptk_expect(call, PTK_SCALING_SQUARED_NORM, "squared norm", PTK_F32, rows));
    call->out[PTK_SCALING_SCALER].shape = ptk_matrix(PTK_F32, rows, PTK_SCALER_COUNT);
    call->out[PTK_SCALING_HYPER].shape = ptk_matrix(PTK_F32, rows, PTK_HYPER_COUNT);
    return PTK_OK;
}

static ptk_status step_loss_scale(ptk_queue *queue, const ptk_call *call)
{
    const ptk_flat_args a = {ptk_call_rows(call).capacity};
    return ptk_launch_loss_scale_step(queue, a.count, call->in[PTK_SCALING_SQUARED_NORM].values,
                                      call->out[PTK_SCALING_SCALER].values, call->out[PTK_SCALING_HYPER].values, a);
}

const ptk_op ptk_op_loss_scale = {
    .name = "loss_scale", .updates_outputs = true, .infer = infer_loss_scale, .forward = step_loss_scale};
