#include "conformance/harness/run.h"

#include "conformance/harness/region.h"
#include "ops/permute/permute.h"
#include "support/testing.h"

#include <inttypes.h>
#include <stdio.h>

enum { GUARD_BYTES = 256 };

typedef struct run {
    const problem *problem;
    ptk_queue *queue;
    run_result result;
    ptk_call call;
    region in[PTK_MAX_INPUTS], out[PTK_MAX_OUTPUTS], gradients[PTK_MAX_INPUTS], dy, workspace;
} run;

static size_t guard_bytes(const run *r)
{
    return r->result.options.unguarded ? 0 : GUARD_BYTES;
}

/* `model` has the live rows of `shape`. */
static ptk_view place(const run *r, region *to, const ptk_shape *shape, const tensor *model, bool filled, bool is_input)
{
    const size_t live = (size_t)count_values(model) * ptk_dtype_size(model->type);
    assert_int_equal(shape->type, model->type);
    assert_int_equal(ptk_shape_cols(shape), model->cols);
    *to = create_region(
        r->queue, (region_options){guard_bytes(r), live, ptk_shape_bytes(shape), filled ? model : NULL, is_input});
    return region_view(to);
}

static void renew_workspace(run *r, size_t bytes)
{
    destroy_region(&r->workspace);
    r->workspace = create_region(r->queue, (region_options){.guard = guard_bytes(r), .live = bytes, .bytes = bytes});
    r->call.workspace = region_view(&r->workspace);
}

static void check_writes(const run *r, region *regions, int count, const char *name, bool may_write)
{
    for (int i = 0; i < count; i++) {
        ptrdiff_t offset;
        if (!refresh_region(r->queue, &regions[i], may_write, &offset))
            test_fail("%s: byte %td of %s %d was overwritten; %zu bytes were to be written", r->result.label, offset,
                      name, i, may_write ? regions[i].live : 0);
    }
}

static void check_all_writes(run *r, bool is_forward)
{
    check_writes(r, r->in, PTK_MAX_INPUTS, "input", false);
    check_writes(r, r->out, PTK_MAX_OUTPUTS, "output", is_forward);
    check_writes(r, r->gradients, PTK_MAX_INPUTS, "the gradient of input", true);
    check_writes(r, &r->dy, 1, "the gradient of output", false);
    check_writes(r, &r->workspace, 1, "workspace", true);
}

static void run_forward(run *r)
{
    const problem *p = r->problem;
    const ptk_op *op = p->spec.op;
    for (int i = 0; i < PTK_MAX_INPUTS; i++) {
        ptk_operand *in = &r->call.in[i];
        const bool is_nan = r->result.options.diverged && p->gradients & PTK_BIT(i);
        if (ptk_present(in))
            in->values = place(r, &r->in[i], &in->shape, &p->call.in[i], !is_nan, true);
    }
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++) {
        ptk_operand *out = &r->call.out[i];
        const tensor *model = op->updates_outputs ? &p->state[i] : &p->call.out[i];
        if (ptk_present(out))
            out->values = place(r, &r->out[i], &out->shape, model, op->updates_outputs, false);
    }
    if (r->result.options.in_place) {
        ptk_operand *spent = &r->call.in[op->overwritable], *out = r->call.out;
        destroy_region(&r->out[0]);
        spent->values = out->values = place(r, &r->out[0], &out->shape, &p->call.in[op->overwritable], true, false);
    }
    renew_workspace(r, r->call.forward_workspace);
    assert_ok(op->forward(r->queue, &r->call));
    check_all_writes(r, true);
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++)
        r->result.out[i] = copy_live_values(&r->out[i]);
}

/* The offsets are kept without being asked for. */
static void poison_unsaved(run *r)
{
    for (int i = 1; i < PTK_MAX_INPUTS; i++)
        if (!r->call.in[i].saved)
            poison_region(r->queue, &r->in[i]);
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++)
        if (!r->call.out[i].saved)
            poison_region(r->queue, &r->out[i]);
}

static void run_backward(run *r)
{
    const problem *p = r->problem;
    const ptk_op *op = p->spec.op;
    const run_options *options = &r->result.options;
    const unsigned wanted = p->gradients & ~options->left_out;
    for (int i = 0; i < PTK_MAX_INPUTS; i++) {
        ptk_operand *in = &r->call.in[i];
        if (!(wanted & PTK_BIT(i)))
            continue;
        in->accumulate = options->accumulate & PTK_BIT(i);
        in->gradient = place(r, &r->gradients[i], &in->shape, &p->prior[i], in->accumulate, false);
    }
    r->call.out[0].gradient = place(r, &r->dy, &r->call.out[0].shape, &p->call.dy, !options->diverged, true);
    renew_workspace(r, r->call.backward_workspace);
    poison_unsaved(r);
    assert_ok(op->backward(r->queue, &r->call));
    assert_ok(ptk_pass_gradient(r->queue, op, &r->call));
    check_all_writes(r, false);
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        r->result.gradients[i] = copy_live_values(&r->gradients[i]);
}

static void write_label(run *r)
{
    const ptk_device_info *device = ptk_device_describe(ptk_queue_device(r->queue));
    const run_options *options = &r->result.options;
    snprintf(r->result.label, sizeof r->result.label,
             "%s, %s (%s, %d threads, %s, %" PRId64 " of %" PRId64 " rows live, accumulating %#x, leaving out %#x)",
             r->problem->spec.op->name, r->problem->spec.purpose, device->kernels, device->threads,
             options->training ? "training" : "inference", r->problem->live_rows, ptk_call_rows(&r->call).capacity,
             options->accumulate, options->left_out);
}

run_result run_problem(const problem *p, ptk_queue *queue, run_options options)
{
    run r = {.problem = p, .queue = queue, .result.options = options};
    r.call = infer_call(&p->spec, capacity_with(&p->spec, options.dead_rows), options.training);
    write_label(&r);
    run_forward(&r);
    if (options.training)
        run_backward(&r);

    for (int i = 0; i < PTK_MAX_INPUTS; i++) {
        destroy_region(&r.in[i]);
        destroy_region(&r.gradients[i]);
    }
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++)
        destroy_region(&r.out[i]);
    destroy_region(&r.dy);
    destroy_region(&r.workspace);
    return r.result;
}

void free_result(run_result *result)
{
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++)
        free(result->out[i]);
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        free(result->gradients[i]);
}
