#include "ops/mlpf/mlpf.h"

#include "ops/launch.h"

#include <string.h>

enum { X = 1, PT = PTK_MLPF_FIRST_HEAD, ETA, SIN_PHI, COS_PHI, ENERGY };
enum { TARGETS = 1, BINARY = PTK_MLPF_BINARY, PID, MOMENTUM, SCALES, TASK_WEIGHTS };
enum { ORDER = 1, IS_WANTED = BINARY + 1 };
enum { PILEUP = BINARY, PILEUP_SCALE };

static ptk_mlpf_args make_args(const ptk_call *call)
{
    return (ptk_mlpf_args){.rows = ptk_call_rows(call),
                           .features = ptk_call_cols(call, X),
                           .classes = ptk_call_cols(call, PID),
                           .accumulate = ptk_call_accumulate(call)};
}

static ptk_mlpf_args make_momentum_args(const ptk_call *call)
{
    ptk_mlpf_args a = make_args(call);
    memcpy(a.forms, ((const ptk_momentum_attributes *)call->attributes)->forms, sizeof a.forms);
    return a;
}

static ptk_mlpf_args make_loss_args(const ptk_call *call)
{
    ptk_mlpf_args a = make_args(call);
    a.weighs_all_errors = ((const ptk_loss_attributes *)call->attributes)->weighs_all_errors;
    return a;
}

static ptk_mlpf_args make_pileup_args(const ptk_call *call)
{
    ptk_mlpf_args a = make_args(call);
    a.classes = ptk_call_cols(call, PILEUP);
    return a;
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

static ptk_status infer_coordinates(ptk_call *call)
{
    const ptk_coordinate_attributes *attributes = call->attributes;
    PTK_TRY(expect_features(call));
    if (attributes->impact_column < 0 || attributes->impact_column + 2 > ptk_call_cols(call, X))
        return ptk_fail(PTK_ERR_ARGUMENT, "x has no eta and phi from column %d on", attributes->impact_column);
    set_output(call, PTK_COORDINATES);
    call->row_use.inputs = PTK_BIT(X);
    return PTK_OK;
}

static ptk_status forward_coordinates(ptk_queue *queue, const ptk_call *call)
{
    const ptk_coordinate_attributes *attributes = call->attributes;
    const ptk_coordinate_args a = {ptk_call_rows(call), ptk_call_cols(call, X), attributes->impact_column,
                                   attributes->scale};
    return ptk_launch_mlpf_coordinates(queue, a.rows.capacity, call->in[0].values, call->in[X].values,
                                       call->out[0].values, a);
}

const ptk_op ptk_op_mlpf_coordinates = {
    .name = "mlpf_coordinates",
    .attribute_size = sizeof(ptk_coordinate_attributes),
    .infer = infer_coordinates,
    .forward = forward_coordinates,
};

static ptk_status infer_momentum(ptk_call *call)
{
    static const char *const NAMES[] = {"pt", "eta", "sin_phi", "cos_phi", "energy"};
    const ptk_momentum_attributes *attributes = call->attributes;
    PTK_TRY(expect_features(call));
    for (int head = PT; head <= ENERGY; head++)
        PTK_TRY(expect_columns(call, head, NAMES[head - PT], attributes->forms[head - PT] == PTK_FORM_LINEAR ? 2 : 1));
    set_output(call, PTK_MOMENTUM_COLUMNS);
    call->row_use.inputs = PTK_BIT(X) | ptk_op_mlpf_momentum.differentiable;
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(ENERGY));
    return PTK_OK;
}

static ptk_status forward_momentum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_momentum_args(call);
    return ptk_launch_mlpf_momentum_forward(queue, a.rows.capacity, in[0].values, in[X].values, in[PT].values,
                                            in[ETA].values, in[SIN_PHI].values, in[COS_PHI].values, in[ENERGY].values,
                                            call->out[0].values, a);
}

static ptk_status backward_momentum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_momentum_args(call);
    return ptk_launch_mlpf_momentum_backward(queue, a.rows.capacity, in[0].values, in[X].values, in[ENERGY].values,
                                             call->out[0].gradient, in[PT].gradient, in[ETA].gradient,
                                             in[SIN_PHI].gradient, in[COS_PHI].gradient, in[ENERGY].gradient, a);
}

const ptk_op ptk_op_mlpf_momentum = {
    .name = "mlpf_momentum",
    .attribute_size = sizeof(ptk_momentum_attributes),
    .differentiable = PTK_BIT(PT) | PTK_BIT(ETA) | PTK_BIT(SIN_PHI) | PTK_BIT(COS_PHI) | PTK_BIT(ENERGY),
    .infer = infer_momentum,
    .forward = forward_momentum,
    .backward = backward_momentum,
};

static ptk_status infer_select(ptk_call *call)
{
    const ptk_rows rows = ptk_call_rows(call);
    PTK_TRY(ptk_expect(call, ORDER, "order", PTK_I32, rows.capacity));
    PTK_TRY(expect_columns(call, BINARY, "binary", 2));
    PTK_TRY(ptk_expect(call, IS_WANTED, "is_wanted", PTK_I32, 1));
    call->out[0].shape = call->in[ORDER].shape;
    call->out[1].shape = ptk_matrix(PTK_I32, rows.segments + 1, 1);
    return PTK_OK;
}

static ptk_status forward_select(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    return ptk_launch_mlpf_select(queue, 1, in[0].values, in[ORDER].values, in[BINARY].values, in[IS_WANTED].values,
                                  call->out[0].values, call->out[1].values, ptk_call_rows(call));
}

const ptk_op ptk_op_mlpf_select = {
    .name = "mlpf_select", .cuts_rows = true, .infer = infer_select, .forward = forward_select};

static ptk_status infer_decode(ptk_call *call)
{
    PTK_TRY(expect_features(call));
    PTK_TRY(expect_predictions(call));
    set_output(call, PTK_PARTICLE_COLUMNS);
    call->row_use.inputs = PTK_BIT(X) | PTK_BIT(BINARY) | PTK_BIT(PID) | PTK_BIT(MOMENTUM);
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
    PTK_TRY(ptk_expect_if_present(call, TASK_WEIGHTS, "task weights", PTK_F32, PTK_LOSS_TERMS));
    set_output(call, PTK_LOSS_TERMS);
    ptk_call_save(call, PTK_BIT(TARGETS) | PTK_BIT(BINARY) | PTK_BIT(PID) | PTK_BIT(MOMENTUM) | PTK_BIT(SCALES) |
                            PTK_BIT(TASK_WEIGHTS));
    return PTK_OK;
}

static ptk_status forward_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_loss_args(call);
    return ptk_launch_mlpf_loss_forward(queue, a.rows.capacity, in[0].values, in[TARGETS].values, in[BINARY].values,
                                        in[PID].values, in[MOMENTUM].values, in[SCALES].values, in[TASK_WEIGHTS].values,
                                        call->out[0].values, a);
}

static ptk_status backward_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_loss_args(call);
    return ptk_launch_mlpf_loss_backward(queue, a.rows.capacity, in[0].values, in[TARGETS].values, in[BINARY].values,
                                         in[PID].values, in[MOMENTUM].values, in[SCALES].values,
                                         in[TASK_WEIGHTS].values, call->out[0].gradient, in[BINARY].gradient,
                                         in[PID].gradient, in[MOMENTUM].gradient, a);
}

const ptk_op ptk_op_mlpf_loss = {
    .name = "mlpf_loss",
    .attribute_size = sizeof(ptk_loss_attributes),
    .differentiable = PTK_BIT(BINARY) | PTK_BIT(PID) | PTK_BIT(MOMENTUM),
    .infer = infer_loss,
    .forward = forward_loss,
    .backward = backward_loss,
};

static ptk_status infer_pileup_loss(ptk_call *call)
{
    PTK_TRY(expect_columns(call, TARGETS, "targets", PTK_TARGET_COLUMNS));
    PTK_TRY(expect_columns(call, PILEUP, "logits", ptk_call_cols(call, PILEUP) == 1 ? 1 : 2));
    PTK_TRY(ptk_expect(call, PILEUP_SCALE, "scale", PTK_F32, 1));
    set_output(call, 1);
    ptk_call_save(call, PTK_BIT(TARGETS) | PTK_BIT(PILEUP) | PTK_BIT(PILEUP_SCALE));
    return PTK_OK;
}

static ptk_status forward_pileup_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_pileup_args(call);
    return ptk_launch_mlpf_pileup_loss_forward(queue, a.rows.capacity, in[0].values, in[TARGETS].values,
                                               in[PILEUP].values, in[PILEUP_SCALE].values, call->out[0].values, a);
}

static ptk_status backward_pileup_loss(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_mlpf_args a = make_pileup_args(call);
    return ptk_launch_mlpf_pileup_loss_backward(queue, a.rows.capacity, in[0].values, in[TARGETS].values,
                                                in[PILEUP].values, in[PILEUP_SCALE].values, call->out[0].gradient,
                                                in[PILEUP].gradient, a);
}

const ptk_op ptk_op_mlpf_pileup_loss = {
    .name = "mlpf_pileup_loss",
    .differentiable = PTK_BIT(PILEUP),
    .infer = infer_pileup_loss,
    .forward = forward_pileup_loss,
    .backward = backward_pileup_loss,
};
