#include "cli/suite/operators.h"

#include "base/random.h"
#include "cli/output.h"
#include "ops/mlpf/mlpf.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct survey {
    const context *c;
    const examiner *examiner;
    const char *preset, *only;
    ptk_queue *queue; /* the model's */
    json_t **rows;
    json_t *seen;   /* rows, by signature */
    json_t *counts; /* of rows, by name */
} survey;

static uint64_t mix_operand(uint64_t hash, const ptk_operand *operand, bool backward)
{
    hash = ptk_mix(hash, (uint64_t)operand->shape.type + 8 * (uint64_t)(backward && operand->gradient.buffer));
    for (int d = 0; d < operand->shape.rank; d++)
        hash = ptk_mix(hash, (uint64_t)operand->shape.dims[d]);
    return hash;
}

/* The attributes are left out, since their padding is undefined. An activation shows in what is saved. */
static uint64_t sign(const ptk_op *op, const ptk_call *call, bool backward)
{
    uint64_t hash = ptk_mix_text(backward + 2 * call->out[0].saved, op->name);
    for (int i = 1; i < PTK_MAX_INPUTS; i++)
        hash = mix_operand(hash, &call->in[i], backward);
    return mix_operand(hash, &call->out[0], backward);
}

typedef struct row_text {
    char text[96];
} row_text;

/* Images show their extents, but for a depth of 1. */
static row_text describe_row(const ptk_shape *shape)
{
    row_text own = {""};
    const bool is_image = shape->rank == PTK_MAX_RANK;
    for (int d = shape->dims[1] > 1 ? 1 : 2; is_image && d < PTK_MAX_RANK - 1; d++)
        sprintf(strchr(own.text, '\0'), "%" PRId64 "x", shape->dims[d]);
    sprintf(strchr(own.text, '\0'), "%" PRId64, is_image ? shape->dims[PTK_MAX_RANK - 1] : ptk_shape_cols(shape));
    return own;
}

static json_t *describe_size(const ptk_call *call)
{
    const ptk_shape *in = &call->in[1].shape;
    return json_sprintf("%" PRId64 " x %s > %s", in->dims[0], describe_row(in).text,
                        describe_row(&call->out[0].shape).text);
}

static ptk_status add_row(survey *s, const ptk_op *op, const ptk_call *call, bool backward, json_t **out)
{
    char family[128];
    snprintf(family, sizeof family, "%s %s %s", s->preset, op->name, backward ? "backward" : "forward");
    const int number = (int)json_integer_value(json_object_get(s->counts, family)) + 1;
    ptk_json_put(&s->counts, family, json_integer(number));
    json_t *row = start_row(s->c, "operator", json_sprintf("%s %d", family, number), describe_size(call));
    ptk_json_put(&row, "model", json_string(s->preset));
    ptk_json_put(&row, "operator", json_string(op->name));
    ptk_json_put(&row, "pass", json_string(backward ? "backward" : "forward"));
    ptk_json_put(&row, "calls", json_integer(1));
    const ptk_status status = examine(s->examiner, op, call, backward, s->queue, &row);
    ptk_json_append(s->rows, row);
    *out = *s->rows ? row : NULL;
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s %d", family, number);
}

static ptk_status observe(void *state, const ptk_op *op, const ptk_call *call, bool backward)
{
    survey *s = state;
    if ((s->only && strcmp(s->only, op->name) != 0) || (backward && !op->differentiable))
        return PTK_OK;
    char signature[24];
    snprintf(signature, sizeof signature, "%" PRIx64, sign(op, call, backward));
    json_t *row = json_object_get(s->seen, signature), *calls = json_object_get(row, "calls");
    if (row) {
        json_integer_set(calls, json_integer_value(calls) + 1);
        return PTK_OK;
    }
    PTK_TRY(add_row(s, op, call, backward, &row));
    return json_object_set(s->seen, signature, row) == 0 ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot hold the results");
}

static ptk_status observe_decoding(void *state, const ptk_op *op, const ptk_call *call, bool backward)
{
    return op == &ptk_op_mlpf_decode ? observe(state, op, call, backward) : PTK_OK;
}

/* A step of training, the optimiser's update after it, and then what only inference has. */
static ptk_status watch_steps(survey *s, model_work *work)
{
    const ptk_optimiser *optimiser = &work->stepper.optimiser;
    ptk_profile profile = {.observe = observe, .observer = s};
    s->queue = work->trainable.queue;
    *work->profile = &profile;
    PTK_TRY(run_step(work));
    PTK_TRY(observe(s, optimiser->op, &optimiser->call, false));
    profile.observe = observe_decoding;
    work->task.is_training = false;
    return run_step(work);
}

ptk_status time_operators(const context *c, const examiner *e, const suite_model *model, const char *only,
                          json_t **rows)
{
    model_task task;
    model_work work = {0};
    PTK_TRY(describe_task(c, model, true, &task));
    tell("the operators of %s", model->preset);
    survey s = {c, e, model->preset, only, .rows = rows, .seen = json_object(), .counts = json_object()};
    ptk_status status = start_work(&work, &task, c->device, NULL);
    if (status == PTK_OK)
        status = watch_steps(&s, &work);
    release_work(&work);
    json_decref(s.seen);
    json_decref(s.counts);
    return status;
}
