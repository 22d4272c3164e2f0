#include "ops/mlpf/mlpf.h"

#include "ops/launch.h"

enum { X = 1, PT = PTK_MLPF_FIRST_HEAD, ETA, SIN_PHI, COS_PHI, ENERGY };
enum { TARGETS = 1, BINARY = PTK_MLPF_BINARY, PID, MOMENTUM, SCALES };

static ptk_mlpf_args make_args(const ptk_call *call)
{
    return (ptk_mlpf_args){ptk_call_rows(call), ptk_call_cols(call, X), ptk_call_cols(call, PID),
                           ptk_call_accumulate(call)};
}

static ptk_status expect_columns(const ptk_call *call, int input, const char *name, int64_t cols)
{
    return ptk_expect(call, input, name, PTK_F32, ptk_call_rows(call).capacity * cols);
}

static ptk_status expect_features(const ptk_call *call)
{
    if (ptk_call_cols(call, X) < PTK_ELEMENT_MOMENTUM + PTK_MOMENTUM_COLUMNS)
        return ptk_fail(PTK_ERR_ARGUMENT, "x is too narrow to hold a type and a momentum");
    return expect_columns(call, X, "x", ptk_call_cols(call, X));
}

static ptk_status expect_predictions(const ptk_call *call)
{
    PTK_TRY(expect_columns(call, BINARY, "binary", 2));
    PTK_TRY(expect_columns(call, PID, "pid", ptk_call_cols(call, PID)));
    return expect_columns(call, MOMENTUM, "momentum", PTK_MOMENTUM_COLUMNS);
}

static void set_output(ptk_call *call, int64_t cols)
{
    call->out[0].shape = ptk_matrix(PTK_F32, ptk_call_rows(call).capacity, cols);
}

static ptk_status infer_momentum(ptk_call *call)
{
    static const char *const NAMES[] = {"pt", "eta", "sin_phi", "cos_phi", "energy"};
    PTK_TRY(expect_features(call));
    for (int head = PT; head <= ENERGY; head++)
        PTK_TRY(expect_columns(call, head, NAMES[head - PT], head == PT || head == ENERGY ? 1 : 2));
    set_output(call, PTK_MOMENTUM_COLUMNS);
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(ENERGY));
    return PTK_OK;
}

static ptk_status forward_momentum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_args(call);
    return ptk_launch_mlpf_momentum_forward(queue, a.rows.capacity, in[0].values, in[X].values, in[PT].values,
                                            in[ETA].values, in[SIN_PHI].values, in[COS_PHI].values, in[ENERGY].values,
                                            call->out[0].values, a);
}

static ptk_status backward_momentum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_args(call);
    return ptk_launch_mlpf_momentum_backward(queue, a.rows.capacity, in[0].values, in[X].values, in[ENERGY].values,
                                             call->out[0].gradient, in[PT].gradient, in[ETA].gradient,
                                             in[SIN_PHI].gradient, in[COS_PHI].gradient, in[ENERGY].gradient, a);
}

const ptk_op ptk_op_mlpf_momentum = {
    .name = "mlpf_momentum",
    .differentiable = PTK_BIT(PT) | PTK_BIT(ETA) | PTK_BIT(SIN_PHI) | PTK_BIT(COS_PHI) | PTK_BIT(ENERGY),
    .infer = infer_momentum,
    .forward = forward_momentum,
    .backward = backward_momentum,
};

static ptk_status infer_decode(ptk_call *call)
{
    PTK_TRY(expect_features(call));
    PTK_TRY(expect_predictions(call));
    set_output(call, PTK_PARTICLE_COLUMNS);
    return PTK_OK;
}

static ptk_status forward_decode(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_args(call);
    return ptk_launch_mlpf_decode(queue, a.rows.capacity, in[0].values, in[X].values, in[BINARY].values, in[PID].values,
                                  in[MOMENTUM].values, call->out[0].values, a);
}

const ptk_op ptk_op_mlpf_decode = {.name = "mlpf_decode", .infer = infer_decode, .forward = forward_decode};

static ptk_status infer_loss(ptk_call *call)
{
    PTK_TRY(expect_columns(call, TARGETS, "targets", PTK_TARGET_COLUMNS));
    PTK_TRY(expect_predictions(call));
    PTK_TRY(ptk_expect(call, SCALES, "scales", PTK_F32, PTK_LOSS_TERMS));
    set_output(call, PTK_LOSS_TERMS);
    ptk_call_save(call, PTK_BIT(TARGETS) | PTK_BIT(BINARY) | PTK_BIT(PID) | PTK_BIT(MOMENTUM) | PTK_BIT(SCALES));
    return PTK_OK;
}

static ptk_status forward_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_args(call);
    return ptk_launch_mlpf_loss_forward(queue, a.rows.capacity, in[0].values, in[TARGETS].values, in[BINARY].values,
                                        in[PID].values, in[MOMENTUM].values, in[SCALES].values, call->out[0].values, a);
}

static ptk_status backward_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_args(call);
    return ptk_launch_mlpf_loss_backward(queue, a.rows.capacity, in[0].values, in[TARGETS].values, in[BINARY].values,
                                         in[PID].values, in[MOMENTUM].values, in[SCALES].values, call->out[0].gradient,
                                         in[BINARY].gradient, in[PID].gradient, in[MOMENTUM].gradient, a);
}

const ptk_op ptk_op_mlpf_loss = {
    .name = "mlpf_loss",
    .differentiable = PTK_BIT(BINARY) | PTK_BIT(PID) | PTK_BIT(MOMENTUM),
    .infer = infer_loss,
    .forward = forward_loss,
    .backward = backward_loss,
};
